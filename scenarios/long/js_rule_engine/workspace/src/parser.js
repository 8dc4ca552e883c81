'use strict';

const { RuleError } = require('./errors');
const { tokenize } = require('./lexer');

function parse(source) {
  const tokens = tokenize(source);
  let next = 0;

  function fail(wanted) {
    throw new RuleError(`expected ${wanted} at ${tokens[next].at}`);
  }

  function accept(text) {
    if (tokens[next].text !== text) return false;
    next += 1;
    return true;
  }

  function chain(type, operand) {
    let left = operand();
    while (accept(type)) left = { type, left, right: operand() };
    return left;
  }

  function rule() {
    return chain('or', () => chain('and', unary));
  }

  function unary() {
    if (accept('not')) return { type: 'not', operand: unary() };
    if (accept('(')) {
      const inner = rule();
      return accept(')') ? inner : fail('")"');
    }
    const left = value();
    if (tokens[next].kind !== 'comparator') return left;
    return { type: 'compare', comparator: tokens[next++].text, left, right: value() };
  }

  function value() {
    const { kind, text } = tokens[next];
    if (kind === 'path' && accept(text)) return { type: 'path', names: text.split('.') };
    if (kind !== 'literal' && !['true', 'false', 'null'].includes(text)) fail('a value');
    next += 1;
    return { type: 'literal', value: JSON.parse(text), text };
  }

  const tree = rule();
  return tokens[next].kind === 'end' ? tree : fail('the end');
}

module.exports = { parse };
