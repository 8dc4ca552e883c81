'use strict';

class RuleError extends Error {
  name = 'RuleError';
}

module.exports = { RuleError };
