//! These tests run the gate on live trials, against a mock provider whose token counts are noisy.

use serde_json::json;

use crate::support::agent::StockAgent;
use crate::support::project::Project;
use crate::support::provider::{MockProtocol, MockProvider, MockReply, MockRequest, MockUsage};

const SCENARIOS: [&str; 3] = ["a", "b", "c"];

/// Unless it can stop early, a live gate runs this many trials of each arm in each scenario.
const MOST_TRIALS: usize = 10;

/// Creates a live project with three scenarios in `tasks`, and two agents. The agent in
/// `costly.yaml` uses half as many tokens again as the one in `steady.yaml`.
fn create_project() -> Project {
    let mut project = Project::with_docker();
    for (manifest, prompt_length) in [("steady.yaml", 100), ("costly.yaml", 150)] {
        let agent = StockAgent { instructions: "x".repeat(prompt_length), ..StockAgent::default() };
        project.write_agent(manifest, &agent.to_script());
    }
    for name in SCENARIOS {
        let scenario = json!({"prompt": "Write ok.", "success": "grep -qx ok answer.txt"});
        project.write_json(&format!("tasks/{name}/scenario.yaml"), &scenario);
    }

    let tool_calls = [MockReply::bash("echo ok > answer.txt")];
    MockProvider::start(&mut project, MockProtocol::OpenaiChat, move |request| {
        MockReply::next_of(&tool_calls, request).with_usage(choose_noisy_usage(request))
    });
    project
}

/// Returns a usage that follows the length of the system prompt, with up to 12% of noise.
fn choose_noisy_usage(request: &MockRequest) -> MockUsage {
    // Steps of 7 visit every whole percentage from 88 to 112, in a scattered order.
    let percent = 88 + request.number * 7 % 25;
    let tokens = (request.first_text_from("system").len() * percent) as u64;
    MockUsage { uncached_input: tokens, cached_input: 0, output: tokens / 10 }
}

#[test]
fn a_live_gate_passes_two_equal_arms() {
    let project = create_project();

    let report = project
        .run("gate --baseline steady.yaml --candidate steady.yaml --scenario tasks --out run --format json --no-probes")
        .expect_code(0)
        .json();

    assert_eq!(report["verdict"], "pass");
    assert_eq!(report["probes"], json!([]));
    assert_eq!(report["comparisons"][0]["rule"], "gate");
    for trial in project.read_trials("run") {
        assert_eq!(trial["success"], true, "{trial}");
        assert_eq!(trial["tool_call_count"], 1, "{trial}");
    }

    // The same trials can be ranked, and can be used to plan a suite.
    project.run("leaderboard run").expect_code(0).expect_stdout("tied");
    let calibration = project.run("calibrate run --comparisons 20 --format json").expect_code(0);
    assert_eq!(calibration.json()["comparisons"], 20);
    assert_eq!(calibration.json()["scenarios"], SCENARIOS.len());
}

#[test]
fn a_live_gate_blocks_half_as_many_tokens_again_before_its_last_round() {
    const GATE: &str = "gate --baseline steady.yaml --candidate costly.yaml --scenario tasks \
        --out run --junit report.xml --no-probes";
    let project = create_project();

    let report =
        project.run(GATE).expect_code(1).expect_stdout("REGRESSION").expect_stdout("tokens_in");

    let trials_run = project.find_files("run", "result.json").len();
    assert!(trials_run < 2 * SCENARIOS.len() * MOST_TRIALS, "{trials_run}");
    assert!(project.read("report.xml").contains(r#"<failure message="regression: "#));

    // The stored run has the same verdict, whichever command asks for it.
    assert_eq!(project.run("compare run").expect_code(1).stdout, report.stdout);
    let repeated = project.run(GATE).expect_code(1).expect_stderr("nothing ran");
    assert_eq!(repeated.stdout, report.stdout);
}

#[test]
fn one_live_trial_a_side_is_inconclusive_and_the_report_says_what_to_do() {
    create_project()
        .run("gate --baseline steady.yaml --candidate steady.yaml --scenario tasks --trials 1 --no-probes")
        .expect_code(3)
        .expect_stdout("run more trials")
        .expect_stdout("--rule tiers");
}

/// Returns a table of five live trials of each scenario on `old`, and of the first
/// `candidate_scenarios` on `new`. Each of `cells` holds an arm's `cost_usd` and `cache_hit_rate`.
fn build_table(candidate_scenarios: usize, cells: [&str; 2]) -> String {
    let mut table =
        "arm,scenario,success,tool_call_count,tokens_in,tokens_out,cost_usd,cache_hit_rate\n"
            .to_owned();
    for (arm, scenarios, money) in [("old", 6, cells[0]), ("new", candidate_scenarios, cells[1])] {
        for scenario in 0..scenarios {
            for tokens in 9000..9005 {
                table += &format!("{arm},task-{scenario},true,7,{tokens},300,{money}\n");
            }
        }
    }
    table
}

#[test]
fn a_lost_cache_is_a_regression_in_dollars() {
    let project = Project::without_docker();
    project.write("trials.csv", build_table(6, ["0.2,0.9", "0.5,0"]));

    project
        .run("compare trials.csv")
        .expect_code(1)
        .expect_stdout("$0.20 → $0.50 a trial (+150.0%), cache hits 90% → 0%")
        .expect_stdout("cost_usd rose 150.0% over the suite");
    project.run("compare trials.csv --baseline-arm new").expect_code(0);

    let board = project.run("leaderboard trials.csv --format json").expect_code(0).json();
    assert_eq!(board["tiebreaks"], json!([{"cheaper": "old", "dearer": "new"}]));
    assert_eq!(board["standings"][1]["rank"], 2);
}

#[test]
fn part_of_a_suite_passes_only_with_the_flag_or_the_setting_that_the_report_names() {
    let project = Project::without_docker();
    project.write("trials.csv", build_table(4, [",", ","]));

    project
        .run("compare trials.csv")
        .expect_code(3)
        .expect_stdout("2 of 6 scenarios (task-4, task-5) could not be compared")
        .expect_stdout("--allow-missing-scenarios, or add scenarios to gate.allow_missing");
    project.run("compare trials.csv --allow-missing-grades --allow-missing-trials").expect_code(3);
    project.run("compare trials.csv --allow-missing-scenarios").expect_code(0);

    project.update_settings(json!({"gate": {"allow_missing": ["scenarios"]}}));
    project.run("compare trials.csv").expect_code(0).expect_stdout("allowed to be missing");
}
