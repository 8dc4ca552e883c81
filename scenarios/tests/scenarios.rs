//! These tests check how scenarios are loaded and packed, and how their steps run in a shell.
#![cfg(test)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use canarygrid_scenarios::{
    Definition, Scenario, Step, Tree, TreeEntry, builtin, canonical_names, scaffold, shell_script,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// This pattern generates printable text that includes quotes and line breaks.
const AWKWARD_TEXT: &str = "[ -~é\n]{0,30}";
/// This pattern generates paths that can be too long for a plain tar header.
const LONG_PATH: &str = "[a-zé ]{1,60}(/[a-z]{1,60}){0,3}";

/// Parses `yaml` as the definition of a scenario named `task`, and returns any error as its
/// message.
fn parse_definition(yaml: &str) -> Result<Definition, String> {
    match Scenario::of("task", yaml, &[]) {
        Ok(scenario) => Ok(scenario.definition),
        Err(error) => Err(error.to_string()),
    }
}

#[test]
fn the_eight_canonical_scenarios_load_with_tests_and_mistakes() {
    assert_eq!(canonical_names().count(), 8);
    for name in canonical_names() {
        let scenario = builtin(name).unwrap().unwrap();
        assert!(scenario.hidden_tests().next().is_some(), "{name}");
        assert!(scenario.definition.mistakes.len() >= 3, "{name}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let yaml = "\u{feff}prompt: |\r\n  Do it.\r\n  Now.\r\nsuccess: test -f a\r\n";
    let definition = parse_definition(yaml).unwrap();
    assert_eq!(definition.prompt, "Do it.\nNow.\n");
    assert_eq!(definition.success, "test -f a");
}

#[test]
fn the_error_for_a_broken_definition_says_where_it_is_and_what_to_do() {
    for (yaml, expected_parts) in [
        ("prompt: x\nsucess: y\n", vec!["task/scenario.yaml", "line 2", "sucess", "success"]),
        ("prompt: x\n", vec!["task/scenario.yaml", "missing field `success`"]),
        ("prompt: x\nsuccess: y\ntimeout: 10\n", vec!["line 3", "duration"]),
        ("prompt: x\nsuccess: ! [ -f a ]\n", vec!["line 2", "as a tag"]),
        ("prompt: x\nsuccess: ' '\n", vec!["`success` is empty"]),
        (
            "prompt: x\nsuccess: y\nsolution: [read: ../a]\n",
            vec!["`solution`, step 1", "relative path"],
        ),
        ("prompt: x\nsuccess: y\nformat: 2\n", vec!["upgrade canarygrid"]),
    ] {
        let message = parse_definition(yaml).unwrap_err();
        for part in expected_parts {
            assert!(message.contains(part), "{message}");
        }
    }
}

#[test]
fn the_error_for_a_broken_script_says_where_it_is_and_what_to_do() {
    for (yaml, expected) in [
        ("solution: [cal: {tool: a}]", "line 3"),
        ("solution: [call: {tool: a, input: b, arguments: {c: d}}]", "step 1: a call has both"),
        ("solution: [call: {tool: a, capture: {id: b}}]", "write {id} in an argument"),
        ("solution: [call: {tool: a, input: '{id}', capture: {id: (}}]", "unclosed group"),
        ("solution: [together: [together: [read: a]]]", "move its `together` before it"),
        ("solution: [together: [read: a, read: /a]]", "step 1: `together`, step 2"),
        ("turns: [prompt: a, prompt: '']", "`turns`, entry 2: `prompt` is empty"),
        ("turns: [{prompt: a, idle: 31d}]", "over 30 days"),
        ("turns: [{prompt: a, solution: [say: b]}]", "add one for the first turn"),
        ("stage: {faults: [spared, delay: 2h]}", "`stage.faults`, fault 2"),
        ("stage: {faults: [error: {status: 4000, type: a}]}", "no HTTP status"),
        ("stage: {subagents: [solution: [think: '']]}", "entry 1: `solution`, step 1"),
        ("stage: {gateway: {refused_fields: [tools]}}", "start it with `/`"),
        ("stage: {gateway: {refused_headers: {'a:': b}}}", "only letters"),
    ] {
        let message = parse_definition(&format!("prompt: x\nsuccess: y\n{yaml}\n")).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn only_what_the_first_release_cannot_read_needs_a_feature() {
    for (yaml, steps, turns) in [
        ("solution: [read: a, say: b]", false, false),
        ("stage: {faults: [hang, error: {status: 429}], reported_tokens: [1]}", false, false),
        ("solution: [think: a]", true, false),
        ("solution: [together: [read: a]]", true, false),
        ("stage: {faults: [error: {status: 429, message: a}]}", true, false),
        ("stage: {summary: a}", true, false),
        ("stage: {subagents: [{}]}", true, false),
        ("stage: {gateway: {}}", true, false),
        ("turns: [prompt: a]", false, true),
        ("solution: []\nturns: [{prompt: a, solution: [think: b]}]", true, true),
    ] {
        let definition = parse_definition(&format!("prompt: x\nsuccess: y\n{yaml}\n")).unwrap();
        assert_eq!((definition.uses_extended_steps(), definition.uses_turns()), (steps, turns));
    }
}

#[test]
fn a_shell_plays_every_turn_and_the_work_of_subagents() {
    let definition = parse_definition(
        "prompt: x\nsuccess: y\n\
         solution: [think: a, together: [shell: b, call: {tool: c}], delegate: d]\n\
         turns: [{prompt: z, solution: [shell: f]}]\n\
         mistakes: {wrong: [shell: g]}\n\
         stage: {subagents: [solution: [shell: e, say: e]]}\n",
    )
    .unwrap();

    let [b, e, f, g] = ["b", "e", "f", "g"].map(|command| Step::Shell(command.into()));
    let d = Step::Delegate("d".into());
    assert_eq!(definition.solution, Some(vec![b.clone(), d.clone()]));
    assert_eq!(definition.steps(Some("wrong")), Some(vec![b, d, e, f, g]));
}

#[test]
fn git_history_is_left_out_of_a_workspace() {
    let folder = tempfile::tempdir().unwrap();
    scaffold(folder.path()).unwrap();
    fs::create_dir(folder.path().join("workspace/.git")).unwrap();
    fs::write(folder.path().join("workspace/.git/HEAD"), "the fix").unwrap();

    let scenario = Scenario::load(folder.path()).unwrap();
    let paths: Vec<&Path> = scenario.workspace().map(|(path, _entry)| path).collect();
    assert_eq!(paths, [Path::new("greeting.py")]);
}

/// Writes the scenario `suite/task`, with shared files beside it and a secret above it.
fn write_suite() -> tempfile::TempDir {
    let project = tempfile::tempdir().unwrap();
    scaffold(&project.path().join("suite/task")).unwrap();
    fs::create_dir(project.path().join("suite/shared")).unwrap();
    for file in ["suite/shared/lib.sh", "suite/.env", "secret"] {
        fs::write(project.path().join(file), file).unwrap();
    }
    project
}

#[test]
fn a_link_is_followed_only_if_it_would_dangle_in_the_sandbox() {
    let project = write_suite();
    let task = project.path().join("suite/task");
    let kept = [
        ("workspace/alias.py", "greeting.py"),
        ("workspace/python", "/usr/bin/python3"),
        ("tests/work.py", "../workspace/greeting.py"),
    ];
    let followed = [("tests/lib.sh", "../../shared/lib.sh"), ("workspace/all", "../../shared")];
    for (link, target) in kept.iter().chain(&followed) {
        symlink(target, task.join(link)).unwrap();
    }

    let files = Scenario::load(&task).unwrap().files;

    for copy in ["tests/lib.sh", "workspace/all/lib.sh"] {
        assert_eq!(files.file(copy).unwrap(), b"suite/shared/lib.sh");
    }
    let links = files.below("").filter(|(_, entry)| matches!(entry, TreeEntry::Symlink(_)));
    assert_eq!(links.count(), kept.len());
}

#[test]
fn a_link_that_cannot_be_followed_is_refused_by_name() {
    for (target, reason) in [
        ("../../gone", "does not exist"),
        ("..", "leads back"),
        ("../tests/check.sh", "hidden test"),
        ("../../../secret", "only to visible files"),
        ("../../.env", "only to visible files"),
    ] {
        let project = write_suite();
        let task = project.path().join("suite/task");
        symlink(target, task.join("workspace/link")).unwrap();

        let message = Scenario::load(&task).unwrap_err().to_string();

        assert!(message.contains("workspace/link") && message.contains(reason), "{message}");
    }
}

#[test]
fn an_overlay_follows_links_out_of_it_and_between_its_home_and_its_workspace() {
    let project = write_suite();
    let overlay = project.path().join("overlay");
    fs::create_dir_all(overlay.join("home")).unwrap();
    symlink(project.path().join("secret"), overlay.join("RULES.md")).unwrap();
    symlink("../RULES.md", overlay.join("home/RULES.md")).unwrap();

    let files = Tree::read_overlay(&overlay).unwrap();

    assert_eq!(files.file("RULES.md").unwrap(), b"secret");
    assert_eq!(files.file("home/RULES.md").unwrap(), b"secret");
}

#[test]
fn a_definition_under_a_similar_name_gives_the_same_files() {
    let folder = tempfile::tempdir().unwrap();
    scaffold(folder.path()).unwrap();
    let expected = Scenario::load(folder.path()).unwrap().files;

    for (old, new) in [("scenario.yaml", "scenario.yml"), ("scenario.yml", "Scenario.YAML")] {
        fs::rename(folder.path().join(old), folder.path().join(new)).unwrap();
        assert_eq!(Scenario::load(folder.path()).unwrap().files, expected, "{new}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_packed_tree_unpacks_unchanged(
        files in prop::collection::btree_map(LONG_PATH, any::<(Vec<u8>, bool)>(), 0..6),
    ) {
        let mut tree = Tree::default();
        tree.insert("LINK", TreeEntry::Symlink("../elsewhere".into()));
        for (path, (bytes, executable)) in files {
            tree.insert(path, TreeEntry::File { bytes, executable });
        }

        let packed = tree.pack().unwrap();
        prop_assert_eq!(Tree::unpack(&packed).unwrap(), tree);
    }

    #[test]
    fn the_shell_script_interprets_none_of_a_steps_text(texts in prop::array::uniform4(AWKWARD_TEXT)) {
        let [before, old, new, after] = texts;
        // No generated text holds these quotation marks, so `old` occurs only once in the file.
        let old = format!("«{old}»");
        let path = "a b/it's";
        let steps = [
            Step::Write { path: path.into(), content: format!("{before}{old}{after}") },
            Step::Edit { path: path.into(), old, new: new.clone() },
            Step::Say(new.clone()),
        ];

        // The script's temporary file is moved into the test's own folder.
        let script = shell_script(&steps).replace("/tmp/edited", "edited");
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();

        let content = fs::read_to_string(folder.path().join(path)).unwrap();
        prop_assert_eq!(content, format!("{before}{new}{after}"));
        prop_assert_eq!(String::from_utf8(output.stdout).unwrap(), new);
    }
}
