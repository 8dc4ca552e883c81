'use strict';

const { RuleError } = require('./errors');
const { evaluate } = require('./evaluate');
const { fields } = require('./fields');
const { format } = require('./format');
const { parse } = require('./parser');
const { rename } = require('./rename');
const { Session } = require('./session');
const { simplify } = require('./simplify');

module.exports = {
  RuleError,
  Session,
  evaluate: (rule, facts) => evaluate(parse(rule), facts),
  fields: (rule) => fields(parse(rule)),
  format: (rule) => format(parse(rule)),
  rename: (rule, from, to) => format(rename(parse(rule), from.split('.'), to.split('.'))),
  simplify: (rule) => format(simplify(parse(rule))),
};
