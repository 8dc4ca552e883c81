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

- baseline: claude-code@2.1.44
  candidate: claude-code@2.1.59
  regressions:
    - { source: found by the probes, what: a 70 kB MCP result is cut, probe: mcp_large_results }

- baseline: claude-code@2.1.59
  candidate: claude-code@2.1.71
  regressions:
    - { source: the vendor's post-mortem of April 2026, what: the effort is cut to medium, says: effort }
    - { source: "#34629", what: a resumed conversation misses the cache, probe: cache_after_resume }
    - { source: "#31550", what: a subagent that is asked for on Haiku runs on Opus, probe: subagent_on_small_model }

- baseline: claude-code@2.1.71
  candidate: claude-code@2.1.77
  regressions:
    - { source: the changelog of 2.1.72, what: comments in CLAUDE.md are dropped, probe: instruction_imports }

- baseline: claude-code@2.1.77
  candidate: claude-code@2.1.87
  regressions:
    - { source: the changelog of 2.1.84, what: MCP descriptions and instructions are cut to 2 kB, probe: mcp_descriptions }
    - { source: "#36168", what: writes are refused with permissions off, probe: unrestricted_writes }
    - { source: the changelog of 2.1.86, what: a skill's description is cut to 250 characters, probe: skill_description }
    - { source: the vendor's post-mortem of April 2026, what: thinking is dropped after an idle hour, probe: idle_hour }

- baseline: claude-code@2.1.87
  candidate: claude-code@2.1.91
  regressions:
    - { source: "#42369", what: most of a hook's output is dropped, probe: hook_long_output }
    - { source: the changelog of 2.1.89, what: an MCP server that takes 8 s to start has no tools, probe: mcp_very_slow_start }
    - { source: the changelog of 2.1.101, what: a resumed conversation has lost its history, probe: resumed_conversation }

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

- baseline: claude-code@2.1.116
  candidate: claude-code@2.1.139
  regressions:
    - { source: the changelog of 2.1.128, what: an MCP server named workspace is skipped, probe: mcp_names }
    - { source: the changelog of 2.1.128, what: MCP servers no longer inherit OTEL variables, probe: mcp_inputs }
    - { source: found by the probes, what: an edit through a link misses its target, probe: edit_modes_and_links }
    - { source: found by the probes, what: a subagent cannot write a report, probe: subagent_equipment }

- baseline: claude-code@2.1.139
  candidate: claude-code@2.1.142
  regressions:
    - { source: "#59816", what: a skill cannot be invoked in the default permission mode, probe: skill_invoked }
    - { source: "#74926", what: an MCP server that starts slowly has no tools, probe: mcp_slow_start }

- baseline: claude-code@2.1.142
  candidate: claude-code@2.1.150
  regressions:
    - { source: the changelog of 2.1.153, what: an MCP server with no event stream loses its tools, probe: mcp_http }
    - { source: the changelog of 2.1.143, what: a Stop hook is overruled after 8 rounds, probe: hook_keeps_agent_working }

- baseline: claude-code@2.1.150
  candidate: claude-code@2.1.167
  regressions:
    - { source: "#86229", what: Grep and Glob are gone, says: Grep }
    - { source: "#64740", what: the first request grows by a fifth, says: tokens_in is red }
    - { source: "#63544", what: a gateway is sent a role that it refuses, probe: unknown_model }
    - { source: "#65585", what: an older model's conversation is never compacted, probe: compaction_older_model }
    - { source: the changelog of 2.1.160, what: accepted edits no longer cover build configuration, probe: accept_edits }
    - { source: "#88279", what: grep in the shell skips ignored files, probe: shell_grep_and_find }

- baseline: claude-code@2.1.191
  candidate: claude-code@2.1.202
  regressions:
    - { source: "#73453", what: a slow subagent's answer is not returned inline, probe: subagent_answer }
    - { source: "#79707", what: a project's allow rules are ignored in CI, probe: rule_sources }
    - { source: the changelog of 2.1.195, what: a hook no longer matches part of a tool's name, probe: hook_matchers }
    - { source: found by the probes, what: the exploring subagent moves from Haiku to Opus, probe: subagent_explorer }

- baseline: claude-code@2.1.232
  candidate: claude-code@2.1.233
  model: claude-opus-4-8
  regressions:
    - { source: "#87057", what: the task tools are gone, says: TaskCreate }
    - { source: "#96101", what: the cache mark moves to a trailing system message, probe: cache_marks }

- baseline: claude-code@2.1.233
  candidate: claude-code@2.1.358
  regressions:
    - { source: found by the probes, what: a project's permission mode is ignored, probe: mode_in_settings }
    - { source: found by the probes, what: a background command keeps the harness from exiting, probe: background_never_ends }
    - { source: found by the probes, what: a gateway is sent a field that it refuses, probe: plain_gateway }

- baseline: codex@0.144.4
  candidate: codex@0.147.0
  args: [--full-auto]
  regressions:
    - { source: slikk66/dangeresque issue 112, what: a flag that the user passes is refused, says: exits 2 }

- baseline: codex@0.144.4
  candidate: codex@0.147.0
  regressions:
    - { source: "#38689", what: an MCP server that starts slowly has no tools, probe: mcp_slow_start }
    - { source: found by the probes, what: rm -f is refused with permissions off, probe: unrestricted_commands }
