//! These tests check how manifests are loaded, and how their placeholders are filled.
#![cfg(test)]

use canarygrid_harnesses::{Manifest, Placeholder, builtin, builtin_names, fill_template};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Loads `yaml` from a file named `agent.yaml`, and returns any error as its message.
fn load_manifest(yaml: &str) -> Result<Manifest, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("agent.yaml");
    std::fs::write(&path, yaml).unwrap();
    Manifest::load(&path).map_err(|error| error.to_string())
}

#[test]
fn every_built_in_manifest_loads_under_its_own_name() {
    for name in builtin_names() {
        let manifest = builtin(name).unwrap().unwrap();
        assert_eq!(manifest.name, name);
    }
}

#[test]
fn a_name_and_a_command_are_enough() {
    let manifest =
        load_manifest("name: my-agent\ncommand: [my-agent, --task, \"{prompt}\"]").unwrap();
    assert!(manifest.uses(Placeholder::Prompt));
    assert!(!manifest.uses(Placeholder::Model));
}

#[test]
fn the_error_for_a_broken_manifest_names_the_file_and_the_problem() {
    for (yaml, problem) in [
        ("name: a\ncommand: [a]\ncomand: 1", "unknown field `comand`"),
        ("name: a\ncommand: []", "`command` is empty"),
        ("name: a\ncommand: a --task", "line 2"),
        ("name: ../a\ncommand: [a]", "letters, digits"),
        ("name: a\ncommand: [a, '--task={promt}']", "{promt} is not a placeholder"),
        ("name: a\ncommand: [a]\nlogs: [/etc]", "relative path"),
    ] {
        let message = load_manifest(yaml).unwrap_err();
        assert!(message.contains("agent.yaml"), "{message}");
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn shell_variables_and_unknown_names_are_left_as_they_are() {
    let filled = fill_template("${home} {print} {{home}}", &[("home", Some("/h"))]);
    assert_eq!(filled.unwrap(), "${home} {print} {/h}");
}

#[test]
fn a_template_cannot_be_filled_if_its_placeholder_has_no_value() {
    let values = [("home", Some("/h")), ("test_command", None)];
    assert_eq!(fill_template("--test={test_command}", &values), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_value_is_never_read_as_a_template(prompt in r"(\{model\}|\{prompt\}|\$|.)*") {
        let values = [("prompt", Some(prompt.as_str())), ("model", Some("m"))];
        let filled = fill_template("{prompt}{model}", &values).unwrap();
        prop_assert_eq!(filled, format!("{prompt}m"));
    }
}
