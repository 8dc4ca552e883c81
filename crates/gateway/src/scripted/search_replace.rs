//! Two replies: the first names the files to add to the chat, the second edits them.
//!
//! The harness takes no search or shell request from the model. It runs the visible check itself
//! after an edit.

use canarygrid_scenarios::{Scenario, Step};
use canarygrid_wire::{Message, Reply, Request, Role};

use super::files::{Change, Files};
use super::{Played, Script};

const ASK_FOR_FILES: &str = "I need to see these files:";
const SEARCH: &str = "<<<<<<< SEARCH";

pub(super) fn play(steps: &[Step], script: &Script, request: &Request) -> Played {
    let text_from =
        |role| request.messages_from(role).map(Message::text).collect::<Vec<_>>().join("\n");
    let (instructions, shown, said) =
        (text_from(Role::System), text_from(Role::User), text_from(Role::Assistant));

    let farewell = steps.iter().rev().find_map(|step| match step {
        Step::Say(text) => Some(text.trim()),
        _ => None,
    });
    let farewell = farewell.unwrap_or("Done.");
    let edits = edits(steps, &script.scenario, instructions.contains(SEARCH));
    let missing: Vec<&str> = wanted_files(steps, farewell, &script.scenario)
        .filter(|path| !is_shown(path, &shown))
        .collect();

    let reply = if !missing.is_empty() && !said.contains(ASK_FOR_FILES) {
        format!("{ASK_FOR_FILES}\n\n{}", missing.join("\n"))
    } else if edits.is_empty() || said.contains(edits.trim()) {
        farewell.to_owned()
    } else {
        format!("{edits}{farewell}")
    };
    let unplayable = |step: &Step| match step {
        Step::Search(_) | Step::Delegate(_) => true,
        Step::Shell(command) => edits.is_empty() || !script.is_visible_check(command),
        Step::Read(_) | Step::Edit { .. } | Step::Write { .. } | Step::Say(_) => false,
    };
    let skipped = (0..steps.len()).filter(|&at| unplayable(&steps[at])).collect();
    Played { reply: Reply::saying(reply), skipped, next_step: 0 }
}

/// Includes what the farewell mentions: a reply that names a file not yet in the chat loses its edits.
fn wanted_files<'a>(
    steps: &'a [Step],
    farewell: &'a str,
    scenario: &'a Scenario,
) -> impl Iterator<Item = &'a str> {
    let words: Vec<&str> = farewell
        .split_whitespace()
        .map(|word| word.trim_matches(|mark| ",.!;:?\"'`*".contains(mark)))
        .collect();
    scenario.workspace().filter_map(|(path, _)| path.to_str()).filter(move |path| {
        let name = path.rsplit('/').next().unwrap_or(path);
        steps.iter().any(|step| step.path() == Some(path))
            || words.contains(path)
            || words.contains(&name)
    })
}

/// A file in the chat appears as its path, then its content in a fence.
fn is_shown(path: &str, shown: &str) -> bool {
    ["```", "<source>"].iter().any(|fence| shown.contains(&format!("\n{path}\n{fence}")))
}

/// Search-and-replace blocks, or whole files for a model that the harness does not trust with those.
fn edits(steps: &[Step], scenario: &Scenario, as_blocks: bool) -> String {
    let mut files = Files::of(scenario);
    let block = |Change { path, old, new }| {
        listing(path, &format!("{SEARCH}\n{}=======\n{}>>>>>>> REPLACE", ended(&old), ended(&new)))
    };
    let blocks: String = steps.iter().filter_map(|step| files.apply(step)).map(block).collect();
    if as_blocks {
        blocks
    } else {
        files.changed.iter().map(|(path, content)| listing(path, content)).collect()
    }
}

fn listing(path: &str, content: &str) -> String {
    format!("{path}\n```\n{}```\n\n", ended(content))
}

fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}
