//! `bisect` and `harnesses`.

use serde_json::json;

use crate::index::publish_tiny;
use crate::project::Project;

#[test]
fn bisect_steps_around_broken_releases_and_prune_removes_the_rest() {
    let mut project = Project::new();
    let name = publish_tiny(&mut project);
    project.run("harnesses versions tiny.yaml").exits(0).prints("1.0\n1.1\n");
    let found = project
        .run("bisect tiny.yaml --good 1.0 --bad latest --when sampling.temperature --format json")
        .exits(0)
        .json();
    assert_eq!(
        (&found["last_good"], &found["first_bad"], &found["exact"]),
        (&json!("1.5"), &json!("1.6"), &json!(true))
    );
    assert_eq!(
        (&found["skipped"][0]["version"], &found["skipped"][1]["version"]),
        (&json!("1.4"), &json!("1.3"))
    );

    // These two differ only in their version stamp.
    project.run("diff tiny.yaml@1.0 tiny.yaml@1.5").exits(0).prints("NO CHANGE");
    project
        .run("bisect tiny.yaml --good 1.0 --bad 1.5 --when tokens_in")
        .exits(2)
        .says("is the same in 1.0 and 1.5");

    project.run("harnesses list").prints("1.0, 1.3, 1.5, 1.6, 1.8");
    project.run(&format!("harnesses prune {name}")).exits(0).prints(&format!("removed {name}@1.5"));
    assert!(!project.run("harnesses list").stdout.contains(&name));
}

#[test]
#[ignore = "installs several versions"]
fn bisect_finds_the_effort_cut_and_the_prompts_growth() {
    let ends = |when: &str| {
        let arguments = format!(
            "bisect claude-code --good 2.1.1 --bad 2.1.92 --when {when} --model claude-opus-4-6 --format json"
        );
        let found = Project::new().run(&arguments).exits(0).json();
        assert!(found["tried"].as_array().unwrap().len() <= 8, "{found}");
        [&found["last_good"], &found["first_bad"]]
            .map(|version| version.as_str().unwrap()[4..].parse::<u32>().unwrap())
    };
    // An index may have gaps, so only the range is known.
    assert!(matches!(ends("sampling.effort"), [59..=70, 60..=71]));
    assert!(matches!(ends("tokens_in"), [..92, ..=92]));
}
