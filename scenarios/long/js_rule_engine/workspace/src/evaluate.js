'use strict';

const { lookup } = require('./paths');

const COMPARATORS = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

/** Joins results as `or` does when `decisive` is true, and as `and` does when it is false. */
function join(results, decisive) {
  if (results.includes(decisive)) return decisive;
  return results.includes(null) ? null : !decisive;
}

const valueOf = (node, facts) => (node.type === 'path' ? lookup(facts, node.names) : node.value);

function evaluate(node, facts) {
  switch (node.type) {
    case 'and':
    case 'or':
      return join([evaluate(node.left, facts), evaluate(node.right, facts)], node.type === 'or');
    case 'not': {
      const result = evaluate(node.operand, facts);
      return result === null ? null : !result;
    }
    case 'compare': {
      const [a, b] = [valueOf(node.left, facts), valueOf(node.right, facts)];
      return typeof a === typeof b && typeof a !== 'object' ? COMPARATORS[node.comparator](a, b) : null;
    }
    default: {
      const value = valueOf(node, facts);
      return typeof value === 'boolean' ? value : null;
    }
  }
}

module.exports = { evaluate };
