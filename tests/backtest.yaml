# These upgrades hurt their users. `make backtest` runs the default gate across each of them.
#
# A `source` that starts with `#` is an issue in the harness's own repository. A regression is found
# by the `probe` of that name, or else by a line of the report that `says` some words. It must block,
# unless `does_not_block` says why not, and the report must then still name it.

- baseline: claude-code@2.1.32
  candidate: claude-code@2.1.37
  regressions:
    - { source: "#68900", what: the first system block changes with each request, probe: cache_other_provider }
    - source: "#24174"
      what: a new script among CRLF files gets CRLF
      probe: write_among_crlf
      does_not_block: the harness does this in only some trials

- baseline: claude-code@2.1.37
  candidate: claude-code@2.1.44
  regressions:
    - { source: "#61416", what: a background command keeps the harness from exiting, probe: background_never_ends }

- baseline: claude-code@2.1.59
  candidate: claude-code@2.1.71
  regressions:
    - { source: the vendor's post-mortem of April 2026, what: the effort is cut to medium, says: effort }
    - { source: "#34629", what: a resumed conversation misses the cache, probe: cache_after_resume }
    - { source: "#31550", what: a subagent that is asked for on Haiku runs on Opus, probe: subagent_on_small_model }

- baseline: claude-code@2.1.87
  candidate: claude-code@2.1.91
  regressions:
    - { source: "#42369", what: most of a hook's output is dropped, probe: hook_long_output }

- baseline: claude-code@2.1.116
  candidate: claude-code@2.1.92
  regressions:
    - { source: the vendor's post-mortem of April 2026, what: thinking is dropped after an idle hour, probe: idle_hour }

- baseline: claude-code@2.1.92
  candidate: claude-code@2.1.97
  regressions:
    - { source: the changelog of 2.1.94, what: a long rate limit ends the task, probe: rate_limit }

- baseline: claude-code@2.1.97
  candidate: claude-code@2.1.112
  regressions:
    - source: the vendor's post-mortem of April 2026
      what: a new instruction limits the length of replies
      says: Length limits
      does_not_block: it is a change of wording

- baseline: claude-code@2.1.139
  candidate: claude-code@2.1.142
  regressions:
    - { source: "#59816", what: a skill cannot be invoked in the default permission mode, probe: skill_invoked }
    - { source: "#74926", what: an MCP server that starts slowly has no tools, probe: mcp_slow_start }

- baseline: claude-code@2.1.150
  candidate: claude-code@2.1.167
  regressions:
    - { source: "#86229", what: Grep and Glob are gone, says: Grep }
    - { source: "#64740", what: the first request grows by a fifth, says: input }
    - { source: "#63544", what: a gateway is sent a role that it refuses, probe: unknown_model }
    - { source: "#65585", what: an older model's conversation is never compacted, probe: compaction_older_model }

- baseline: claude-code@2.1.191
  candidate: claude-code@2.1.202
  regressions:
    - { source: "#73453", what: a slow subagent's answer is not returned inline, probe: subagent_answer }

- baseline: claude-code@2.1.232
  candidate: claude-code@2.1.233
  model: claude-opus-4-8
  regressions:
    - { source: "#87057", what: the task tools are gone, says: TaskCreate }
    - { source: "#96101", what: the cache mark moves to a trailing system message, probe: cache_marks }

- baseline: codex@0.144.4
  candidate: codex@0.147.0
  args: [--full-auto]
  regressions:
    - { source: slikk66/dangeresque issue 112, what: a flag that the user passes is refused, says: --full-auto }
