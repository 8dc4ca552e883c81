#![cfg(test)]

use canarygrid_harnesses::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn load(yaml: &str) -> Result<Manifest, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("agent.yaml");
    std::fs::write(&path, yaml).unwrap();
    Manifest::load(&path).map_err(|error| error.to_string())
}

#[test]
fn every_builtin_loads_under_its_own_name() {
    for name in builtin_names() {
        assert_eq!(builtin(name).unwrap().unwrap().name, name);
    }
}

#[test]
fn a_name_and_a_command_are_enough() {
    let manifest = load("name: my-agent\ncommand: [my-agent, --task, \"{prompt}\"]").unwrap();
    assert!(manifest.uses(Placeholder::Prompt) && !manifest.uses(Placeholder::Model));
}

#[test]
fn a_broken_manifest_names_the_file_and_the_cure() {
    for (yaml, expected) in [
        ("name: a\ncommand: [a]\ncomand: 1", "unknown field `comand`"),
        ("name: a\ncommand: []", "`command` is empty"),
        ("name: a\ncommand: a --task", "line 2"),
        ("name: ../a\ncommand: [a]", "letters, digits"),
        ("name: a\ncommand: [a, '--task={promt}']", "{promt} is not a placeholder"),
        ("name: a\ncommand: [a]\nlogs: [/etc]", "relative path"),
    ] {
        let message = load(yaml).unwrap_err();
        assert!(message.contains("agent.yaml") && message.contains(expected), "{message}");
    }
}

#[test]
fn shell_braces_stay_and_a_missing_value_drops_the_template() {
    let values = [("home", Some("/h")), ("test_command", None)];
    assert_eq!(fill("${home} {print} {{home}}", &values).unwrap(), "${home} {print} {/h}");
    assert_eq!(fill("--test={test_command}", &values), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_is_never_read_as_a_template(prompt in r"(\{model\}|\{prompt\}|\$|.)*") {
        let values = [("prompt", Some(prompt.as_str())), ("model", Some("m"))];
        prop_assert_eq!(fill("{prompt}{model}", &values).unwrap(), format!("{prompt}m"));
    }
}
