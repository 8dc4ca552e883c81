//! These tests open what an earlier release stored. `tests/fixtures/README.md` describes the files.

use std::fs;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::project::Project;
use crate::support::repository;

/// Copies the fixtures' project into `project`, with everything that format 1 stored for it.
fn copy_fixtures(project: &Project) {
    for folder in ["tests/fixtures/project", "tests/fixtures/format-1"] {
        let folder = repository::path(folder);
        for entry in WalkDir::new(&folder).min_depth(1) {
            let entry = entry.unwrap();
            let copy = project.folder().join(entry.path().strip_prefix(&folder).unwrap());
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy).unwrap();
            } else {
                fs::copy(entry.path(), copy).unwrap();
            }
        }
    }
}

/// Fails unless `today` has every value that `released` has. An object may have gained fields.
#[track_caller]
fn assert_keeps_every_value(place: &str, released: &Value, today: &Value) {
    match (released, today) {
        (Value::Object(released), Value::Object(today)) => {
            for (name, value) in released {
                let place = format!("{place}.{name}");
                let kept = today.get(name).unwrap_or_else(|| panic!("{place} is gone"));
                assert_keeps_every_value(&place, value, kept);
            }
        }
        (Value::Array(released), Value::Array(today)) => {
            assert_eq!(today.len(), released.len(), "the length of {place}");
            for (index, (value, kept)) in released.iter().zip(today).enumerate() {
                assert_keeps_every_value(&format!("{place}[{index}]"), value, kept);
            }
        }
        _ => assert_eq!(today, released, "{place}"),
    }
}

#[test]
fn stored_runs_and_a_baseline_give_every_value_that_their_release_printed() {
    let project = Project::without_docker();
    copy_fixtures(&project);

    for (printed, command, exit_code) in [
        ("run", "metrics run", 0),
        ("recording", "metrics recording", 0),
        ("interrupted", "metrics interrupted", 0),
        ("comparison", "compare run", 1),
        ("baseline", "compare baseline.json run", 1),
    ] {
        let released = project.read_json(&format!("printed/{printed}.json"));
        let today = project.run(&format!("{command} --format json")).expect_code(exit_code).json();
        assert_keeps_every_value(printed, &released, &today);
    }
}

#[test]
fn stored_settings_manifests_and_scenarios_still_mean_the_same_run() {
    let project = Project::with_docker();
    copy_fixtures(&project);

    project.run("run --arm old new --out run").expect_code(0).expect_stderr("nothing ran");
    project.run("run --arm old new --out today").expect_code(0);

    // A worker or a client of the earlier release must be able to read today's plan.
    let released = project.read_json("run/plan.json");
    let mut today = project.read_json("today/plan.json");
    for field in ["id", "created_at"] {
        today[field] = released[field].clone();
    }
    assert_eq!(today, released);

    // Nothing about the arm has changed since the baseline was stored.
    project.run("run --arm old --out only-old").expect_code(0);
    let comparison = project.run("compare baseline.json only-old --format json").expect_code(0);
    assert_eq!(comparison.json()["verdict"], "pass");
    comparison.expect_stdout("dollars went unchecked, because old (baseline) has");
}

#[test]
fn a_stored_recording_replays() {
    let project = Project::with_docker();
    copy_fixtures(&project);

    project.run("run --arm old --mode replay --recording recording --out replay").expect_code(0);

    let metrics = ["scenario", "success", "tool_call_count"];
    assert_eq!(project.read_columns("replay", &metrics), json!([["answer", true, 1]]));
    assert_eq!(project.read_columns("recording", &metrics), json!([["answer", true, 1]]));
}

#[test]
fn an_interrupted_run_resumes_after_a_built_in_manifest_has_changed() {
    const FINISHED_RESULT: &str = "interrupted/trials/oracle/answer/1/result.json";

    let project = Project::with_docker();
    copy_fixtures(&project);
    let finished_result = project.read(FINISHED_RESULT);

    // Editing the stored manifest makes it differ from the built-in one, as a new release would.
    let mut plan = project.read_json("interrupted/plan.json");
    plan["arms"][1]["manifest"]["command"] = json!(["echo", "the stored manifest"]);
    project.write_json("interrupted/plan.json", &plan);

    project
        .run("run --arm oracle nop --trials 2 --out interrupted")
        .expect_code(0)
        .expect_stderr("7 of 8 trials are left");

    assert_eq!(project.read(FINISHED_RESULT), finished_result);
    assert_eq!(project.find_files("interrupted", "result.json").len(), 8);
    assert_eq!(project.find_files_containing("interrupted/trials/nop", "stored manifest").len(), 8);
}
