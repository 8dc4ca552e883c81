//! This module reads and extends the file of accepted changes, which lies beside the settings.
//!
//! A team commits the file and may edit it. So entries are added as text at its end, and its comments
//! and its order stay as they are.

use std::fmt::Display;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use canarygrid_analysis::AcceptedUpgrade;
use canarygrid_scenarios::{parse_yaml, read_yaml};
use serde::Deserialize;

use super::error::SettingsError;

pub(super) const ACCEPTED_FILE: &str = "canarygrid-accepted.yaml";
const FORMAT: u32 = 1;

const HEADER: &str = "\
# `canarygrid accept` adds to this file. Each entry lets the changes that it lists pass, in one upgrade.
# An entry can be deleted once its upgrade has been taken.
format: 1
accepted:
";

/// A formatter may have indented the list in any of these ways.
const LIST_INDENTS: [&str; 3] = ["  ", "", "    "];

#[derive(Deserialize)]
struct FormatHeader {
    format: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AcceptedFile {
    #[serde(rename = "format")]
    _format: u32,
    accepted: Option<Vec<AcceptedUpgrade>>,
}

/// Returns the entries of the file at `path`. There are none if it does not exist.
pub(super) fn read_accepted(path: &Path) -> Result<Vec<AcceptedUpgrade>, SettingsError> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    match read_yaml::<Option<FormatHeader>>(path)? {
        None => Ok(Vec::new()),
        Some(FormatHeader { format: FORMAT }) => {
            Ok(read_yaml::<AcceptedFile>(path)?.accepted.unwrap_or_default())
        }
        Some(FormatHeader { format }) => Err(SettingsError::Invalid {
            path: path.to_owned(),
            problem: format!(
                "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
            ),
        }),
    }
}

/// Adds `entries` to the file at `path`, which need not exist yet.
pub(crate) fn add_accepted(path: &Path, entries: &[AcceptedUpgrade]) -> Result<(), SettingsError> {
    let invalid = |problem: &dyn Display| SettingsError::Invalid {
        path: path.to_owned(),
        problem: problem.to_string(),
    };
    let write_error = |source| SettingsError::Write { path: path.to_owned(), source };
    let earlier = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        result => result.map_err(write_error)?,
    };
    let expected = [read_accepted(path)?.as_slice(), entries].concat();
    let added = serde_saphyr::to_string(&entries).map_err(|error| invalid(&error))?;

    let holds_all = |text: &String| {
        let file = parse_yaml::<AcceptedFile>(path, text.as_bytes());
        file.is_ok_and(|file| file.accepted.as_ref() == Some(&expected))
    };
    let Some(text) = list_ways_to_append(&earlier, &added).find(holds_all) else {
        let problem = "nothing can be added at its end; make `accepted` its last field, as a list with dashes";
        return Err(invalid(&problem));
    };
    fs::write(path, text).map_err(write_error)
}

/// Lists the texts that could be `earlier` with the entries in `added`. The caller checks which one is.
fn list_ways_to_append(earlier: &str, added: &str) -> impl Iterator<Item = String> {
    let line_end = if earlier.contains("\r\n") { "\r\n" } else { "\n" };
    let separator = if earlier.is_empty() || earlier.ends_with('\n') { "" } else { "\n" };
    ["", "accepted:\n", HEADER].into_iter().flat_map(move |header| {
        LIST_INDENTS.into_iter().map(move |indent| {
            let lines: String = added.lines().map(|line| format!("{indent}{line}\n")).collect();
            earlier.to_owned() + &format!("{separator}{header}{lines}").replace('\n', line_end)
        })
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::test_support::{Project, assert_bad_input};

    const ENTRY: &str = "- {upgrade: {baseline: a, candidate: b}, changes: []}";

    fn build_entry(reason: &str) -> AcceptedUpgrade {
        let change = json!({"change": "metric.tokens_in", "value": "1.10", "up_to": {"a: b": 2.5}});
        let upgrade = json!({"baseline": "a@1", "candidate": "a@2"});
        serde_json::from_value(json!({"upgrade": upgrade, "reason": reason, "changes": [change]}))
            .unwrap()
    }

    #[test]
    fn an_entry_is_added_after_whatever_the_team_has_made_of_the_file() {
        for (earlier, earlier_entries) in [
            (String::new(), 0),
            ("# All were taken.".to_owned(), 0),
            ("format: 1\n".to_owned(), 0),
            (HEADER.to_owned(), 0),
            (format!("\u{feff}format: 1 # ours\r\naccepted:\r\n{ENTRY}"), 1),
            (format!("{HEADER}    {ENTRY}\n# A note.\n"), 1),
        ] {
            let project = Project::new();
            let path = project.write(ACCEPTED_FILE, &earlier);
            let entry = build_entry("it's \"fine\": # really\n\n- yes");

            add_accepted(&path, std::slice::from_ref(&entry)).unwrap();

            assert!(fs::read_to_string(&path).unwrap().starts_with(&earlier));
            assert_eq!(read_accepted(&path).unwrap()[earlier_entries..], [entry]);
        }
    }

    #[test]
    fn a_file_that_cannot_be_extended_or_read_is_named_and_left_alone() {
        let project = Project::new();
        let flow = "{format: 1, accepted: []}";
        let path = project.write(ACCEPTED_FILE, flow);
        assert_bad_input(add_accepted(&path, &[build_entry("")]), "its last field");
        assert_eq!(fs::read_to_string(&path).unwrap(), flow);

        for (text, expected) in [
            ("{format: 2, more: 1}", "upgrade canarygrid"),
            ("{format: 1, acepted: []}", "acepted"),
        ] {
            assert_bad_input(read_accepted(&project.write(ACCEPTED_FILE, text)), expected);
        }
    }
}
