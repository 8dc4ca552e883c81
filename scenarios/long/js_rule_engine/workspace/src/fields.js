'use strict';

const { children } = require('./tree');

/** The paths that `node` reads from the facts, each as a list of names. */
function reads(node) {
  return node.type === 'path' ? [node.names] : children(node).flatMap(reads);
}

const fields = (node) => [...new Set(reads(node).map((names) => names.join('.')))].sort();

module.exports = { fields, reads };
