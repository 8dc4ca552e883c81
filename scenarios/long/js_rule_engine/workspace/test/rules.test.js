'use strict';

const assert = require('node:assert/strict');
const test = require('node:test');

const { RuleError, Session, evaluate, fields, format, rename, simplify } = require('../src');

test('a missing fact is unknown', () => {
  assert.equal(evaluate('total > 5 and member', { total: 9 }), null);
  assert.equal(evaluate('total > 5 or member', { total: 9 }), true);
});

test('a malformed rule is refused', () => {
  assert.throws(() => format('total >'), RuleError);
});

test('the tools rewrite rules', () => {
  assert.equal(format('((a)or b)and(not c)'), '(a or b) and not c');
  assert.equal(simplify('1 < 2 and not not a'), 'a');
  assert.deepEqual(fields('b.c > a or a'), ['a', 'b.c']);
  assert.equal(rename('user.age > users', 'user', 'account.owner'), 'account.owner.age > users');
});

test('a session evaluates only what a change affects', () => {
  const session = new Session({ large: 'order.total > 100', open: 'not closed' }, { closed: false });
  assert.deepEqual(session.set('order', { total: 500 }), ['large']);
  assert.deepEqual(session.results(), { large: true, open: true });
});
