//! This module puts a tool call in its family, by the names in a harness's manifest or else by the
//! names that harnesses commonly use.
//!
//! A call of a shell tool is classified by what its command does. Otherwise an agent that has only
//! a shell could not be compared with one that has a tool for each job.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::atif::ToolCall;
use crate::family::Family;
use crate::shell::shell_family;

/// This lists the names of a harness's tools under their families.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolFamilies(BTreeMap<Family, Vec<String>>);

impl ToolFamilies {
    /// Returns the call's family. A tool that is not listed and takes a command counts as a shell.
    pub(crate) fn classify(&self, call: &ToolCall) -> Family {
        let is_listed =
            |family| self.0.get(&family).is_some_and(|tools| tools.contains(&call.function_name));
        // An editor that is listed twice has a `command` that says which it does.
        if is_listed(Family::Read) && is_listed(Family::Edit) {
            return if matches!(call.command(), Some("view" | "read")) {
                Family::Read
            } else {
                Family::Edit
            };
        }
        match (self.find_listed_family(&call.function_name), call.command()) {
            (Some(Family::Shell) | None, Some(command)) => shell_family(command),
            (Some(family), _) => family,
            (None, None) => Family::Other,
        }
    }

    fn find_listed_family(&self, tool: &String) -> Option<Family> {
        let (family, _) = self.0.iter().find(|(_, tools)| tools.contains(tool))?;
        Some(*family)
    }
}

/// Returns the family of a call that no manifest describes.
pub(crate) fn classify_by_common_name(call: &ToolCall) -> Family {
    let name = call.function_name.to_lowercase().replace('_', "");
    match name.as_str() {
        "strreplaceeditor" | "strreplacebasededittool" | "fileeditor" => {
            if call.command() == Some("view") { Family::Read } else { Family::Edit }
        }
        "read" | "readfile" | "readmanyfiles" | "notebookread" | "view" | "viewimage" => {
            Family::Read
        }
        "grep" | "rg" | "glob" | "ls" | "listdir" | "listdirectory" | "grepfiles" | "semsearch"
        | "codebasesearch" | "searchfilecontent" => Family::Search,
        "edit" | "multiedit" | "notebookedit" | "editfile" | "create" | "write" | "writefile"
        | "replace" | "strreplace" | "delete" | "applypatch" | "filechange" => Family::Edit,
        // A slash command is a prompt, not a command line.
        "slashcommand" | "skill" => Family::Other,
        _ => call.command().map_or(Family::Other, shell_family),
    }
}
