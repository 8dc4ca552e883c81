//! This module holds the files of a folder by their paths.
//!
//! Scenarios, overlays and local harnesses are all trees, and reach a worker as tar archives.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::blob::Blob;
use crate::stored_entry::{Spool, StoredEntry};
use crate::tree_entry::TreeEntry;
use crate::tree_error::{MAX_FILES, MAX_GIB, TreeError};

const MAX_BYTES: u64 = MAX_GIB * 1024 * 1024 * 1024;

/// Files and folders with these names are not read. Git's history could reveal the answer to a
/// task, and the others would change a digest for no reason.
const IGNORED_NAMES: [&str; 3] = [".git", "__pycache__", ".DS_Store"];

/// A tree holds files and symbolic links by their relative paths. As in git, it has no empty
/// folders. The content of a large tree stays on disk until it is asked for, and clones share it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree(BTreeMap<PathBuf, StoredEntry>);

impl Tree {
    /// A packed tree may have this many bytes, which leaves room for the archive's headers.
    pub const MAX_PACKED_BYTES: u64 = 2 * MAX_BYTES;

    /// Reads the folder at `root`, without following the symbolic links inside it.
    pub fn read(root: &Path) -> Result<Self, TreeError> {
        Self::read_into(root, &mut Spool::default())
    }

    pub(crate) fn read_into(root: &Path, spool: &mut Spool) -> Result<Self, TreeError> {
        let mut tree = Self::default();
        let mut total_bytes = 0;

        let walk = WalkDir::new(root).min_depth(1).into_iter();
        for item in walk.filter_entry(|item| !is_ignored(item)) {
            let item = item.map_err(|error| TreeError::Unreadable {
                path: error.path().unwrap_or(root).to_owned(),
                source: error.into(),
            })?;
            let path = item.path();
            let metadata =
                path.symlink_metadata().map_err(|source| TreeError::unreadable(path, source))?;

            total_bytes += metadata.len();
            if total_bytes > MAX_BYTES || tree.0.len() >= MAX_FILES {
                return Err(TreeError::TooLarge(root.to_owned()));
            }
            if !metadata.is_dir() {
                let relative_path = path.strip_prefix(root).unwrap_or(path);
                tree.insert_stored(relative_path, spool.read(path, &metadata)?);
            }
        }
        Ok(tree)
    }

    /// Puts `entry` at `path`, in place of any entry that is there.
    pub fn insert(&mut self, path: impl Into<PathBuf>, entry: TreeEntry) {
        self.insert_stored(path, entry.into());
    }

    /// Does the same as [`Self::insert`], for an entry whose content may be on disk.
    pub fn insert_stored(&mut self, path: impl Into<PathBuf>, entry: StoredEntry) {
        self.0.insert(path.into(), entry);
    }

    /// Puts every entry of `other` below `folder`, in place of any entry with the same path.
    pub(crate) fn insert_tree(&mut self, folder: impl AsRef<Path>, other: Self) {
        for (path, entry) in other.0 {
            self.insert_stored(folder.as_ref().join(path), entry);
        }
    }

    /// Removes the entry at `path`, if there is one.
    pub(crate) fn remove(&mut self, path: &Path) {
        self.0.remove(path);
    }

    /// Returns the length of all the files' content together.
    pub fn size(&self) -> u64 {
        self.0.values().map(StoredEntry::size).sum()
    }

    /// Checks that the tree, which was read from `root`, can take `more_bytes` within its limits.
    pub(crate) fn check_room_for(&self, more_bytes: u64, root: &Path) -> Result<(), TreeError> {
        let total_bytes = more_bytes + self.size();
        if total_bytes > MAX_BYTES || self.0.len() > MAX_FILES {
            return Err(TreeError::TooLarge(root.to_owned()));
        }
        Ok(())
    }

    /// Returns a copy of the entries below `folder`, as a tree of their own.
    pub fn part(&self, folder: &str) -> Self {
        self.select(folder, |_| true)
    }

    /// Does the same as [`Self::part`], for only the paths that are wanted.
    pub fn select(&self, folder: &str, is_wanted: impl Fn(&Path) -> bool) -> Self {
        let entries = self.stored_below(folder).filter(|(path, _)| is_wanted(path));
        Self(entries.map(|(path, entry)| (path.to_owned(), entry.clone())).collect())
    }

    /// Returns the content of the regular file at `path`, if there is one.
    pub fn file(&self, path: impl AsRef<Path>) -> Option<&[u8]> {
        match self.0.get(path.as_ref())?.load() {
            TreeEntry::File { bytes, .. } => Some(bytes),
            TreeEntry::Symlink(_) => None,
        }
    }

    /// Does the same as [`Self::file`], and loads nothing.
    pub fn blob(&self, path: impl AsRef<Path>) -> Option<Blob> {
        self.0.get(path.as_ref())?.content()
    }

    /// Returns the entries below `folder`, with their paths relative to it. Each is loaded into memory.
    pub fn below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a Path, &'a TreeEntry)> {
        self.stored_below(folder).map(|(path, entry)| (path, entry.load()))
    }

    /// Does the same as [`Self::below`], and loads nothing.
    pub fn stored_below<'a>(
        &'a self,
        folder: &'a str,
    ) -> impl Iterator<Item = (&'a Path, &'a StoredEntry)> {
        self.0.iter().filter_map(move |(path, entry)| {
            let relative_path = path.strip_prefix(folder).ok()?;
            Some((relative_path, entry))
        })
    }
}

fn is_ignored(item: &walkdir::DirEntry) -> bool {
    IGNORED_NAMES.iter().any(|name| item.file_name() == *name)
}

/// Returns whether joining `path` to a folder names something inside that folder.
pub fn is_plain_relative(path: &Path) -> bool {
    path.file_name().is_some()
        && path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
