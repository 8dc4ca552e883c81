//! These tests cover `diff`, overlays, and how a change inside a harness blocks an upgrade.

use canarygrid_clock::Clock;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::repository;
use crate::support::versions::{
    AIDER, CLAUDE_CODE_2_1_1, CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_71, CLAUDE_CODE_2_1_92,
    CLAUDE_CODE_2_1_123, CLAUDE_CODE_2_1_358,
};

/// This is far enough ahead to change the year, the month, the day and the day of the week.
const DAYS_AHEAD: i64 = 430;

/// Runs `diff`, requires it to find a change, and returns all the changes.
#[track_caller]
fn find_changes(project: &Project, arguments: &str) -> Value {
    project.run(&format!("diff {arguments} --route proxy --format json")).expect_code(1).json()["changes"].take()
}

#[track_caller]
fn assert_no_change(project: &Project, before: &str, after: &str) {
    let diff = project
        .run(&format!("diff {before} {after} --route proxy --format json"))
        .expect_code(0)
        .json();
    assert_eq!(diff["changes"], json!([]), "{before} and {after}");
}

#[test]
fn the_effort_cut_shows_in_a_diff_and_blocks_until_it_is_accepted() {
    let project = Project::with_docker();
    let arms = format!("{CLAUDE_CODE_2_1_59} {CLAUDE_CODE_2_1_71}");
    let effort_cut =
        json!({"component": "sampling", "field": "effort", "before": null, "after": "medium"});
    assert_eq!(find_changes(&project, &format!("{arms} --model claude-opus-4-6"))[0], effort_cut);

    // The change blocks the upgrade, although every metric is green.
    project.run(&format!("run --arm {arms} --scenario bug_fix --out run")).expect_code(0);
    let report = project.run("compare run --format json").expect_code(1).json();
    assert_eq!(report["comparisons"][0]["tier"], "green");
    assert_eq!(report["comparisons"][0]["changes"][0], effort_cut);
    project
        .run("compare run")
        .expect_code(1)
        .expect_stdout("add sampling.effort=medium to gate.accept");

    // Only the right value is accepted.
    project.update_settings(json!({"gate": {"accept": ["sampling.effort=low"]}}));
    project.run("compare run").expect_code(1);
    project.update_settings(json!({"gate": {"accept": ["sampling.effort=medium"]}}));
    project.run("compare run").expect_code(0).expect_stdout("mechanics only");

    // The settings can make other changes block.
    project.update_settings(json!({"gate": {"block_on": ["tools.offered"]}}));
    project.run("compare run").expect_code(1).expect_stdout("tools.offered changed");
}

#[test]
fn a_version_does_not_differ_from_itself() {
    let project = Project::with_docker();
    for arm in [CLAUDE_CODE_2_1_59, AIDER] {
        assert_no_change(&project, arm, arm);
    }
}

#[test]
fn one_more_line_in_an_overlay_shows_as_exactly_that_line() {
    let project = Project::with_docker();
    project.update_settings(json!({"arms": {
        "old": {"harness": CLAUDE_CODE_2_1_92, "overlay": "old"},
        "new": {"harness": CLAUDE_CODE_2_1_92, "overlay": "new"},
    }}));
    project.write("old/CLAUDE.md", "Use tabs.\n");
    project.write("new/CLAUDE.md", "Use tabs.\nNever commit.\n");

    let added_line = json!({
        "component": "pre_prompt",
        "field": "reminders",
        "added": ["Never commit."],
        "removed": [],
        "moved": [],
    });
    assert_eq!(find_changes(&project, "old new"), json!([added_line]));
}

#[test]
fn an_overlay_reaches_home_and_workspace_and_is_gone_for_grading() {
    let project = Project::with_agent("cat ~/.settings .agent/rules", "ls -A");
    project
        .update_settings(json!({"arms": {"agent": {"harness": "agent.yaml", "overlay": "mine"}}}));
    project.write("mine/home/.settings", "home\n");
    project.write("mine/.agent/rules", "workspace\n");

    project.run("run --scenario task --out run").expect_code(0);

    assert_eq!(project.read_attempt_file("stdout.log"), "home\nworkspace\n");
    assert_eq!(project.read_attempt_file("patch.diff"), "");
    assert_eq!(project.read_attempt_file("check.log"), ".git\n");
}

#[test]
#[ignore = "a hundred trials"]
fn many_repeats_show_no_change() {
    let project = Project::with_docker();
    for (arm, repeats) in [
        (CLAUDE_CODE_2_1_92, 20),
        (AIDER, 20),
        (CLAUDE_CODE_2_1_1, 3),
        (CLAUDE_CODE_2_1_59, 3),
        (CLAUDE_CODE_2_1_123, 3),
        (CLAUDE_CODE_2_1_358, 3),
    ] {
        for _ in 0..repeats {
            // With no route named, this checks both.
            project.run(&format!("diff {arm} {arm} --full")).expect_code(0);
        }
    }
}

#[test]
#[ignore = "needs Debian's libfaketime"]
fn another_date_shows_no_change() {
    let project = Project::with_docker();
    let architecture = std::env::consts::ARCH;
    let library = format!("/usr/lib/{architecture}-linux-gnu/faketime/libfaketimeMT.so.1");
    project.write("clock/home/faketime.so", std::fs::read(library).unwrap());
    project.run("scenarios new task").expect_code(0);

    for arm in [CLAUDE_CODE_2_1_1, CLAUDE_CODE_2_1_92, AIDER] {
        let (harness, version) = arm.split_once('@').unwrap();
        project.write("later.yaml", build_manifest_with_later_date(harness));
        let later_arm = json!({"harness": format!("later.yaml@{version}"), "overlay": "clock"});
        project.update_settings(json!({"arms": {"later": later_arm}}));
        assert_no_change(&project, arm, "later");

        // That means something only if the harness really sends the later date to the model.
        project.run(&format!("run --arm later --scenario task --out {version}")).expect_code(0);
        let later = Clock::system().now() + SignedDuration::from_hours(DAYS_AHEAD * 24);
        let wire_log = project.read(&format!("{version}/trials/later/task/1/attempt-1/wire.jsonl"));
        assert!(wire_log.contains(&later.strftime("%F").to_string()), "{arm}");
    }
}

/// Returns a built-in manifest, changed so that libfaketime moves the harness's clock ahead.
fn build_manifest_with_later_date(harness: &str) -> String {
    let environment = format!(
        "env:
  LD_PRELOAD: '{{home}}/faketime.so'
  FAKETIME: +{DAYS_AHEAD}d
  FAKETIME_DONT_FAKE_MONOTONIC: '1'"
    );
    // The kernel stamps files with the true date, so a fresh cache would look out of date.
    let command_prefix = format!(
        r#"command:
  - sh
  - -c
  - LD_PRELOAD= find {{home}} -type f -exec touch -d '+{DAYS_AHEAD} days' {{}} +; exec "$@"
  - sh
"#
    );
    repository::read_manifest(harness).replace("\nenv:", &format!("\n{environment}")).replacen(
        "command:\n",
        &command_prefix,
        1,
    )
}
