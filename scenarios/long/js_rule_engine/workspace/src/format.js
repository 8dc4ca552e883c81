'use strict';

const STRENGTH = { or: 1, and: 2 };
const TIGHTEST = 3;

function operand(node, needed) {
  return (STRENGTH[node.type] ?? TIGHTEST) < needed ? `(${format(node)})` : format(node);
}

function format(node) {
  switch (node.type) {
    case 'and':
    case 'or':
      return `${operand(node.left, STRENGTH[node.type])} ${node.type} ${operand(node.right, STRENGTH[node.type] + 1)}`;
    case 'not':
      return `not ${operand(node.operand, TIGHTEST)}`;
    case 'compare':
      return `${format(node.left)} ${node.comparator} ${format(node.right)}`;
    case 'path':
      return node.names.join('.');
    default:
      return node.text;
  }
}

module.exports = { format };
