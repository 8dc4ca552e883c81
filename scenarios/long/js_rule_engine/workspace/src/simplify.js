'use strict';

const { evaluate } = require('./evaluate');
const { reads } = require('./fields');
const { mapChildren } = require('./tree');

const literal = (value) => ({ type: 'literal', value, text: String(value) });

function simplify(original) {
  if (reads(original).length === 0) return literal(evaluate(original, {}));
  if (original.type === 'compare') return original;
  const node = mapChildren(original, simplify);
  if (node.type === 'not' && node.operand.type === 'not') return node.operand.operand;
  if (node.type === 'and' || node.type === 'or') {
    const decisive = node.type === 'or';
    if (node.left.value === decisive || node.right.value === decisive) return literal(decisive);
    if (node.left.value === !decisive) return node.right;
    if (node.right.value === !decisive) return node.left;
  }
  return reads(node).length === 0 ? simplify(node) : node;
}

module.exports = { simplify };
