//! `diff`, overlays and `probe`, on the real harnesses.

use serde_json::{Value, json};

use crate::project::Project;

const CLAUDE_CODE: &str = include_str!("../../harnesses/manifests/claude-code.yaml");
const AIDER: &str = include_str!("../../harnesses/manifests/aider.yaml");

fn changes(project: &Project, arms: &str) -> Value {
    let ran = project.run(&format!("diff {arms} --format json"));
    let changes = ran.json()["changes"].clone();
    ran.exits(if changes == json!([]) { 0 } else { 1 });
    changes
}

#[test]
fn the_effort_cut_shows_in_a_diff_and_blocks_until_accepted() {
    const PAIR: &str = "claude-code@2.1.59 claude-code@2.1.71";
    let project = Project::new();
    let cut =
        json!({"component": "sampling", "field": "effort", "before": null, "after": "medium"});
    assert_eq!(changes(&project, &format!("{PAIR} --model claude-opus-4-6"))[0], cut);

    project.run(&format!("run --arm {PAIR} --scenario bug_fix --out run")).exits(0);
    let comparison =
        project.run("compare run --format json").exits(1).json()["comparisons"][0].clone();
    assert_eq!((&comparison["tier"], &comparison["changes"][0]), (&json!("green"), &cut));
    project.run("compare run").prints(
        "sampling.effort went from unset to medium; to accept that, add sampling.effort=medium",
    );

    project.write("canarygrid.yaml", "gate: { accept: [sampling.effort=low] }");
    project.run("compare run").exits(1);
    project.write("canarygrid.yaml", "gate: { accept: [sampling.effort=medium] }");
    project.run("compare run").exits(0).prints("mechanics only");
    project.write("canarygrid.yaml", "gate: { block_on: [tools.offered] }");
    project.run("compare run").exits(1).prints("tools.offered changed");
}

#[test]
fn a_version_does_not_differ_from_itself() {
    let project = Project::new();
    for arm in ["claude-code@2.1.59", "aider@0.86.2"] {
        assert_eq!(changes(&project, &format!("{arm} {arm}")), json!([]));
    }
}

#[test]
fn one_more_line_in_an_overlay_is_exactly_that_line() {
    let project = Project::new();
    let arm =
        |name: &str| format!("  {name}: {{ harness: claude-code@2.1.92, overlay: {name} }}\n");
    project.write("canarygrid.yaml", &format!("arms:\n{}{}", arm("old"), arm("new")));
    project.write("old/CLAUDE.md", "Use tabs.\n");
    project.write("new/CLAUDE.md", "Use tabs.\nNever commit.\n");
    let found = changes(&project, "old new");
    assert_eq!(
        found,
        json!([{"component": "pre_prompt", "field": "reminders", "added": ["Never commit."], "removed": [], "moved": []}])
    );
}

#[test]
fn an_overlay_reaches_home_and_workspace_and_is_gone_for_grading() {
    let project = Project::with_agent("cat ~/.settings .agent/rules", "ls -A");
    project.write("canarygrid.yaml", "arms: { agent: { harness: agent.yaml, overlay: mine } }");
    project.write("mine/home/.settings", "home\n");
    project.write("mine/.agent/rules", "workspace\n");
    project.run("run --scenario task --out run").exits(0);
    let files = ["stdout.log", "patch.diff", "check.log"].map(|name| project.attempt_file(name));
    assert_eq!(files, ["home\nworkspace\n", "", ".git\n"]);
}

/// Each probe's findings, in the order of the arms.
fn probe(arguments: &str) -> Vec<Vec<String>> {
    let report = Project::new()
        .run(&format!("probe {arguments} --model claude-sonnet-4-5-20250929 --format json"))
        .exits(0)
        .json();
    let findings = |probe: &Value| {
        probe["arms"]
            .as_object()
            .unwrap()
            .values()
            .map(|arm| arm["finding"].as_str().unwrap().to_owned())
            .collect()
    };
    report["probes"].as_array().unwrap().iter().map(findings).collect()
}

