// Runs the workspace's code and reports what it did. check.py does the judging.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

const calls = JSON.parse(fs.readFileSync(0, 'utf8'));
const library = require(path.resolve('src/index.js'));

function session(rules, facts, changes) {
  const subject = new library.Session(rules, facts);
  return changes.map(([fact, value]) => [subject.set(fact, value), subject.results()]);
}

// An argument of the form {call: [...]} stands for the result of that call.
function perform([name, ...given]) {
  const values = given.map((value) => (value?.call ? perform(value.call) : value));
  const before = JSON.stringify(values);
  const result = name === 'session' ? session(...values) : library[name](...values);
  if (JSON.stringify(values) !== before) return 'modified arguments';
  return result === undefined ? 'undefined' : result;
}

const results = calls.map((call) => {
  try {
    return perform(call);
  } catch (error) {
    return error instanceof library.RuleError ? 'RuleError' : String(error);
  }
});
fs.writeFileSync(process.argv[2], JSON.stringify(results));
