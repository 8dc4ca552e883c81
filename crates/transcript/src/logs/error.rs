//! This module defines the error that the parser of logs and the reader of each format return.

/// This error says why no session could be read from a file. Its message is written to follow the
/// name of the file.
#[derive(Debug, thiserror::Error)]
pub enum ParseLogError {
    /// The file is in none of the known formats.
    #[error("is not a transcript (Claude Code, Cursor, Codex, Copilot, Aider or ATIF)")]
    Unrecognized,
    /// The file starts like JSON, but holds no complete value.
    #[error("line {line}: the JSON is damaged or cut short; copy the file again")]
    Damaged { line: usize },
    /// The file looks like ATIF, but breaks its rules.
    #[error("line {line}: this is not valid ATIF ({problem}); export it again")]
    InvalidAtif { line: usize, problem: String },
    /// The file names a version of ATIF other than 1.
    #[error("is {0}, and this canarygrid reads ATIF 1; upgrade canarygrid")]
    NewerAtif(String),
    /// The harness printed only its summary, as it does with `--output-format json`.
    #[error(
        "holds only the final result, with no tool calls; capture with `--output-format stream-json`"
    )]
    OnlyAResult,
}
