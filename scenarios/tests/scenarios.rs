#![cfg(test)]

use std::fs;
use std::process::Command;

use canarygrid_scenarios::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(yaml: &str) -> Result<Definition, String> {
    let mut files = Tree::default();
    files.insert("scenario.yaml", Entry::text(yaml));
    Scenario::from_files("task", files)
        .map(|scenario| scenario.definition)
        .map_err(|error| error.to_string())
}

#[test]
fn the_canonical_eight_load() {
    assert_eq!(canonical_names().count(), 8);
    for name in canonical_names() {
        let scenario = builtin(name).unwrap().unwrap();
        assert!(scenario.hidden_tests().next().is_some(), "{name}");
        assert!(scenario.definition.mistakes.len() >= 3, "{name}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let definition =
        parse("\u{feff}prompt: |\r\n  Do it.\r\n  Now.\r\nsuccess: test -f a\r\n").unwrap();
    assert_eq!(
        (definition.prompt.as_str(), definition.success.as_str()),
        ("Do it.\nNow.\n", "test -f a")
    );
}

#[test]
fn a_broken_definition_names_the_file_the_place_and_the_cure() {
    for (yaml, expected) in [
        ("prompt: x\nsucess: y\n", &["task/scenario.yaml", "line 2", "sucess", "success"][..]),
        ("prompt: x\n", &["task/scenario.yaml", "missing field `success`"]),
        ("prompt: x\nsuccess: y\ntimeout: 10\n", &["line 3", "duration"]),
        ("prompt: x\nsuccess: ' '\n", &["`success` is empty"]),
        (
            "prompt: x\nsuccess: y\nsolution: [read: ../a]\n",
            &["`solution`, step 1", "relative path"],
        ),
        ("prompt: x\nsuccess: y\nformat: 2\n", &["upgrade canarygrid"]),
    ] {
        let message = parse(yaml).unwrap_err();
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn git_history_stays_out_of_a_workspace() {
    let folder = tempfile::tempdir().unwrap();
    scaffold(folder.path()).unwrap();
    fs::create_dir(folder.path().join("workspace/.git")).unwrap();
    fs::write(folder.path().join("workspace/.git/HEAD"), "the fix").unwrap();
    let scenario = Scenario::load(folder.path()).unwrap();
    assert_eq!(
        scenario.workspace().map(|(path, _)| path.to_str().unwrap()).collect::<Vec<_>>(),
        ["greeting.py"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_packed_tree_unpacks_whole(
        files in prop::collection::btree_map("[a-zé ]{1,60}(/[a-z]{1,60}){0,3}", any::<(Vec<u8>, bool)>(), 0..6),
    ) {
        let mut tree = Tree::default();
        tree.insert("LINK", Entry::Symlink("../elsewhere".into()));
        for (path, (bytes, executable)) in files {
            tree.insert(path, Entry::File { bytes, executable });
        }
        prop_assert_eq!(Tree::unpack(&tree.pack().unwrap()).unwrap(), tree);
    }

    #[test]
    fn the_shell_script_treats_all_text_as_text(texts in prop::array::uniform4("[ -~é\n]{0,30}")) {
        let [before, old, new, after] = texts;
        let old = format!("«{old}»");
        let steps = [
            Step::Write { path: "a b/it's".into(), content: format!("{before}{old}{after}") },
            Step::Edit { path: "a b/it's".into(), old, new: new.clone() },
            Step::Say(new.clone()),
        ];
        let folder = tempfile::tempdir().unwrap();
        let script = shell_script(&steps).replace("/tmp/edited", "edited");
        let output = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
        prop_assert_eq!(String::from_utf8(output.stdout).unwrap(), new.clone());
        prop_assert_eq!(fs::read_to_string(folder.path().join("a b/it's")).unwrap(), format!("{before}{new}{after}"));
    }
}
