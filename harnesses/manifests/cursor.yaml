name: cursor
description: Cursor's agent. Live only, and measured from its own output.
install:
  url:
    url: https://downloads.cursor.com/lab/{version}/linux/x64/agent-cli-package.tar.gz
needs: [glibc, bash]
command:
  - cursor-agent
  - --print
  - --force
  - --trust
  - --output-format=stream-json
  - --model={model}
  - --
  - "{prompt}"
env:
  # Node ignores a proxy unless it is told to use one.
  NODE_USE_ENV_PROXY: "1"
permissions:
  skip_args: [--force]
model: auto
protocols: []
# It takes no model URL, so its key has to enter the sandbox.
bypasses_gateway: true
secrets: [CURSOR_API_KEY]
network: ["*.cursor.sh"]
reader: { format: captured }
# It may not exit after its result.
done_when: '^\{\s*"type":\s*"result"'
