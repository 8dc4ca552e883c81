//! This module works out from a tool call's arguments which files it changed, and how.

use serde_json::Value;

use crate::atif::ToolCall;
use crate::family::Family;

/// This is one change that a tool call made to one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileEdit<'a> {
    /// The path is as the call wrote it, so it may be relative or absolute.
    pub path: &'a str,
    /// This says how the file was changed.
    pub kind: EditKind<'a>,
}

/// This says how a call changed a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EditKind<'a> {
    /// The call wrote all of the file's content.
    Whole,
    /// The call replaced the text `old` with `new`.
    Replace { old: &'a str, new: &'a str },
    /// The call changed part of the file in some other way.
    Partial,
}

impl ToolCall {
    /// Returns the changes that this call made.
    ///
    /// The list is empty for an edit that failed, and for one whose arguments do not name the file,
    /// such as `sed -i`.
    pub fn edits(&self) -> Vec<FileEdit<'_>> {
        if self.extra.family != Family::Edit || self.extra.failed == Some(true) {
            return Vec::new();
        }
        if let Some(path) = self.path() {
            return vec![FileEdit { path, kind: self.edit_kind() }];
        }

        // One of Codex's formats lists the files of a patch, and the other has the patch itself.
        let mut edits = Vec::new();
        if let Some(Value::Array(changes)) = self.arguments.get("changes") {
            edits.extend(changes.iter().filter_map(parse_listed_change));
        }
        if let Some(patch) = self.find_text_argument(&["input", "patch"]).or(self.command()) {
            edits.extend(patch.lines().filter_map(parse_patch_header));
        }
        edits
    }

    fn edit_kind(&self) -> EditKind<'_> {
        let old = self.find_text_argument(&["old_string", "old_str", "oldString"]);
        let new = self.find_text_argument(&["new_string", "new_str", "newString"]);
        if let (Some(old), Some(new)) = (old, new) {
            return EditKind::Replace { old, new };
        }

        let content = self.find_text_argument(&["content", "contents", "file_text", "fileText"]);
        if content.is_some() || self.extra.whole_file { EditKind::Whole } else { EditKind::Partial }
    }
}

/// Parses an entry such as `{"kind": "add", "path": "a.py"}`.
fn parse_listed_change(change: &Value) -> Option<FileEdit<'_>> {
    let kind = parse_patch_verb(change["kind"].as_str()?)?;
    Some(FileEdit { path: change["path"].as_str()?, kind })
}

/// Parses a line such as `*** Update File: a.py`.
fn parse_patch_header(line: &str) -> Option<FileEdit<'_>> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(" File: ")?;
    Some(FileEdit { path, kind: parse_patch_verb(verb)? })
}

fn parse_patch_verb(verb: &str) -> Option<EditKind<'static>> {
    match verb {
        "add" | "Add" => Some(EditKind::Whole),
        "update" | "Update" => Some(EditKind::Partial),
        _ => None,
    }
}
