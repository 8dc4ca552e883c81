//! These tests cover the commands that help a user to set canarygrid up: `init`, `schema` and
//! `doctor`.

use serde_json::json;

use crate::support::project::Project;
use crate::support::repository;
use crate::support::versions::CLAUDE_CODE_2_1_92;

#[test]
fn init_writes_settings_that_work_with_every_line_switched_on() {
    let project = Project::without_docker();
    project.run("init").expect_code(0);
    project.run("scenarios list").expect_code(0).expect_stdout("stack_trace");
    project.run("init").expect_code(2).expect_stderr("already exists");

    // In canarygrid.yaml, `##` starts an explanation, and `# ` switches a setting off.
    let switched_on: Vec<String> = project
        .read("canarygrid.yaml")
        .lines()
        .filter(|line| !line.contains("##"))
        .map(|line| line.replacen("# ", "", 1))
        .collect();
    project.write("canarygrid.yaml", switched_on.join("\n"));

    // One of those settings selects fewer scenarios.
    let listing = project.run("scenarios list").expect_code(0).expect_stdout("bug_fix");
    assert!(!listing.stdout.contains("stack_trace"), "{}", listing.stdout);
}

#[test]
fn the_checked_in_schemas_are_current() {
    let project = Project::without_docker();
    for name in ["config", "scenario", "manifest", "probe"] {
        let printed = project.run(&format!("schema {name}")).expect_code(0).stdout;
        let checked_in = repository::read(&format!("schemas/{name}.json"));
        assert!(printed == checked_in, "schemas/{name}.json is out of date; run `make schemas`");
    }
}

#[test]
fn doctor_finds_no_problem_on_a_machine_that_can_run_trials() {
    Project::with_docker().run("doctor").expect_code(0).expect_stdout("base image");
}

#[test]
fn doctor_says_how_to_fix_each_problem() {
    let project = Project::without_docker();
    let arms = json!({"next": {"harness": CLAUDE_CODE_2_1_92}});
    project.update_settings(json!({"mode": "live", "arms": arms}));

    project
        .run("doctor")
        .expect_code(4)
        .expect_stdout("start Docker")
        .expect_stdout("set ANTHROPIC_API_KEY");
}
