//! These tests follow a loss that only a probe finds through the gate, a baseline and a grid.

use canarygrid_clock::Clock;
use serde_json::json;

use crate::support::agent::stock_agent_script;
use crate::support::project::Project;
use crate::support::servers::{Server, Worker};
use crate::support::versions::CLAUDE_CODE_2_1_92;
use crate::support::wait::wait_until;

const GATE: &str = "gate --baseline old.yaml --candidate new.yaml --out run";

/// A report on the upgrade has this sentence.
const LOSS: &str = "Output is cut: 40 of 400";

/// Creates a project with the agents `old.yaml` and `new.yaml`, of which the second cuts a command's
/// output at 2,000 bytes. Its suite is the team's own probe `whole_output`, and one built-in probe.
fn create_project_with_a_loss() -> Project {
    let project = Project::with_docker();
    let script = stock_agent_script();
    project.write_agent("old.yaml", &script);
    project.write_agent("new.yaml", &script.replace("result.stdout +", "result.stdout[:2000] +"));
    project.write_scenario(json!({"solution": [{"shell": "echo ok > answer.txt"}]}));

    let probe = json!({
        "question": "400 lines of output",
        "loss": "Output is cut",
        "files": {"long.txt": "{markers:lines:400}"},
        "solution": [{"shell": "cat long.txt"}],
        "expect": [{"observe": {"result": 1}, "markers": "lines"}],
    });
    project.write_json("probes/shell/whole_output.yaml", &probe);
    project.update_settings(json!({
        "scenarios": ["task"],
        "probes": {"folder": "probes", "only": ["whole_output", "tools"]},
    }));
    project
}

#[test]
fn a_loss_blocks_the_gate_and_every_later_comparison_until_it_is_accepted() {
    let project = create_project_with_a_loss();
    project.run(&format!("{GATE} --no-probes")).expect_code(0);

    let report = project.run(&format!("{GATE} --format json")).expect_code(1).json();
    let [loss, unchanged] = &report["probes"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&loss["probe"], &loss["regression"]], [&json!("whole_output"), &json!(true)]);
    assert_eq!([&unchanged["probe"], &unchanged["regression"]], [&json!("tools"), &json!(false)]);
    assert_eq!(project.read_trials("run").len(), 2);
    assert_eq!(project.run("compare run --format json").expect_code(1).json(), report);

    let command = loss["command"].as_str().unwrap().strip_prefix("canarygrid ").unwrap();
    project.run(command).expect_code(0).expect_stdout(LOSS);

    // A baseline holds the findings, and says so if the candidate was not probed.
    project.run("baseline run --arm agent --out baseline.json").expect_code(0);
    let run = "run --arm new.yaml --out tonight";
    project.run(run).expect_code(0);
    project.run("compare baseline.json tonight").expect_code(0).expect_stdout("with --probes");
    project.run(&format!("{run} --probes --against baseline.json")).expect_code(0);
    let blocked = project.run("compare baseline.json tonight").expect_code(1).expect_stdout(LOSS);
    assert!(!blocked.stdout.contains("one trial shows"), "{}", blocked.stdout);

    project.update_settings(json!({"gate": {"accept": ["probe.whole_output"]}}));
    project.run("compare baseline.json tonight").expect_code(0).expect_stdout("is accepted");
    project.run(GATE).expect_code(0).expect_stdout(LOSS);
}

#[test]
fn a_baselines_miss_is_confirmed_and_a_second_gate_probes_only_the_candidate() {
    let project = create_project_with_a_loss();
    let count_trials = |out: &str| {
        project
            .run(&format!("gate --baseline new.yaml --candidate old.yaml --out {out}"))
            .expect_code(0);
        project.find_files(out, "process.json").len()
    };

    // Each arm has one trial of the scenario, and there are two probes.
    assert_eq!(count_trials("first"), 2 + 2 * 2 + 1);
    assert_eq!(count_trials("second"), 2 + 2);
}

#[test]
fn a_folder_does_not_count_as_an_absent_file() {
    let project = create_project_with_a_loss();
    let probe = json!({
        "question": "no folder is made",
        "loss": "A folder is made",
        "solution": [{"shell": "mkdir made"}],
        "expect": [{"observe": {"file": "made"}, "exists": false}],
    });
    project.write_json("probes/shell/no_folder.yaml", &probe);

    project.run("probe old.yaml --only no_folder").expect_code(0).expect_stdout("made exists");
}

#[test]
fn an_overlays_hook_whose_script_is_gone_blocks() {
    let project = Project::with_docker();
    let hook = json!({"type": "command", "command": "python3 .claude/check.py"});
    let settings = json!({"hooks": {"PostToolUse": [{"hooks": [hook]}]}});
    project.write_json("old/.claude/settings.json", &settings);
    project.write_json("new/.claude/settings.json", &settings);
    project.write("old/.claude/check.py", "pass\n");
    project.write_scenario(json!({"solution": [{"shell": "echo ok > answer.txt"}]}));
    let describe_arm = |overlay| json!({"harness": CLAUDE_CODE_2_1_92, "overlay": overlay});
    project.update_settings(json!({
        "scenarios": ["task"],
        "arms": {"old": describe_arm("old"), "new": describe_arm("new")},
        "probes": {"only": ["overlay/"]},
    }));

    project
        .run("gate --baseline old --candidate new --route proxy --out run")
        .expect_code(1)
        .expect_stdout("exit code 2, where it was exit code 0");
}

#[test]
fn a_grid_probes_its_schedules_and_keeps_the_findings_of_a_clients_gate() {
    let mut project = create_project_with_a_loss();
    let cron = Clock::system().now().strftime("%M %H * * *").to_string();
    let nightly = json!({"cron": cron, "baseline": "old.yaml", "candidate": "new.yaml"});
    project.update_settings(json!({"schedules": {"nightly": nightly}}));
    let coordinator = Server::start_default_coordinator(&mut project, "--lease 6s");
    let _worker = Worker::start(&project, "w", "");

    wait_until("the schedule has a verdict", || coordinator.get("/schedules").body.contains(LOSS));

    project.disconnect_docker();
    project.run(GATE).expect_code(1).expect_stdout(LOSS);
    let plan = project.read_json("run/plan.json");
    let name = plan["name"].as_str().unwrap();
    project.run(&format!("runs pull {name} --out copy")).expect_code(0);
    project.run("compare copy").expect_code(1).expect_stdout(LOSS);
    wait_until("the dashboard shows the loss", || {
        coordinator.get(&format!("/run?run={name}")).body.contains(LOSS)
    });
}
