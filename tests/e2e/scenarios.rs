//! These tests cover the built-in scenarios, and the `scenarios` commands that make and check one.

use serde_json::json;

use crate::support::project::Project;
use crate::support::versions::CLAUDE_CODE_2_1_92;

const CANONICAL_SCENARIOS: usize = 8;

#[test]
fn every_canonical_check_accepts_its_solution_and_rejects_its_mistakes() {
    let project = Project::with_docker();
    let listing = project.run("scenarios list --format json").expect_code(0).json();
    assert_eq!(listing["scenarios"].as_array().unwrap().len(), CANONICAL_SCENARIOS);

    let report = project.run("scenarios check").expect_code(0).stdout;
    assert_eq!(report.matches(" ok ").count(), CANONICAL_SCENARIOS, "{report}");
}

#[test]
#[ignore = "installs a C compiler and Node"]
fn the_long_scenarios_are_sound_and_a_harness_can_play_them() {
    let project = Project::with_docker();
    let scenarios = "c_storage_engine js_rule_engine";
    project.run(&format!("scenarios check {scenarios}")).expect_code(0);

    project
        .run(&format!("run --arm {CLAUDE_CODE_2_1_92} --scenario {scenarios} --out run"))
        .expect_code(0)
        .expect_stdout("2 passed");
    for trial in project.read_trials("run") {
        assert!(trial["tool_call_count"].as_u64().unwrap() >= 20, "{trial}");
    }
}

#[test]
fn a_new_scenario_is_sound_and_is_never_overwritten() {
    let project = Project::with_docker();
    project.run("scenarios new mine").expect_code(0);
    project.run("scenarios check mine").expect_code(0).expect_stdout("the solution passes");
    project.run("scenarios new mine").expect_code(2).expect_stderr("not empty");
}

#[test]
fn a_broken_scenario_is_reported() {
    let project = Project::with_docker();
    let solution = json!([{"write": {"path": "answer.txt", "content": "ok\n"}}]);
    let unnoticed_mistake = json!({"extra": [{"shell": "echo no >> answer.txt"}]});
    for (fields, finding) in [
        (json!({"solution": [{"say": "Done."}]}), "the solution fails"),
        (json!({"solution": solution, "success": "true"}), "doing nothing passes"),
        (json!({"solution": solution, "mistakes": unnoticed_mistake}), "the mistake extra passes"),
    ] {
        project.write_scenario(fields);
        project.run("scenarios check task").expect_code(1).expect_stdout(finding);
    }
}
