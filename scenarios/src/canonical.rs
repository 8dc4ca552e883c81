//! The scenarios that ship inside the binary.

use include_dir::{Dir, DirEntry, include_dir};

use crate::{Entry, Scenario, ScenarioError, Tree};

static CANONICAL: Dir = include_dir!("$CARGO_MANIFEST_DIR/canonical");

static LONG: Dir = include_dir!("$CARGO_MANIFEST_DIR/long");

/// The eight that run by default.
pub fn canonical_names() -> impl Iterator<Item = &'static str> {
    names_in(&CANONICAL)
}

/// Those of twenty steps or more, which run only when named.
pub fn long_names() -> impl Iterator<Item = &'static str> {
    names_in(&LONG)
}

fn names_in(set: &'static Dir) -> impl Iterator<Item = &'static str> {
    set.dirs().filter_map(|folder| folder.path().to_str())
}

pub fn builtin(name: &str) -> Option<Result<Scenario, ScenarioError>> {
    let folder =
        CANONICAL.dirs().chain(LONG.dirs()).find(|folder| folder.path().as_os_str() == name)?;
    let mut files = Tree::default();
    let mut pending: Vec<&DirEntry> = folder.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) if folder.path().ends_with("__pycache__") => {}
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) => {
                files.insert(file.path().strip_prefix(name).ok()?, Entry::text(file.contents()))
            }
        }
    }
    Some(Scenario::from_files(name, files))
}
