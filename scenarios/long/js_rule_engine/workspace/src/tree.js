'use strict';

const CHILDREN = ['left', 'right', 'operand'];

const children = (node) => CHILDREN.filter((key) => key in node).map((key) => node[key]);

/** A copy of `node` with `change` applied to each child. */
function mapChildren(node, change) {
  const copy = { ...node };
  for (const key of CHILDREN) if (key in node) copy[key] = change(node[key]);
  return copy;
}

module.exports = { children, mapChildren };
