//! This module describes how Claude Code lays out its session files.
//!
//! ```text
//! .claude/projects/-home-me-repo/
//!     <session>.jsonl
//!     <session>/subagents/agent-<id>.jsonl
//!     agent-<id>.jsonl                        (a subagent, in early releases)
//! ```

use std::path::Path;

use crate::logs::definition::{FileLayout, SubagentSearch};

pub(super) const LAYOUT: FileLayout = FileLayout {
    hidden_name_prefixes: &[".claude"],
    is_generated_name,
    list_subagent_searches,
    ..FileLayout::NONE
};

fn is_generated_name(name: &str) -> bool {
    // A project's folder is named after its path: `-home-me-repo`, or `C--repo` on Windows.
    let is_project_folder = name.starts_with('-') || name.get(1..3) == Some("--");
    is_project_folder || name == "projects"
}

fn list_subagent_searches(session_file: &Path, session_ids: &[&str]) -> Vec<SubagentSearch> {
    // The parent of a bare file name is the empty path, which cannot be listed without the dot.
    let project_folder = Path::new(".").join(session_file.parent().unwrap_or(session_file));

    let mut searches = Vec::new();
    for id in session_ids {
        // The id comes from the log, so only its last part is used, to stay inside the folder.
        if let Some(session_folder) = Path::new(id).file_name() {
            let folder = project_folder.join(session_folder).join("subagents");
            searches.push(SubagentSearch { folder, includes_subfolders: true, is_subagent_file });
        }
    }
    searches.push(SubagentSearch {
        folder: project_folder,
        includes_subfolders: false,
        is_subagent_file,
    });
    searches
}

fn is_subagent_file(name: &str) -> bool {
    name.starts_with("agent-") && name.contains(".jsonl")
}
