//! These tests check the examples of settings, scenarios and manifests in the manual.

use canarygrid_scenarios::Scenario;
use serde_json::{Value, json};

use super::markdown::{ManualPage, read_manual};
use super::reader::MINI_SWE_AGENT_MANIFEST;
use crate::support::atif::assert_valid_atif;
use crate::support::project::Project;
use crate::support::repository;
use crate::support::versions::mini_swe_agent_pins;

/// An example that has one of these fields is part of a scenario.
const SCENARIO_FIELDS: [&str; 4] = ["prompt", "environment", "network", "gates"];

#[test]
fn every_example_of_a_file_is_valid() {
    let project = Project::without_docker();
    project.write("session.jsonl", repository::read_sample_log("claude-session.jsonl"));

    for page in read_manual() {
        for example in page.find_yaml_examples() {
            let fields: Value = serde_saphyr::from_str(example).unwrap();
            if fields.get("command").or(fields.get("extends")).is_some() {
                project.write("manifest.yaml", example);
                canarygrid_harnesses::Manifest::load(&project.path("manifest.yaml")).unwrap();
            } else if fields.get("question").is_some() {
                project.write("probes/example.yaml", example);
                project.write("canarygrid.yaml", "probes: {folder: probes}");
                project.run("probe --list").expect_code(0).expect_stdout("example");
            } else if SCENARIO_FIELDS.iter().any(|name| fields.get(name).is_some()) {
                assert_is_part_of_a_valid_scenario(fields);
            } else {
                project.write("canarygrid.yaml", example);
                project.run("metrics session.jsonl").expect_code(0);
            }
        }
    }
}

#[test]
fn every_example_manifest_loads() {
    for file in std::fs::read_dir(repository::path("docs/examples/harnesses")).unwrap() {
        let path = file.unwrap().path();
        let manifest = canarygrid_harnesses::Manifest::load(&path).unwrap();
        assert_eq!(path.file_stem().unwrap(), manifest.name.as_str());
    }
}

/// This uses the library, because the binary would fetch the repository that an example names.
fn assert_is_part_of_a_valid_scenario(mut fields: Value) {
    fields["prompt"] = json!("Rest.");
    fields["success"] = json!("true");
    Scenario::of("example", &fields.to_string(), &[("tests/test_contract.py", "")]).unwrap();
}

#[test]
fn the_guides_manifest_takes_mini_swe_agent_to_a_full_transcript() {
    let guide = ManualPage::read("docs/manifests.md");
    let example = repository::read(MINI_SWE_AGENT_MANIFEST);
    assert!(guide.find_yaml_examples().contains(&example.as_str()), "the guide has another copy");

    let project = Project::with_docker();
    let mut manifest: Value = serde_saphyr::from_str(&example).unwrap();
    let extra_packages = manifest["install"]["pypi"]["with"].as_array_mut().unwrap();
    extra_packages.extend(mini_swe_agent_pins().into_iter().map(Value::from));
    project.write_json("mini-swe-agent.yaml", &manifest);

    for command in guide.find_commands() {
        project.run(command.arguments).expect_code(0).expect_stdout("1 trial: 1 passed");
    }

    let trial = project.read_trials("first").remove(0);
    assert_eq!(trial["success"], true, "{trial}");
    assert_eq!(trial["retry_count"], 1, "{trial}");
    for family in ["read", "edit", "shell"] {
        assert!(trial[family].as_u64().unwrap() > 0, "{trial}");
    }
    assert_valid_atif(&project.find_files("first", "transcript.json"));
}
