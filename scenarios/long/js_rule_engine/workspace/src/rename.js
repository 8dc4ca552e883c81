'use strict';

const { startsWith } = require('./paths');
const { mapChildren } = require('./tree');

/** `from` and `to` are lists of names. */
function rename(node, from, to) {
  if (node.type === 'path' && startsWith(node.names, from)) {
    return { ...node, names: [...to, ...node.names.slice(from.length)] };
  }
  return mapChildren(node, (child) => rename(child, from, to));
}

module.exports = { rename };
