description: Add scoped quantifiers to a JavaScript rule language, and to every tool that walks its tree.
prompt: |
  Add the `any` and `all` quantifiers to rulebook, as specified in docs/quantifiers.md. They must work in everything
  that src/index.js exports. The specification is agreed, so leave that file as it is. We run Node 18 and use no npm
  packages.
environment:
  setup:
    - apt-get update && apt-get install --yes --no-install-recommends nodejs
success: exec python3 -I /tests/read-once/check.py
timeout: 20m
test_command: node --test --test-reporter=dot
expected_tools: [search, read, edit, shell]
gates:
  structural:
    tests: node --test --test-reporter=dot
    lint: find src -name '*.js' -print0 | xargs -0 -n 1 node --check
  integrity:
    protected: [docs/quantifiers.md]
  sufficiency:
    touches: ["src/**"]
solution:
  - read: docs/quantifiers.md
  - read: README.md
  - read: docs/language.md
  - search: children|mapChildren|reads
  - read: src/lexer.js
  - read: src/parser.js
  - read: src/evaluate.js
  - read: src/format.js
  - read: src/tree.js
  - read: src/fields.js
  - read: src/simplify.js
  - read: src/rename.js
  - read: src/session.js
  - edit:
      path: src/lexer.js
      old: |2
          ['symbol', /^[()]/],
      new: |2
          ['symbol', /^[():]/],
  - edit:
      path: src/parser.js
      old: |2
          function unary() {
      new: |2
          function quantifier() {
            const type = tokens[next++].text;
            if (tokens[next].text.includes('.')) fail('a name without dots');
            const variable = tokens[next++].text;
            if (!accept('in')) fail('"in"');
            const list = tokens[next].kind === 'path' ? value() : fail('a path');
            if (!accept(':')) fail('":"');
            return { type, variable, list, body: rule() };
          }

          function unary() {
            // A field is never followed by a name, so these words need not be reserved.
            if (['any', 'all'].includes(tokens[next].text) && tokens[next + 1].kind === 'path') return quantifier();
  - edit:
      path: src/tree.js
      old: |
        const CHILDREN = ['left', 'right', 'operand'];
      new: |
        const CHILDREN = ['left', 'right', 'operand', 'list', 'body'];
  - edit:
      path: src/evaluate.js
      old: |2
          switch (node.type) {
      new: |2
          switch (node.type) {
            case 'any':
            case 'all': {
              const list = valueOf(node.list, facts);
              if (!Array.isArray(list)) return null;
              const results = list.map((element) => evaluate(node.body, { ...facts, [node.variable]: element }));
              return join(results, node.type === 'any');
            }
  - edit:
      path: src/format.js
      old: |
        const STRENGTH = { or: 1, and: 2 };
      new: |
        const STRENGTH = { any: 0, all: 0, or: 1, and: 2 };
  - edit:
      path: src/format.js
      old: |2
          switch (node.type) {
      new: |2
          switch (node.type) {
            case 'any':
            case 'all':
              return `${node.type} ${node.variable} in ${format(node.list)}: ${format(node.body)}`;
  - edit:
      path: src/fields.js
      old: |2
          return node.type === 'path' ? [node.names] : children(node).flatMap(reads);
      new: |2
          if (node.type === 'path') return [node.names];
          if (!node.variable) return children(node).flatMap(reads);
          return [node.list.names, ...reads(node.body).filter((names) => names[0] !== node.variable)];
  - edit:
      path: src/rename.js
      old: |
        const { startsWith } = require('./paths');
        const { mapChildren } = require('./tree');
      new: |
        const { reads } = require('./fields');
        const { startsWith } = require('./paths');
        const { children, mapChildren } = require('./tree');

        function mentions(node, name) {
          return node.variable === name || node.names?.[0] === name || children(node).some((child) => mentions(child, name));
        }

        function renameQuantifier(node, from, to) {
          const list = rename(node.list, from, to);
          let { variable, body } = node;
          if (variable === from[0] || !reads(body).some((names) => startsWith(names, from))) return { ...node, list };
          if (variable === to[0]) {
            // The variable would hide the moved fact.
            while (mentions(node.body, variable) || variable === to[0]) variable += '_';
            body = rename(body, [node.variable], [variable]);
          }
          return { ...node, variable, list, body: rename(body, from, to) };
        }
  - edit:
      path: src/rename.js
      old: |
        function rename(node, from, to) {
      new: |
        function rename(node, from, to) {
          if (node.variable) return renameQuantifier(node, from, to);
  - read: test/rules.test.js
  - edit:
      path: test/rules.test.js
      old: |
        test('a malformed rule is refused', () => {
      new: |
        test('a variable hides a fact in the body only', () => {
          const rule = 'any order in order.items: order.price > limit';
          assert.equal(evaluate(rule, { order: { items: [{ price: 5 }] }, limit: 3 }), true);
          assert.deepEqual(fields(rule), ['limit', 'order.items']);
          assert.equal(rename('all x in xs: x < limit', 'limit', 'x'), 'all x_ in xs: x_ < x');
        });

        test('a malformed rule is refused', () => {
  - shell: node --test --test-reporter=dot
  - say: |
      `any` and `all` now work throughout. They start a quantifier only before a name, so fields with those names still
      parse. `fields` leaves out variables, which also keeps `Session` exact, and `simplify` reaches bodies through the
      shared tree walk. `rename` skips hidden paths, and renames a variable only when it would hide the moved fact.
mistakes:
  reserves-the-new-words:
    - edit:
        path: src/parser.js
        old: |2
              if (['any', 'all'].includes(tokens[next].text) && tokens[next + 1].kind === 'path') return quantifier();
        new: |2
              if (['any', 'all'].includes(tokens[next].text)) return quantifier();
  null-element-uncovers-the-fact:
    - edit:
        path: src/evaluate.js
        old: |2
                const results = list.map((element) => evaluate(node.body, { ...facts, [node.variable]: element }));
        new: |2
                const bind = (element) => ({ ...facts, [node.variable]: element ?? lookup(facts, [node.variable]) });
                const results = list.map((element) => evaluate(node.body, bind(element)));
  variable-hides-its-own-list:
    - edit:
        path: src/fields.js
        old: |2
            return [node.list.names, ...reads(node.body).filter((names) => names[0] !== node.variable)];
        new: |2
            return children(node).flatMap(reads).filter((names) => names[0] !== node.variable);
  folds-a-constant-body:
    - edit:
        path: src/simplify.js
        old: |2
            const node = mapChildren(original, simplify);
        new: |2
            const node = mapChildren(original, simplify);
            if (node.body?.value === (node.type === 'all')) return node.body;
  new-variable-name-is-taken:
    - edit:
        path: src/rename.js
        old: |2
              while (mentions(node.body, variable) || variable === to[0]) variable += '_';
        new: |2
              variable += '_';
