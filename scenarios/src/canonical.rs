//! The scenarios that ship inside the binary.

use include_dir::{Dir, DirEntry, include_dir};

use crate::{Entry, Scenario, ScenarioError, Tree};

static CANONICAL: Dir = include_dir!("$CARGO_MANIFEST_DIR/canonical");

pub fn canonical_names() -> impl Iterator<Item = &'static str> {
    CANONICAL.dirs().filter_map(|folder| folder.path().to_str())
}

pub fn canonical(name: &str) -> Option<Result<Scenario, ScenarioError>> {
    let name = canonical_names().find(|known| *known == name)?;
    let mut files = Tree::default();
    let mut pending: Vec<&DirEntry> = CANONICAL.get_dir(name)?.entries().iter().collect();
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
