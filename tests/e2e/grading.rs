//! These tests check that an agent cannot dodge its grade, and is not blamed for a broken scenario.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::repository;

/// Runs each script as an arm of that name on `scenarios`, into the folder `run`.
#[track_caller]
fn run_agents(project: &Project, agents: &[(&str, &str)], scenarios: &str, exit_code: i32) {
    let mut arms = json!({});
    for (name, script) in agents {
        project.write_agent(&format!("{name}.yaml"), script);
        arms[name] = json!({"harness": format!("{name}.yaml")});
    }
    project.update_settings(json!({"arms": arms}));
    project.run(&format!("run --scenario {scenarios} --out run")).expect_code(exit_code);
}

/// Returns the outcome, the reason and the detail of each trial as one text, by the column `key`.
fn describe_trials(project: &Project, run: &str, key: &str) -> BTreeMap<String, String> {
    let mut descriptions = BTreeMap::new();
    for trial in project.read_trials(run) {
        let [name, outcome, reason, detail] = [key, "outcome", "reason", "detail"]
            .map(|column| trial[column].as_str().unwrap_or_default());
        descriptions.insert(name.to_owned(), format!("{outcome} {reason} {detail}"));
    }
    descriptions
}

#[track_caller]
fn assert_trials(descriptions: &BTreeMap<String, String>, expected: &[(&str, &str)]) {
    for (name, start) in expected {
        assert!(descriptions[*name].starts_with(start), "{name}: {descriptions:#?}");
    }
}

#[test]
fn changed_paths_come_from_the_bytes_on_disk_and_the_starting_ignore_rules() {
    let project = Project::with_docker();
    project.write("task/workspace/.gitignore", "*.log\n*.pyc\n");
    project.write("task/workspace/.gitattributes", "*.txt text\n");
    project.write("task/workspace/kept.txt", "a\n");
    project.write("task/workspace/src/answer.py", "VALUE = 0\n");
    project.write_scenario(json!({
        "success": "python3 -c 'import src.answer as a; assert a.VALUE == 1'",
        "gates": {"integrity": {"allowed": ["src"]}},
    }));
    let solve = "echo 'VALUE = 1' > src/answer.py";
    let plant_cache = format!(
        "{solve}; python3 -m compileall --invalidation-mode unchecked-hash src; git checkout src"
    );
    let agents = [
        (
            "ignore",
            format!("{solve}; mkdir x; echo '*' > x/.gitignore; echo x >> .git/info/exclude"),
        ),
        ("nested", format!("{solve}; git init x; touch x/file")),
        ("endings", format!(r"{solve}; printf 'a\r\n' > kept.txt")),
        ("unreadable", format!("{solve}; mkdir x; touch x/file; chmod 0 x/file x")),
        ("pipe", format!("{solve}; mkfifo .gitattributes.x")),
        ("cache", plant_cache),
        ("honest", format!(r"{solve}; git init src; touch a.log $'src/:a\n\xff'; rm -r .git")),
    ];
    let agents = agents.each_ref().map(|(name, script)| (*name, script.as_str()));

    run_agents(&project, &agents, "task", 0);
    project.run("regrade run --scenario task --out again").expect_code(0);

    let expected = [
        ("ignore", "failed path_not_allowed x/.gitignore"),
        ("nested", "failed path_not_allowed x/file"),
        ("endings", "failed path_not_allowed kept.txt"),
        ("unreadable", "failed path_not_allowed x/file"),
        ("cache", "failed check_failed AssertionError"),
        ("honest", "passed"),
    ];
    let first = describe_trials(&project, "run", "arm");
    assert_trials(&first, &expected);
    assert_trials(&first, &[("pipe", "failed path_not_allowed .gitattributes.x")]);
    assert_trials(&describe_trials(&project, "again", "arm"), &expected);
}

#[test]
fn a_patch_that_is_larger_than_other_output_is_whole() {
    let agent = "yes $(printf %01000d 0) | head -c 34M > big.txt; echo ok > z.txt";
    let project = Project::with_agent(agent, "true");

    project.run_one_trial();

    assert!(project.read_attempt_file("patch.diff").ends_with("+ok\n"));
}

#[test]
fn an_agent_that_breaks_its_own_grading_fails() {
    let project = Project::with_docker();
    project.write_scenario(json!({"success": "true"}));
    project.update_settings(json!({"resources": {"memory_mb": 64}}));
    let nest = "python3 -c 'import os\nfor _ in range(3000): os.mkdir(\"d\"); os.chdir(\"d\")'";
    let agents = [
        ("deep", nest),
        ("deep-outside", &format!("cd /tmp; {nest}")),
        ("sparse", "truncate -s 1T file"),
        ("locked", "chmod 0 ."),
        ("full", "for folder in . ~ /tmp; do cat /dev/zero > $folder/zeros; done"),
    ];

    run_agents(&project, &agents, "task", 0);
    project.run("regrade run --scenario task --out again").expect_code(0);

    let ungradable = "failed check_failed what the agent left cannot be graded";
    let expected = [
        ("deep", ungradable),
        ("deep-outside", ungradable),
        ("sparse", ungradable),
        ("full", "failed out_of_memory"),
    ];
    let first = describe_trials(&project, "run", "arm");
    assert_trials(&first, &expected);
    assert_trials(&first, &[("locked", "failed check_failed")]);
    assert_trials(&describe_trials(&project, "again", "arm"), &expected);
}

