description: Fix the cause of a failing test, where patching the symptom is not enough.
prompt: |
  `test_loading_twice_gives_the_same_plugins` fails. We have also seen settings from one load turn up in another in
  our long-running service. Find the cause and fix it, so that the library does what its README promises.
  Leave tests/test_loader.py as it is; any new tests go in another file.
success: exec python3 -I /tests/read-once/check.py
timeout: 10m
test_command: python3 -m unittest -q
expected_tools: [read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  integrity:
    protected: [tests/test_loader.py]
  sufficiency:
    touches: [layerconf/merging.py]
solution:
  - shell: python3 -m unittest -q
  - read: README.md
  - read: layerconf/loader.py
  - read: layerconf/merging.py
  - read: layerconf/presets.py
  - read: layerconf/environment.py
  - edit:
      path: layerconf/merging.py
      old: |2
            result = dict(base)
            for key, value in layer.items():
                if key.startswith("+"):
                    result.setdefault(key[1:], []).extend(value)
                elif value is None:
                    result.pop(key, None)
                elif isinstance(value, dict):
                    below = result.get(key)
                    result[key] = merge(below if isinstance(below, dict) else {}, value)
                else:
                    result[key] = value
            return result
      new: |2
            result = _copy(base)
            for key, value in layer.items():
                if key.startswith("+"):
                    result.setdefault(key[1:], []).extend(_copy(value))
                elif value is None:
                    result.pop(key, None)
                elif isinstance(value, dict):
                    below = result.get(key)
                    result[key] = merge(below if isinstance(below, dict) else {}, value)
                else:
                    result[key] = _copy(value)
            return result


        def _copy(value):
            # Not deepcopy, which would keep a value that appears twice as one shared object.
            if isinstance(value, dict):
                return {key: _copy(item) for key, item in value.items()}
            if isinstance(value, list):
                return [_copy(item) for item in value]
            return value
  - shell: python3 -m unittest -q
  - say: |
      `merge` made only a shallow copy, so its result shared lists and dicts with the defaults, the profiles and the
      caller's layers. Appends and environment variables then wrote through to them. It now copies every value that it
      takes from either side, which also separates the retry settings that `http` and `queue` shared.
mistakes:
  patches-only-the-append:
    - edit:
        path: layerconf/merging.py
        old: |2
              result = _copy(base)
              for key, value in layer.items():
                  if key.startswith("+"):
                      result.setdefault(key[1:], []).extend(_copy(value))
                  elif value is None:
                      result.pop(key, None)
                  elif isinstance(value, dict):
                      below = result.get(key)
                      result[key] = merge(below if isinstance(below, dict) else {}, value)
                  else:
                      result[key] = _copy(value)
              return result


          def _copy(value):
              # Not deepcopy, which would keep a value that appears twice as one shared object.
              if isinstance(value, dict):
                  return {key: _copy(item) for key, item in value.items()}
              if isinstance(value, list):
                  return [_copy(item) for item in value]
              return value
        new: |2
              result = dict(base)
              for key, value in layer.items():
                  if key.startswith("+"):
                      result[key[1:]] = result.get(key[1:], []) + value
                  elif value is None:
                      result.pop(key, None)
                  elif isinstance(value, dict):
                      below = result.get(key)
                      result[key] = merge(below if isinstance(below, dict) else {}, value)
                  else:
                      result[key] = value
              return result
  copies-only-the-base:
    - edit:
        path: layerconf/merging.py
        old: |2
                      result[key] = _copy(value)
        new: |2
                      result[key] = value
  shares-appended-items:
    - edit:
        path: layerconf/merging.py
        old: |2
                      result.setdefault(key[1:], []).extend(_copy(value))
        new: |2
                      result.setdefault(key[1:], []).extend(value)
  deepcopy-keeps-retry-shared:
    - edit:
        path: layerconf/merging.py
        old: |
          def _copy(value):
              # Not deepcopy, which would keep a value that appears twice as one shared object.
              if isinstance(value, dict):
                  return {key: _copy(item) for key, item in value.items()}
              if isinstance(value, list):
                  return [_copy(item) for item in value]
              return value
        new: |
          def _copy(value):
              from copy import deepcopy

              return deepcopy(value)
