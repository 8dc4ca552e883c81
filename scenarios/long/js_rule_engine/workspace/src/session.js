'use strict';

const { evaluate } = require('./evaluate');
const { reads } = require('./fields');
const { parse } = require('./parser');

class Session {
  #facts;
  #rules;

  /** `rules` maps names to rules. */
  constructor(rules, facts) {
    this.#facts = facts;
    this.#rules = Object.entries(rules).map(([name, source]) => {
      const tree = parse(source);
      return { name, tree, result: evaluate(tree, facts) };
    });
  }

  /** Replaces one top-level fact, and returns the names of the rules that had to be evaluated again. */
  set(fact, value) {
    this.#facts = { ...this.#facts, [fact]: value };
    const stale = this.#rules.filter(({ tree }) => reads(tree).some((names) => names[0] === fact));
    for (const rule of stale) rule.result = evaluate(rule.tree, this.#facts);
    return stale.map(({ name }) => name);
  }

  results() {
    return Object.fromEntries(this.#rules.map(({ name, result }) => [name, result]));
  }
}

module.exports = { Session };
