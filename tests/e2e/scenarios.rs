use serde_json::json;

use crate::project::Project;

#[test]
fn every_canonical_check_accepts_its_solution_and_rejects_its_mistakes() {
    let project = Project::new();
    assert_eq!(
        project.run("scenarios list --format json").json()["scenarios"].as_array().unwrap().len(),
        8
    );
    assert_eq!(project.run("scenarios check").exits(0).stdout.matches(" ok ").count(), 8);
}

#[test]
fn a_new_scenario_is_sound_and_is_never_overwritten() {
    let project = Project::new();
    project.run("scenarios new mine").exits(0);
    project.run("scenarios check mine").exits(0).prints("the solution passes");
    project.run("scenarios new mine").exits(2).says("not empty");
}

#[test]
fn a_broken_scenario_is_reported() {
    let project = Project::new();
    let solution = json!([{"write": {"path": "answer.txt", "content": "ok\n"}}]);
    for (fields, finding) in [
        (json!({"solution": [{"say": "Done."}]}), "the solution fails"),
        (json!({"solution": solution, "success": "true"}), "doing nothing passes"),
        (
            json!({"solution": solution, "mistakes": {"extra": [{"shell": "echo no >> answer.txt"}]}}),
            "the mistake extra passes",
        ),
    ] {
        project.scenario(&fields);
        project.run("scenarios check task").exits(1).prints(finding);
    }
}