#[test]
fn probes_measure_or_say_that_they_do_not_apply() {
    assert_eq!(
        probe(
            "claude-code@2.1.71 aider@0.86.2 --only cut_stream,refusal,compaction,edit_without_read,subagent,hooks"
        ),
        [
            ["resends", "does not stream"],
            ["exits 1", "exits 0 with nothing done"],
            ["167k", "takes too few turns"],
            ["refused", "takes no shell command"],
            ["12 tools, the same model", "offers no subagent"],
            ["yes", "its manifest names no hooks"],
        ]
    );
}

#[test]
#[ignore = "installs four versions"]
fn probes_tell_four_releases_apart() {
    let arms = "claude-code@2.1.1 claude-code@2.1.71 claude-code@2.1.123 claude-code@2.1.358";
    let saved = "saved to a file, 2 kB shown";
    assert_eq!(
        probe(&format!(
            "{arms} --only rate_limit,cut_stream,log_after_kill,compaction,long_output,edit_without_read"
        )),
        [
            ["does not wait", "waits", "exits 1", "exits 1"],
            ["exits 0 with nothing done", "resends", "resends", "resends"],
            ["whole", "whole", "whole", "whole"],
            ["155k", "167k", "167k", "not up to 1280k"],
            ["cut to 30 kB", saved, saved, saved],
            ["refused", "refused", "accepted", "accepted"],
        ]
    );
}

#[test]
#[ignore = "a hundred trials"]
fn twenty_repeats_show_no_change() {
    let project = Project::new();
    for arm in ["claude-code@2.1.92", "aider@0.86.2"] {
        for _ in 0..20 {
            assert_eq!(changes(&project, &format!("{arm} {arm}")), json!([]));
        }
    }
    for arm in
        ["claude-code@2.1.1", "claude-code@2.1.59", "claude-code@2.1.123", "claude-code@2.1.358"]
    {
        for _ in 0..3 {
            assert_eq!(changes(&project, &format!("{arm} {arm}")), json!([]), "{arm}");
        }
    }
}

#[test]
#[ignore = "needs Debian's libfaketime"]
fn another_date_shows_no_change() {
    let project = Project::new();
    let library =
        format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
    project.write("clock/home/.keep", "");
    std::fs::copy(library, project.path("clock/home/faketime.so")).unwrap();
    project.run("scenarios new task").exits(0);
    for (manifest, name, version) in [
        (CLAUDE_CODE, "claude-code", "2.1.1"),
        (CLAUDE_CODE, "claude-code", "2.1.92"),
        (AIDER, "aider", "0.86.2"),
    ] {
        let later = "env:\n  LD_PRELOAD: '{home}/faketime.so'\n  FAKETIME: +430d\n  FAKETIME_DONT_FAKE_MONOTONIC: '1'";
        // The kernel stamps files with the true date, so a fresh cache would look stale.
        let restamped = r#"command:
  - sh
  - -c
  - LD_PRELOAD= find {home} -type f -exec touch -d '+430 days' {} +; exec "$@"
  - sh
"#;
        project
            .write("later.yaml", &manifest.replace("env:", later).replace("command:\n", restamped));
        project.write(
            "canarygrid.yaml",
            &format!("arms: {{ later: {{ harness: later.yaml@{version}, overlay: clock }} }}"),
        );
        assert_eq!(
            changes(&project, &format!("{name}@{version} later")),
            json!([]),
            "{name} {version}"
        );

        project.run(&format!("run --arm later --scenario task --out {version}")).exits(0);
        let then = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(430 * 24))
            .strftime("%F")
            .to_string();
        assert!(
            project
                .read(&format!("{version}/trials/later/task/1/attempt-1/wire.jsonl"))
                .contains(&then),
            "{name} {version}"
        );
    }
}