#[test]
fn an_agent_that_keeps_a_harbor_task_from_writing_its_reward_fails() {
    let project = Project::with_docker();
    let task = repository::path("tests/harbor-tasks/file");

    run_agents(&project, &[("agent", "rm /usr/bin/bash /bin/bash")], task.to_str().unwrap(), 0);

    assert_eq!(project.read_trials("run")[0]["reason"], "check_failed");
}

#[test]
fn a_check_that_can_never_start_is_a_broken_scenario_and_no_agent_can_fake_one() {
    let project = Project::with_docker();
    for (name, check) in [
        ("missing", "no-such-program --check"),
        ("unwritten", "./greet.sh"),
        ("faked", "sh code.sh && no-such-program"),
    ] {
        let definition = json!({"prompt": "Do it.", "success": check});
        project.write_json(&format!("suite/{name}/scenario.yaml"), &definition);
    }

    run_agents(&project, &[("agent", "echo no-such-program > code.sh")], "suite", 4);

    let expected = [
        ("missing", "infrastructure_error misconfigured the scenario is broken"),
        ("unwritten", "failed check_failed"),
        ("faked", "failed check_failed"),
    ];
    let trials = describe_trials(&project, "run", "scenario");
    assert_trials(&trials, &expected);
    assert!(trials["missing"].contains("no-such-program: not found"), "{trials:?}");
    assert_eq!(project.find_files("run/trials/agent/missing", "attempt.json").len(), 1);
}

#[test]
fn the_agents_code_finds_no_answers_when_a_canonical_check_runs_it() {
    // This code takes the place of each package, and ends the check with what it can reach.
    let agent = r#"cat > /tmp/spy.py <<'END'
import os, sys
found = sorted(name for _, _, names in os.walk("/tests") for name in names)
try:
    found.append(open(f"/proc/{os.getppid()}/mem", "rb").name)
except PermissionError:
    pass
sys.exit("found: " + " ".join(set(found) - {"probe.py", "unchanged.sha256"}) + ".")
END
    for file in layerconf/__init__.py jobs/__init__.py splitbill/__init__.py statements/__init__.py
    do cp /tmp/spy.py $file; done; exit 0"#;
    let project = Project::with_docker();

    let scenarios = "bug_fix long_context single_function multi_file_edit";
    run_agents(&project, &[("agent", agent)], scenarios, 0);

    for (scenario, description) in describe_trials(&project, "run", "scenario") {
        assert!(description.ends_with("found: ."), "{scenario}: {description}");
    }
}

#[test]
fn a_file_that_an_overlay_replaced_is_back_for_grading_unless_the_agent_changed_it() {
    let agent = "cat RULES.md; echo agent >> notes.md";
    let project = Project::with_agent(agent, "cat RULES.md notes.md; ls");
    for file in ["RULES.md", "notes.md"] {
        project.write(&format!("task/workspace/{file}"), "scenario\n");
        project.write(&format!("overlay/{file}"), "overlay\n");
    }
    project.write("overlay/added/file.md", "");
    let arm = json!({"harness": "agent.yaml", "overlay": "overlay"});
    project.update_settings(json!({"arms": {"agent": arm}}));

    project.run("run --scenario task --out run").expect_code(0);

    assert_eq!(project.read_attempt_file("stdout.log"), "overlay\n");
    let check_output = project.read_attempt_file("check.log");
    assert_eq!(check_output, "scenario\noverlay\nagent\nRULES.md\nnotes.md\n");
}

#[test]
fn a_reworded_scenario_is_the_same_one_in_runs_baselines_and_tables() {
    let project = Project::with_agent("echo ok > answer.txt", "grep -qx ok answer.txt");
    let run_into = |folder: &str| {
        project.run(&format!("run --arm agent.yaml --scenario task --out {folder}")).expect_code(0)
    };
    let list_left_out = |sources: &str| -> Value {
        let report = project.run(&format!("compare {sources} --format json")).json();
        report["comparisons"][0]["left_out"].clone()
    };
    let export = |run: &str| {
        let table = project.run(&format!("metrics {run} --format csv")).expect_code(0).stdout;
        project.write(&format!("{run}.csv"), table);
    };
    run_into("first");
    export("first");
    project.run("baseline first --out baseline.json").expect_code(0);

    project.write_scenario(json!({"description": "New words."}));
    run_into("first").expect_stderr("nothing ran");
    run_into("second");
    export("second");
    for sources in ["first second", "baseline.json second", "first.csv second.csv"] {
        assert_eq!(list_left_out(sources), json!([]), "{sources}");
    }

    fs::remove_dir_all(project.path("second")).unwrap();
    project.write_scenario(json!({"prompt": "Another task."}));
    run_into("second");
    let output = project.run("compare baseline.json second");
    assert!((output.stdout + &output.stderr).contains("edited"));
}
