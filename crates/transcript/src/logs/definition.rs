//! This module defines what each log format must provide: how it is recognized, how it is read, and
//! how its harness lays out its files. Every module in `formats/` fills in one [`FormatDefinition`].

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::error::ParseLogError;
use super::events::{LineRecovery, LogEvent};
use super::session::Session;
use super::warnings::LogWarnings;

/// This is everything that canarygrid knows about one log format.
#[derive(Debug)]
pub(super) struct FormatDefinition {
    pub(super) name: &'static str,
    pub(super) reader: FormatReader,
    pub(super) layout: FileLayout,
}

/// This says how a format is recognized and read.
#[derive(Debug)]
pub(super) enum FormatReader {
    Text(TextReader),
    Json(JsonReader),
}

/// This reads a format that is not JSON.
#[derive(Debug)]
pub(super) struct TextReader {
    /// Returns true if the whole text of a file is in this format.
    pub(super) recognizes: fn(&str) -> bool,
    pub(super) read: fn(&str) -> Vec<Session>,
}

/// This reads a format that is a sequence of JSON events.
#[derive(Debug)]
pub(super) struct JsonReader {
    /// Returns true if the event shows that its log is in this format. It must return false for an
    /// event that could also be in another format.
    pub(super) recognizes: fn(&LogEvent) -> bool,
    pub(super) read: ReadEvents,
    pub(super) recover_line: Option<LineRecovery>,
}

/// This function builds the sessions of a log from all of its events.
type ReadEvents = fn(&[LogEvent], &mut LogWarnings) -> Result<Vec<Session>, ParseLogError>;

/// This says how a harness names its files and where it puts them. The functions look only at
/// paths, and never at the disk.
#[derive(Debug)]
pub(super) struct FileLayout {
    /// These are the extensions of its logs, apart from the usual ones for JSON.
    pub(super) extensions: &'static [&'static str],
    /// Hidden files and folders are searched for logs only if their names start with one of these.
    pub(super) hidden_name_prefixes: &'static [&'static str],
    /// Returns true for a name that the harness chooses, which is therefore not a scenario's.
    pub(super) is_generated_name: fn(name: &str) -> bool,
    /// Returns the task's name, if the path of a log within a source follows a pattern that has one.
    pub(super) find_task_name: fn(relative_path: &Path) -> Option<String>,
    /// Returns where to look for the subagents of the sessions in a file that was given alone.
    pub(super) list_subagent_searches: fn(file: &Path, session_ids: &[&str]) -> Vec<SubagentSearch>,
}

impl FileLayout {
    /// This is the layout of a format whose files are named and placed by the user.
    pub(super) const NONE: Self = Self {
        extensions: &[],
        hidden_name_prefixes: &[],
        is_generated_name: |_| false,
        find_task_name: |_| None,
        list_subagent_searches: |_, _| Vec::new(),
    };
}

/// This describes one place where a harness may have stored the logs of a session's subagents.
#[derive(Debug)]
pub struct SubagentSearch {
    /// This is the folder to search, which need not exist.
    pub folder: PathBuf,
    /// If this is false, only the files directly in the folder are candidates.
    pub includes_subfolders: bool,
    pub(super) is_subagent_file: fn(name: &str) -> bool,
}

impl SubagentSearch {
    /// Returns true if a file with this name may be the log of a subagent.
    pub fn matches(&self, file_name: &OsStr) -> bool {
        (self.is_subagent_file)(&file_name.to_string_lossy())
    }
}
