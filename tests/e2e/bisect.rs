//! These tests cover `bisect`, and the `harnesses` commands that list and remove what it installs.

use serde_json::{Value, json};

use crate::support::index::PackageIndex;
use crate::support::project::Project;
use crate::support::versions::{CLAUDE_CODE_2_1_1, CLAUDE_CODE_2_1_92, version_of};

/// A search between the two releases below tries no more releases than this.
const MOST_TRIES: usize = 8;

#[test]
fn bisect_skips_broken_releases_and_prune_removes_the_installed_ones() {
    let mut project = Project::with_docker();
    let index = PackageIndex::start(&mut project);
    project.run("harnesses versions tiny.yaml").expect_code(0).expect_stdout("1.0\n1.1\n");

    // A changed setting is found, although the two releases in the middle are broken.
    let found = bisect(&project, "tiny.yaml --good 1.0 --bad latest --when sampling.temperature");
    assert_eq!(found["last_good"], "1.5");
    assert_eq!(found["first_bad"], "1.6");
    assert_eq!(found["exact"], true);
    assert_eq!(found["skipped"][0]["version"], "1.4");
    assert_eq!(found["skipped"][1]["version"], "1.3");
    project.run("harnesses list").expect_code(0).expect_stdout("1.0, 1.3, 1.5, 1.6, 1.8");

    // A changed metric is found too.
    project.write_scenario(json!({"success": "true", "solution": [{"say": "Done."}]}));
    let found = bisect(&project, "tiny.yaml --good 1.6 --bad 1.8 --when tokens_in --scenario task");
    assert_eq!(found["last_good"], "1.7");
    assert_eq!(found["first_bad"], "1.8");

    // So is a loss in a probe, here one of the team's own.
    let expect = json!([{"observe": {"field": "/temperature"}, "is": 0}]);
    let probe = json!({"question": "a plain task", "loss": "Replies vary", "expect": expect});
    project.write_json("probes/steady.yaml", &probe);
    project.update_settings(json!({"probes": {"folder": "probes"}}));
    let found = bisect(&project, "tiny.yaml --good 1.5 --bad 1.7 --when probe.steady");
    assert_eq!(found["first_bad"], "1.6");
    assert!(found["summary"][0].as_str().unwrap().starts_with("Replies vary: "), "{found}");

    // These two releases differ only in the version that they report.
    project.run("diff tiny.yaml@1.0 tiny.yaml@1.5").expect_code(0).expect_stdout("NO CHANGE");
    project
        .run("bisect tiny.yaml --good 1.0 --bad 1.5 --when tokens_in")
        .expect_code(2)
        .expect_stderr("is the same in 1.0 and 1.5");

    let harness = &index.harness;
    project
        .run(&format!("harnesses prune {harness}"))
        .expect_code(0)
        .expect_stdout(&format!("removed {harness}@1.5"));
    assert!(!project.run("harnesses list").expect_code(0).stdout.contains(harness));
}

#[test]
#[ignore = "installs several versions"]
fn bisect_finds_the_release_that_cut_the_effort() {
    let found = bisect_claude_code(&Project::with_docker(), "--when sampling.effort");

    // An index may lack some releases, so only the range is known.
    let last_good = parse_patch_number(&found["last_good"]);
    let first_bad = parse_patch_number(&found["first_bad"]);
    assert!(59 <= last_good && last_good < first_bad && first_bad <= 71, "{found}");
}

#[test]
#[ignore = "installs several versions"]
fn bisect_finds_the_release_that_grew_the_prompt() {
    let project = Project::with_docker();
    let found = bisect_claude_code(&project, "--when tokens_in --scenario bug_fix");
    let last_good = found["last_good"].as_str().unwrap();
    let first_bad = found["first_bad"].as_str().unwrap();

    // The index has no release between the two.
    let neighbours = format!("\n{last_good}\n{first_bad}\n");
    let versions = project.run("harnesses versions claude-code").expect_code(0).stdout;
    assert!(format!("\n{versions}").contains(&neighbours), "{found}");

    // A separate run shows that the later one is as bad as `--bad`, and that the earlier one is not.
    let arms = format!(
        "{CLAUDE_CODE_2_1_1} claude-code@{last_good} claude-code@{first_bad} {CLAUDE_CODE_2_1_92}"
    );
    project.run(&format!("run --arm {arms} --scenario bug_fix --out run")).expect_code(0);
    let comparisons = &project.run("compare run --format json").json()["comparisons"];
    let bad_severity = rank_change_in_input_tokens(&comparisons[2]);
    assert!(rank_change_in_input_tokens(&comparisons[0]) < bad_severity, "{found}");
    assert!(rank_change_in_input_tokens(&comparisons[1]) >= bad_severity, "{found}");
}

#[track_caller]
fn bisect(project: &Project, arguments: &str) -> Value {
    project.run(&format!("bisect {arguments} --format json")).expect_code(0).json()
}

fn bisect_claude_code(project: &Project, flags: &str) -> Value {
    let good = version_of(CLAUDE_CODE_2_1_1);
    let bad = version_of(CLAUDE_CODE_2_1_92);
    let arguments =
        format!("claude-code --good {good} --bad {bad} --model claude-opus-4-6 {flags}");
    let found = bisect(project, &arguments);
    assert!(found["tried"].as_array().unwrap().len() <= MOST_TRIES, "{found}");
    found
}

/// Returns 71 for the version `2.1.71`.
fn parse_patch_number(version: &Value) -> u32 {
    version.as_str().unwrap().strip_prefix("2.1.").unwrap().parse().unwrap()
}

/// Returns 0 for a green change, 1 for a yellow one and 2 for a red one, by the default tiers.
fn rank_change_in_input_tokens(comparison: &Value) -> u8 {
    match comparison["suite"]["tokens_in"]["percent"].as_f64().unwrap().abs() {
        ..5.0 => 0,
        ..15.0 => 1,
        _ => 2,
    }
}
