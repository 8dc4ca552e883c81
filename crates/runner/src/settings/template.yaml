## Settings for canarygrid. Lines that start with one # are settings, ready to be switched on.
## `canarygrid schema config` prints a JSON Schema for your editor.

## scripted plays each scenario's reference solution and costs nothing. live calls a real model.
mode: scripted

## A harness sends other tools and headers to its own vendor than to any other server. direct shows it
## the vendor's address; write proxy if your agents are given a base URL. A harness that has no direct
## route runs on proxy. Without this line, a scripted `gate` or `diff` checks both.
route: direct

## The things under test. The first is the baseline.
arms:
  pinned:
    harness: claude-code@2.1.92
    model: claude-opus-4-6
    ## Your own CLAUDE.md or AGENTS.md, skills, hooks and settings.
    # overlay: ./agent-config
    ## Your own flags and variables. They are stored with the run, so they cannot hold a secret.
    # args: [--max-turns=50]
    # env: { MAX_THINKING_TOKENS: "8000" }
    ## Permission checks are turned off, unless `args` choose a mode or this leaves them on.
    # permissions: own
  next:
    harness: claude-code@latest
    model: claude-opus-4-6
    # overlay: ./agent-config

## Canonical names, or folders. The default is the canonical eight.
# scenarios: [bug_fix, refactor]

## How many times each arm attempts each scenario. For `gate`, the most it may need.
# trials: 10

## Where live calls go. With none listed, to the vendor, with ANTHROPIC_API_KEY or OPENAI_API_KEY.
# providers:
#   company:
#     protocol: anthropic-messages
#     base_url: https://llm.example.com
#     api_key_env: LLM_API_KEY
#     max_concurrent_calls: 8
#   aws: { platform: bedrock, region: us-east-1 }

## Caps on live spending, for the run and for each trial. Raise one to resume a run that it stopped.
# budget: { usd: 40, per_trial: { usd: 2 } }

## For a coordinator: comparisons to run by the clock, and how long to keep runs.
# schedules:
#   nightly: { cron: "0 2 * * *", baseline: pinned, candidate: next }
#   releases: { cron: "0 * * * *", baseline: pinned, watch: true }
# retention: 90d

## The limits on each sandbox.
# resources: { cpus: 2, memory_mb: 4096, processes: 1024 }

gate:
  ## A change inside the harness that is a regression by itself, until you accept it.
  ## A loss, such as a tool that is gone, is one too, unless this list is empty.
  block_on: [sampling]
  # accept: [sampling.effort=medium]
  ## The evidence that a pass may lack: any of scenarios, trials, grades and metrics.
  # allow_missing: []
  ## For live trials. Consumption (calls and tokens) and dollars are in percent, the rest in points.
  # margins:
  #   block: { consumption: 15, dollars: 15, success: 5, mix: 20 }
  #   pass: { consumption: 25, dollars: 25, success: 20, mix: 30 }
  #   block_on_drift: false

## For scripted and replayed trials: the change, in percent, that turns a metric yellow or red.
# tiers:
#   tokens_in: { yellow: 5, red: 15 }

## US dollars per million tokens, for a model that canarygrid has no price for.
# prices:
#   my-model: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }
