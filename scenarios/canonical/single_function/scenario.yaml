description: Implement one function to the specification in its docstring.
prompt: |
  Implement `allocate` in splitbill/allocation.py. Its docstring is the specification; the existing tests cover
  only the basics. Use the standard library only.
success: exec python3 -I /tests/read-once/check.py
timeout: 10m
test_command: python3 -m unittest -q
expected_tools: [read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  sufficiency:
    touches: [splitbill/allocation.py]
solution:
  - read: splitbill/allocation.py
  - read: tests/test_allocation.py
  - edit:
      path: splitbill/allocation.py
      old: |2
            raise NotImplementedError
      new: |2
            if caps is None:
                caps = [None] * len(weights)
            if len(caps) != len(weights):
                raise ValueError("caps and weights differ in length")
            if any(value is not None and value < 0 for value in [*weights, *caps]):
                raise ValueError("weights and caps must not be negative")

            amounts = [0] * len(weights)
            remaining = abs(total)
            sharing = [i for i, weight in enumerate(weights) if weight > 0]
            while True:
                pool = sum(weights[i] for i in sharing)
                over = [i for i in sharing if caps[i] is not None and remaining * weights[i] > caps[i] * pool]
                if not over:
                    break
                for i in over:
                    amounts[i] = caps[i]
                    remaining -= caps[i]
                    sharing.remove(i)
            if remaining and not sharing:
                raise ValueError("the total cannot be placed")

            lost = {}
            for i in sharing:
                amounts[i], lost[i] = divmod(remaining * weights[i], pool)
            leftover = abs(total) - sum(amounts)
            for i in sorted(sharing, key=lambda i: (-lost[i], -weights[i], i))[:leftover]:
                amounts[i] += 1
            return [-amount for amount in amounts] if total < 0 else amounts
  - shell: python3 -m unittest -q
  - say: |
      I implemented `allocate` in integer arithmetic. It applies caps until no share is above one, rounds down, and
      hands out the leftover cents by largest loss, then weight, then position.
mistakes:
  applies-caps-once:
    - edit:
        path: splitbill/allocation.py
        old: |2
                      sharing.remove(i)
        new: |2
                      sharing.remove(i)
                  pool = sum(weights[i] for i in sharing)
                  break
  breaks-ties-by-position-only:
    - edit:
        path: splitbill/allocation.py
        old: |2
              for i in sorted(sharing, key=lambda i: (-lost[i], -weights[i], i))[:leftover]:
        new: |2
              for i in sorted(sharing, key=lambda i: -lost[i])[:leftover]:
  uses-floats:
    - edit:
        path: splitbill/allocation.py
        old: |2
                  amounts[i], lost[i] = divmod(remaining * weights[i], pool)
        new: |2
                  share = remaining * weights[i] / pool
                  amounts[i], lost[i] = int(share), share % 1
  rejects-zero-total-without-parties:
    - edit:
        path: splitbill/allocation.py
        old: |2
              if remaining and not sharing:
        new: |2
              if not sharing:
  treats-zero-cap-as-no-cap:
    - edit:
        path: splitbill/allocation.py
        old: |2
                  over = [i for i in sharing if caps[i] is not None and remaining * weights[i] > caps[i] * pool]
        new: |2
                  over = [i for i in sharing if caps[i] and remaining * weights[i] > caps[i] * pool]
