//! This module finds the scenarios below a folder, and names what it passes over.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::Scenario;
use canarygrid_store::RunFolder;

/// The name of a scenario that is still being mined starts with this.
pub(crate) const DRAFT_PREFIX: &str = ".draft-";
/// These folders hold files that are not the user's scenarios, even if they look like them.
const UNSEARCHED_FOLDERS: [&str; 4] = ["workspace", "node_modules", "target", "__pycache__"];

/// What a search of one folder found.
#[derive(Debug, Default)]
pub(super) struct SearchResult {
    /// These are the scenarios' folders, in the order of their paths.
    pub(super) scenarios: Vec<PathBuf>,
    /// These are folders with no scenario in or below them, and YAML files outside any scenario.
    pub(super) passed_over: Vec<PathBuf>,
}

/// Searches `folder` at every depth. It does not look inside a scenario.
pub(super) fn search_for_scenarios(folder: &Path) -> SearchResult {
    search_unless_visited(folder, &mut HashSet::new())
}

fn search_unless_visited(folder: &Path, visited: &mut HashSet<PathBuf>) -> SearchResult {
    let mut result = SearchResult::default();
    // A link may lead to a folder that has been searched already.
    if folder.canonicalize().is_ok_and(|real_path| !visited.insert(real_path)) {
        return result;
    }

    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths {
        if is_unfinished_draft(&path) {
            result.passed_over.push(path);
        } else if Scenario::is_in(&path) {
            result.scenarios.push(path);
        } else if path.is_file() {
            if looks_like_a_definition(&path) {
                result.passed_over.push(path);
            }
        } else if is_worth_searching(&path) {
            let below = search_unless_visited(&path, visited);
            if below.scenarios.is_empty() {
                result.passed_over.push(path);
            } else {
                result.scenarios.extend(below.scenarios);
                result.passed_over.extend(below.passed_over);
            }
        }
    }
    result
}

/// A draft that mining left behind when it was killed has no working check yet.
fn is_unfinished_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX))
}

fn is_worth_searching(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.')
        && !UNSEARCHED_FOLDERS.contains(&name.as_ref())
        && !RunFolder::at(folder).holds_a_run()
}

fn looks_like_a_definition(file: &Path) -> bool {
    let is_yaml = file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    is_yaml
        && std::fs::read_to_string(file)
            .is_ok_and(|text| text.lines().any(|line| line.starts_with("prompt:")))
}
