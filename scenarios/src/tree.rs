//! A folder held in memory and named by its content, which is how inputs reach a worker.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 200_000;

/// History could give a task's answer away, and the rest would change a digest for nothing.
const LEFT_OUT: [&str; 3] = [".git", "__pycache__", ".DS_Store"];

/// Entries by relative path. Empty folders are not kept, as in git.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree(BTreeMap<PathBuf, Entry>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    File { bytes: Vec<u8>, executable: bool },
    Symlink(PathBuf),
}

/// The BLAKE3 hash of a packed [`Tree`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

#[derive(Debug, thiserror::Error)]
pub enum TreeError {
    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{0} holds over {MAX_FILES} files or {gib} GiB; leave out what can be rebuilt", gib = MAX_BYTES >> 30)]
    TooLarge(PathBuf),
    #[error("{0} is neither a file, a folder nor a symbolic link; remove it")]
    Special(PathBuf),
    #[error("an archive holds {0}, which is not a plain relative path")]
    Escapes(PathBuf),
    #[error("an archive is damaged: {0}")]
    Damaged(#[from] io::Error),
}

impl Tree {
    pub const MAX_PACKED_BYTES: u64 = 2 * MAX_BYTES;

    /// Reads a folder without following the links inside it.
    pub fn read(root: &Path) -> Result<Self, TreeError> {
        let mut tree = Self::default();
        let mut total = 0;
        let kept =
            |found: &walkdir::DirEntry| !LEFT_OUT.iter().any(|name| found.file_name() == *name);
        for found in walkdir::WalkDir::new(root).min_depth(1).into_iter().filter_entry(kept) {
            let found = found.map_err(|error| TreeError::Unreadable {
                path: error.path().unwrap_or(root).to_owned(),
                source: error.into(),
            })?;
            let path = found.path();
            let unreadable = |source| TreeError::Unreadable { path: path.to_owned(), source };
            let metadata = path.symlink_metadata().map_err(unreadable)?;
            total += metadata.len();
            if total > MAX_BYTES || tree.0.len() >= MAX_FILES {
                return Err(TreeError::TooLarge(root.to_owned()));
            }
            let entry = match metadata.file_type() {
                kind if kind.is_dir() => continue,
                kind if kind.is_symlink() => {
                    Entry::Symlink(fs::read_link(path).map_err(unreadable)?)
                }
                kind if kind.is_file() => Entry::File {
                    bytes: fs::read(path).map_err(unreadable)?,
                    executable: metadata.permissions().mode() & 0o100 != 0,
                },
                _ => return Err(TreeError::Special(path.to_owned())),
            };
            tree.insert(path.strip_prefix(root).unwrap_or(path), entry);
        }
        Ok(tree)
    }

    pub fn insert(&mut self, path: impl Into<PathBuf>, entry: Entry) {
        self.0.insert(path.into(), entry);
    }

    /// Adds all of `other` below `folder`, over what is there.
    pub(crate) fn graft(&mut self, folder: &str, other: Self) {
        self.0
            .extend(other.0.into_iter().map(|(path, entry)| (Path::new(folder).join(path), entry)));
    }

    /// The part below `folder`, as a tree of its own.
    pub fn part(&self, folder: &str) -> Self {
        Self(self.below(folder).map(|(path, entry)| (path.to_owned(), entry.clone())).collect())
    }

    pub fn file(&self, path: impl AsRef<Path>) -> Option<&[u8]> {
        match self.0.get(path.as_ref())? {
            Entry::File { bytes, .. } => Some(bytes),
            Entry::Symlink(_) => None,
        }
    }

    /// The entries below `folder`, by their paths relative to it.
    pub fn below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a Path, &'a Entry)> {
        self.0
            .iter()
            .filter_map(move |(path, entry)| Some((path.strip_prefix(folder).ok()?, entry)))
    }

    /// A tar archive with no times or owners, so equal trees give equal bytes.
    pub fn pack(&self) -> io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(Vec::new());
        for (path, entry) in &self.0 {
            let mut header = tar::Header::new_gnu();
            match entry {
                Entry::File { bytes, executable } => {
                    header.set_mode(if *executable { 0o755 } else { 0o644 });
                    header.set_size(bytes.len() as u64);
                    archive.append_data(&mut header, path, bytes.as_slice())?;
                }
                Entry::Symlink(target) => {
                    header.set_entry_type(tar::EntryType::Symlink);
                    header.set_mode(0o777);
                    header.set_size(0);
                    archive.append_link(&mut header, path, target)?;
                }
            }
        }
        archive.into_inner()
    }

    pub fn unpack(packed: &[u8]) -> Result<Self, TreeError> {
        let mut tree = Self::default();
        for member in tar::Archive::new(packed).entries()? {
            let mut member = member?;
            let path = member.path()?.into_owned();
            if !is_plain_relative(&path) {
                return Err(TreeError::Escapes(path));
            }
            let entry = match member.header().entry_type() {
                tar::EntryType::Symlink => {
                    Entry::Symlink(member.link_name()?.unwrap_or_default().into_owned())
                }
                tar::EntryType::Regular => {
                    let mut bytes = Vec::new();
                    member.read_to_end(&mut bytes)?;
                    Entry::File { bytes, executable: member.header().mode()? & 0o100 != 0 }
                }
                _ => return Err(TreeError::Special(path)),
            };
            tree.insert(path, entry);
        }
        Ok(tree)
    }
}

/// Whether joining `path` to a folder names something inside that folder.
pub fn is_plain_relative(path: &Path) -> bool {
    path.file_name().is_some()
        && path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

impl Entry {
    /// For text that comes with no file mode: a script is executable.
    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self::File { executable: bytes.starts_with(b"#!"), bytes }
    }
}

impl Digest {
    pub fn of(packed: &[u8]) -> Self {
        Self(blake3::hash(packed).to_string())
    }
}

impl TryFrom<String> for Digest {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        blake3::Hash::from_hex(hex).map(|hash| Self(hash.to_string()))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.0)
    }
}
