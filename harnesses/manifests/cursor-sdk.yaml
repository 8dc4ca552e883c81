name: cursor-sdk
description: Cursor's agent, through the cursor-sdk wheel. Live only, and measured from its own output.
install:
  pypi: { package: cursor-sdk }
needs: [glibc, bash]
command: ["{bundle}/bin/python", -I, "{home}/run-cursor.py", "{model}", "{prompt}"]
env:
  # Node ignores a proxy unless it is told to use one.
  NODE_USE_ENV_PROXY: "1"
home_files:
  run-cursor.py: |
    import dataclasses, json, os, sys
    from cursor_sdk import Agent, CursorAgentError

    model, prompt = sys.argv[1:]
    try:
        with Agent.create(model=model, local={"cwd": os.getcwd()}) as agent:
            run = agent.send(prompt)
            for event in run.stream():
                fields = dataclasses.asdict(event) if dataclasses.is_dataclass(event) else dict(event)
                print(json.dumps(fields, default=str), flush=True)
            result = run.wait()
    except CursorAgentError as error:
        sys.exit(f"{type(error).__name__}: {error}")
    if result.status == "error":
        sys.exit(f"RunError: {result.error_message} ({result.error_code})")
model: auto
protocols: []
# It takes no model URL, so its key has to enter the sandbox.
bypasses_gateway: true
secrets: [CURSOR_API_KEY]
network: ["*.cursor.sh", api.cursor.com]
reader: { format: captured }
provider_errors:
  key: ['^(Authentication|PermissionDenied)Error: ']
  other: ['^(RateLimit|Network|APITimeout|InternalServer)Error: ']
