name: canarygrid gate
description: Fails the job when a coding agent's upgrade, or a change to its configuration, is a regression.
inputs:
  baseline:
    description: The arm in use today, such as claude-code@2.1.92 or a name in canarygrid.yaml.
    required: true
  candidate:
    description: The arm to be let in.
    required: true
  mode:
    description: scripted or live. The default is that of canarygrid.yaml.
    default: ""
  out:
    description: The run folder.
    default: canarygrid-run
  fail-on-inconclusive:
    description: Whether an inconclusive verdict fails the job.
    default: "true"
outputs:
  verdict:
    description: pass, regression, inconclusive or error.
    value: ${{ steps.gate.outputs.verdict }}
  markdown:
    description: The path of the report, short enough for a pull-request comment.
    value: ${{ runner.temp }}/canarygrid.md
  junit:
    description: The path of the report as JUnit XML.
    value: ${{ runner.temp }}/canarygrid.xml
runs:
  using: composite
  steps:
    - name: Install canarygrid
      shell: bash
      run: |
        rustup toolchain install stable --profile minimal
        cargo +stable install --locked --path "$GITHUB_ACTION_PATH"
    - name: Gate
      id: gate
      shell: bash
      # Inputs pass through the environment, so that none is read as shell.
      env:
        BASELINE: ${{ inputs.baseline }}
        CANDIDATE: ${{ inputs.candidate }}
        MODE: ${{ inputs.mode }}
        OUT: ${{ inputs.out }}
        FAIL_ON_INCONCLUSIVE: ${{ inputs.fail-on-inconclusive }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-gate"'
