//! What a tool call does, in terms that hold across harnesses.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ToolCall, shell_family};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Read,
    Search,
    Edit,
    Shell,
    #[default]
    Other,
}

impl Family {
    pub const ALL: [Self; 5] = [Self::Read, Self::Search, Self::Edit, Self::Shell, Self::Other];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Search => "search",
            Self::Edit => "edit",
            Self::Shell => "shell",
            Self::Other => "other",
        }
    }

    /// Other tools only confirm what they did, in words that change between versions.
    pub fn reports_on_the_world(self) -> bool {
        matches!(self, Self::Read | Self::Search | Self::Shell)
    }
}

/// A harness's native tool names, by family.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolFamilies(BTreeMap<Family, Vec<String>>);

impl ToolFamilies {
    /// A shell call counts as what its command does, or shell-only agents could not be compared.
    /// An unlisted tool that takes a command is taken for a shell.
    pub(crate) fn classify(&self, call: &ToolCall) -> Family {
        let listed = self.0.iter().find(|(_, names)| names.contains(&call.function_name));
        match (listed.map(|(family, _)| *family), call.command()) {
            (Some(Family::Shell) | None, Some(command)) => shell_family(command),
            (listed, _) => listed.unwrap_or_default(),
        }
    }
}

/// Classifies a call that no manifest describes, by the names that harnesses commonly use.
pub(crate) fn common_family(call: &ToolCall) -> Family {
    match call.function_name.to_lowercase().replace('_', "").as_str() {
        "strreplaceeditor" | "strreplacebasededittool" | "fileeditor" => {
            if call.command() == Some("view") { Family::Read } else { Family::Edit }
        }
        "read" | "readfile" | "readmanyfiles" | "notebookread" | "view" | "viewimage" => {
            Family::Read
        }
        "grep" | "glob" | "ls" | "listdir" | "listdirectory" | "grepfiles" | "semsearch"
        | "codebasesearch" | "searchfilecontent" => Family::Search,
        "edit" | "multiedit" | "notebookedit" | "editfile" | "write" | "writefile" | "replace"
        | "strreplace" | "delete" | "applypatch" | "filechange" => Family::Edit,
        // A slash command is a prompt, not a command line.
        "slashcommand" | "skill" => Family::Other,
        _ => call.command().map_or(Family::Other, shell_family),
    }
}
