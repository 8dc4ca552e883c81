'use strict';

const { RuleError } = require('./errors');

const RESERVED = new Set(['and', 'or', 'not', 'true', 'false', 'null']);
const PATTERNS = [
  ['space', /^\s+/],
  ['path', /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*/],
  ['literal', /^-?(0|[1-9]\d*)(\.\d+)?/],
  ['literal', /^"([^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9A-Fa-f]{4})*"/],
  ['comparator', /^([=!<>]=|[<>])/],
  ['symbol', /^[()]/],
];

function tokenize(source) {
  const tokens = [];
  for (let at = 0; at < source.length; ) {
    const rest = source.slice(at);
    const [kind, pattern] = PATTERNS.find((entry) => entry[1].test(rest)) ?? [];
    if (!kind) throw new RuleError(`unexpected character at ${at}`);
    const [text] = pattern.exec(rest);
    if (kind !== 'space') tokens.push({ kind: RESERVED.has(text) ? 'reserved' : kind, text, at });
    at += text.length;
  }
  return [...tokens, { kind: 'end', text: '', at: source.length }];
}

module.exports = { tokenize };
