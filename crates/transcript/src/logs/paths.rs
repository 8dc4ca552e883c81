//! This module says what a path tells about the log behind it, by asking the file layout of every
//! format. It never looks at the disk.

use std::path::{Path, PathBuf};

use super::definition::FileLayout;
use super::formats::FORMATS;

/// Files with these extensions hold one event a line, and are nearly always logs.
const LINE_LOG_EXTENSIONS: &[&str] = &["jsonl", "ndjson"];
/// A log in any JSON format may also be saved with one of these extensions.
const OTHER_JSON_EXTENSIONS: &[&str] = &["json", "log"];

/// A log may be compressed, and then has one of these after its own extension.
const COMPRESSION_EXTENSIONS: &[&str] = &["gz", "zst", "zstd"];

/// Returns the path that a file had before it was compressed, or else the path itself.
pub fn strip_compression(file: &Path) -> PathBuf {
    if has_extension(file, COMPRESSION_EXTENSIONS) { file.with_extension("") } else { file.into() }
}

/// Returns true if the file has an extension that a log may have.
pub fn may_be_log(file: &Path) -> bool {
    let file = &strip_compression(file);
    is_line_log(file)
        || has_extension(file, OTHER_JSON_EXTENSIONS)
        || layouts().any(|layout| has_extension(file, layout.extensions))
}

/// Returns true if the file's extension says that it holds one event a line. Other files that may
/// be logs are often notes, settings or reports.
pub fn is_line_log(file: &Path) -> bool {
    has_extension(&strip_compression(file), LINE_LOG_EXTENSIONS)
}

/// Returns true if a hidden file or folder of this name is where some harness stores its logs.
pub fn is_hidden_log_name(name: &str) -> bool {
    layouts().flat_map(|layout| layout.hidden_name_prefixes).any(|prefix| name.starts_with(prefix))
}

/// Returns the scenario that the first part of a log's path names, where the path is relative to
/// the folder that the user gave.
///
/// Returns `None` if that name is a number, or if a harness chose it. `unique_id` is the id of the
/// session in the log, after which its harness may have named the file.
pub fn find_scenario_name(relative_path: &Path, unique_id: Option<&str>) -> Option<String> {
    let first_part = relative_path.iter().next()?;
    let is_file = first_part == relative_path;
    let uncompressed = strip_compression(relative_path);
    let name = if is_file { uncompressed.file_stem()? } else { first_part };
    let name = name.to_string_lossy();

    let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
    let is_named_after_session = is_file && unique_id.is_some_and(|id| name.contains(id));
    if is_number || is_named_after_session || is_generated_name(&name) {
        return None;
    }

    let task_name = layouts().find_map(|layout| (layout.find_task_name)(relative_path));
    Some(task_name.unwrap_or_else(|| name.into_owned()))
}

fn is_generated_name(name: &str) -> bool {
    name.starts_with('.') || layouts().any(|layout| (layout.is_generated_name)(name))
}

fn layouts() -> impl Iterator<Item = &'static FileLayout> {
    FORMATS.iter().map(|format| &format.layout)
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    let Some(actual) = file.extension() else { return false };
    extensions.iter().any(|extension| actual.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_a_person_chose_is_a_scenario() {
        const ID: &str = "00000000-0000-4000-8000-000000000001";
        for (path, expected) in [
            ("bug_fix.jsonl", Some("bug_fix")),
            ("bug_fix.jsonl.zst", Some("bug_fix")),
            ("bug.fix/2.jsonl", Some("bug.fix")),
            (&format!("bug_fix/{ID}.jsonl"), Some("bug_fix")),
            ("chess__a1B2c3d/agent/trajectory.json", Some("chess")),
            ("django__django-11099/1.jsonl", Some("django__django-11099")),
            ("7.jsonl", None),
            (&format!("rollout-2026-03-04-{ID}.jsonl"), None),
            ("-home-me-repo/a.jsonl", None),
            ("C--repo/a.jsonl", None),
            ("projects/repo/a.jsonl", None),
            ("archived_sessions/a.jsonl", None),
            ("2026/03/04/a.jsonl", None),
            (".aider.chat.history.md", None),
        ] {
            assert_eq!(
                find_scenario_name(Path::new(path), Some(ID)).as_deref(),
                expected,
                "{path}"
            );
        }
    }

    #[test]
    fn a_log_has_the_extension_of_some_format_in_any_case() {
        for name in ["a.jsonl", "a.NDJSON", "a.json", "stdout.log", "history.md", "a.jsonl.gz"] {
            assert!(may_be_log(Path::new(name)), "{name}");
        }
        for name in ["a.txt", "jsonl", "a.tar.gz"] {
            assert!(!may_be_log(Path::new(name)), "{name}");
        }
    }

    #[test]
    fn only_the_hidden_names_of_harnesses_hold_logs() {
        for name in [".claude", ".codex", ".aider.chat.history.md"] {
            assert!(is_hidden_log_name(name), "{name}");
        }
        assert!(!is_hidden_log_name(".git"));
    }
}
