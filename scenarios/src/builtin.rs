//! This module loads the scenarios that are compiled into the binary.
//!
//! To add one, put its folder into `canonical/`, `long/` or `conversations/`.

use include_dir::{Dir, DirEntry, include_dir};

use crate::{Scenario, ScenarioError, Tree, TreeEntry};

static CANONICAL: Dir = include_dir!("$CARGO_MANIFEST_DIR/canonical");
static LONG: Dir = include_dir!("$CARGO_MANIFEST_DIR/long");
static CONVERSATIONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/conversations");

/// Returns the names of the eight canonical scenarios, which run by default.
pub fn canonical_names() -> impl Iterator<Item = &'static str> {
    list_folder_names(&CANONICAL)
}

/// Returns the names of the scenarios of twenty steps or more, which run only when they are named.
pub fn long_names() -> impl Iterator<Item = &'static str> {
    list_folder_names(&LONG)
}

/// Returns the names of the scenarios of several turns, which run only when they are named.
pub fn conversation_names() -> impl Iterator<Item = &'static str> {
    list_folder_names(&CONVERSATIONS)
}

/// Returns the built-in scenario with this name, or `None` if there is none.
pub fn builtin(name: &str) -> Option<Result<Scenario, ScenarioError>> {
    let mut scenario_folders = CANONICAL.dirs().chain(LONG.dirs()).chain(CONVERSATIONS.dirs());
    let scenario_folder = scenario_folders.find(|folder| folder.path().as_os_str() == name)?;

    let mut files = Tree::default();
    let mut unvisited: Vec<&DirEntry> = scenario_folder.entries().iter().collect();
    while let Some(entry) = unvisited.pop() {
        match entry {
            // Python leaves these caches in a developer's checkout, and they would change the
            // digest.
            DirEntry::Dir(folder) if folder.path().ends_with("__pycache__") => {}
            DirEntry::Dir(folder) => unvisited.extend(folder.entries()),
            DirEntry::File(file) => {
                let path = file.path().strip_prefix(name).ok()?;
                files.insert(path, TreeEntry::text(file.contents()));
            }
        }
    }
    Some(Scenario::from_files(name, files))
}

fn list_folder_names(parent: &'static Dir) -> impl Iterator<Item = &'static str> {
    parent.dirs().filter_map(|folder| folder.path().to_str())
}
