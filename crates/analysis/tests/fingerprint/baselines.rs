//! These tests compare with fingerprints that a baseline has stored, today or in the first release.

use canarygrid_analysis::*;
use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{defer, offer, tool};

fn store(fingerprint: &Fingerprint) -> String {
    write_baseline(&[build_side(&[fingerprint])])
}

fn read(baseline: &str) -> Fingerprint {
    read_baseline(baseline).unwrap().remove(0).fingerprints.into_values().next().unwrap()
}

/// The first release wrote the same file, without the details.
fn store_without_details(fingerprint: &Fingerprint) -> Fingerprint {
    let mut file: Value = store(fingerprint).parse().unwrap();
    file["arms"][0].as_object_mut().unwrap().remove("fingerprint_details").unwrap();
    read(&file.to_string())
}

fn instruct(system: &str) -> Fingerprint {
    take(&converse(|_, request| request["system"] = json!(system)))
}

#[test]
fn a_new_instruction_is_listed_and_a_rewording_is_not_and_neither_blocks() {
    let before = instruct("Work.\nAlways read a file before you edit it.");
    let after = instruct(
        "Work.\n# Style\nmetadata:\n- Read a file before you edit it. Write no tests.\nUse 25 words.",
    );

    assert_eq!(list_new_instructions(&diff(&before, &after)), ["Use 25 words.", "Write no tests."]);
    assert!(list_blocks(&before, &after).is_empty());
}

#[test]
fn a_baseline_holds_no_prompt_and_still_lets_a_new_line_be_quoted() {
    let baseline = store(&instruct("Keep the secret."));
    assert!(!baseline.contains("secret"));

    let changes = diff(&read(&baseline), &instruct("Keep the secret.\nUse 25 words."));
    assert_eq!(list_new_instructions(&changes), ["Use 25 words."]);
}

#[test]
fn a_fingerprint_equals_its_stored_copy_with_or_without_details() {
    let fingerprint = offer(&[tool("Read", "Reads.", &["path"])]);
    for stored in [read(&store(&fingerprint)), store_without_details(&fingerprint)] {
        assert_eq!(diff(&stored, &fingerprint), []);
        assert_eq!(diff(&fingerprint, &stored), []);
    }
}

#[test]
fn a_baseline_without_details_tells_a_lost_tool_from_a_deferred_or_renamed_one() {
    let stored = store_without_details(&offer(&[tool("Grep", "Searches.", &["pattern"])]));

    assert_eq!(list_blocks(&stored, &offer(&[])), ["Grep is no longer offered"]);
    assert!(list_blocks(&stored, &defer("Grep")).is_empty());
    assert!(list_blocks(&stored, &offer(&[tool("Search", "Searches.", &["pattern"])])).is_empty());
}

#[test]
fn a_tool_that_the_first_release_could_not_see_is_not_new() {
    let deferred = defer("Grep");
    let mut stored = json!(store_without_details(&deferred));
    stored.as_object_mut().unwrap().remove("tools").unwrap();

    assert_eq!(diff(&serde_json::from_value(stored).unwrap(), &deferred), []);
}
