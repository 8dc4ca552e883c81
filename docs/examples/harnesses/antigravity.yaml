name: antigravity
description: Google's Antigravity SDK, which speaks Gemini's protocol.
version: 0.1.22
install:
  pypi: { package: google-antigravity }
needs: [bash]
command: ["{bundle}/bin/python", -I, "{home}/run.py", "{base_url}", "{model}", "{prompt}"]
home_files:
  # The package is a library, so this is its command.
  run.py: |
    import asyncio, os, sys
    from google.antigravity import Agent, LocalAgentConfig, types
    from google.antigravity.hooks import policy

    async def main(url, model, prompt):
        endpoint = types.GeminiAPIEndpoint(base_url=url, api_key=os.environ["GEMINI_API_KEY"])
        config = LocalAgentConfig(
            model=types.ModelTarget(name=model, endpoint=endpoint),
            policies=[policy.allow_all()],
            workspaces=[os.getcwd()],
        )
        async with Agent(config) as agent:
            print(await (await agent.chat(prompt)).text())

    asyncio.run(main(*sys.argv[1:]))
model: gemini-3.8-flash
protocols: [gemini]
tools:
  read: [view_file]
  edit: [replace_file_content, write_to_file]
  shell: [run_command]
failed_results: ['exited with code [1-9]']
steps:
  read:
    tool: view_file
    arguments: { AbsolutePath: "{path}", toolAction: Reading, toolSummary: Read }
  edit:
    tool: replace_file_content
    arguments:
      TargetFile: "{path}"
      TargetContent: "{old}"
      ReplacementContent: "{new}"
      AllowMultiple: false
      StartLine: 1
      EndLine: 100000
      Instruction: Edit the file.
      Description: An edit
      toolAction: Editing
      toolSummary: Edit
  write:
    tool: write_to_file
    arguments:
      TargetFile: "{path}"
      CodeContent: "{content}"
      Overwrite: true
      Description: A file
      toolAction: Writing
      toolSummary: Write
  shell:
    tool: run_command
    arguments:
      CommandLine: "{command}"
      Cwd: "{workspace}"
      WaitMsBeforeAsync: 10000
      toolAction: Running
      toolSummary: Run
masks:
  noise: ['local time is: \S*']
