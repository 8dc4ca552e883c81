//! Which files a tool call changed, and how.

use crate::{Family, ToolCall};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileEdit<'a> {
    pub path: &'a str,
    pub kind: EditKind<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EditKind<'a> {
    /// Gives all of the file's content.
    Whole,
    Replace {
        old: &'a str,
        new: &'a str,
    },
    /// Changes part of the file in some other way.
    Partial,
}

impl ToolCall {
    /// Empty for an edit that failed, and for one whose file the arguments do not name (`sed -i`).
    pub fn edits(&self) -> Vec<FileEdit<'_>> {
        if self.extra.family != Family::Edit || self.extra.failed == Some(true) {
            return Vec::new();
        }
        if let Some(path) = self.path() {
            return vec![FileEdit { path, kind: self.edit_kind() }];
        }
        // Codex lists the files of a patch in its output, and gives the patch itself elsewhere.
        let changes = self.arguments.get("changes").and_then(|changes| changes.as_array());
        let listed = changes
            .into_iter()
            .flatten()
            .filter_map(|change| patched(change["kind"].as_str()?, change["path"].as_str()?));
        let patch = self.argument(&["input", "patch"]).or(self.command()).unwrap_or_default();
        let headed = patch.lines().filter_map(|line| {
            let (verb, path) = line.strip_prefix("*** ")?.split_once(" File: ")?;
            patched(verb, path)
        });
        listed.chain(headed).collect()
    }

    fn edit_kind(&self) -> EditKind<'_> {
        let old = self.argument(&["old_string", "old_str", "oldString"]);
        let new = self.argument(&["new_string", "new_str", "newString"]);
        let content = self.argument(&["content", "contents", "file_text", "fileText"]);
        match old.zip(new) {
            Some((old, new)) => EditKind::Replace { old, new },
            None if content.is_some() || self.extra.whole_file => EditKind::Whole,
            None => EditKind::Partial,
        }
    }
}

fn patched<'a>(verb: &str, path: &'a str) -> Option<FileEdit<'a>> {
    let kind = match verb {
        "add" | "Add" => EditKind::Whole,
        "update" | "Update" => EditKind::Partial,
        _ => return None,
    };
    Some(FileEdit { path, kind })
}
