//! This module keeps the content of a tree's files: a little of it in memory, and the rest on disk.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::blob::MEMORY_BYTES;
use crate::{Blob, TreeEntry, TreeError};

const OWNER_EXECUTE_BIT: u32 = 0o100;
const EXECUTABLE_MODE: u32 = 0o755;
const PLAIN_FILE_MODE: u32 = 0o644;
const SYMLINK_MODE: u32 = 0o777;

/// A file or a symbolic link of a tree, whose content may be on disk. Clones share the content.
#[derive(Debug, Clone)]
pub struct StoredEntry(Arc<Storage>);

#[derive(Debug)]
enum Storage {
    Memory(TreeEntry),
    Blob { content: Blob, executable: bool, loaded: OnceLock<TreeEntry> },
}

impl StoredEntry {
    pub(crate) fn of_blob(content: Blob, executable: bool) -> Self {
        Self(Arc::new(Storage::Blob { content, executable, loaded: OnceLock::new() }))
    }

    /// Does the same as [`TreeEntry::text`], and leaves the content where it is.
    pub fn text(content: Blob) -> io::Result<Self> {
        let executable = content.narrow(0, 2).to_vec()? == b"#!";
        Ok(Self::of_blob(content, executable))
    }

    /// Returns the content, if the entry is a regular file.
    pub fn content(&self) -> Option<Blob> {
        match &*self.0 {
            Storage::Memory(TreeEntry::Symlink(_)) => None,
            Storage::Memory(TreeEntry::File { bytes, .. }) => Some(bytes.clone().into()),
            Storage::Blob { content, .. } => Some(content.clone()),
        }
    }

    /// Returns the path that the entry leads to, if it is a symbolic link.
    pub fn link_target(&self) -> Option<&Path> {
        match &*self.0 {
            Storage::Memory(TreeEntry::Symlink(target)) => Some(target),
            _ => None,
        }
    }

    /// Returns the permissions that the entry is written with.
    pub fn mode(&self) -> u32 {
        match &*self.0 {
            Storage::Memory(TreeEntry::Symlink(_)) => SYMLINK_MODE,
            Storage::Memory(TreeEntry::File { executable: true, .. })
            | Storage::Blob { executable: true, .. } => EXECUTABLE_MODE,
            _ => PLAIN_FILE_MODE,
        }
    }

    /// Returns the length of the content. A link has none.
    pub fn size(&self) -> u64 {
        match &*self.0 {
            Storage::Memory(TreeEntry::Symlink(_)) => 0,
            Storage::Memory(TreeEntry::File { bytes, .. }) => bytes.len() as u64,
            Storage::Blob { content, .. } => content.size(),
        }
    }

    /// Returns a reader of the content, which keeps none of it in memory.
    pub fn reader(&self) -> Box<dyn Read + Send + '_> {
        match &*self.0 {
            Storage::Memory(TreeEntry::Symlink(_)) => Box::new(io::empty()),
            Storage::Memory(TreeEntry::File { bytes, .. }) => Box::new(bytes.as_slice()),
            Storage::Blob { content, .. } => Box::new(content.reader()),
        }
    }

    /// Returns the entry in memory, where it then stays. Use [`Self::reader`] for a whole workspace.
    ///
    /// # Panics
    ///
    /// Panics if the disk fails to return bytes that were written to it or read from it before.
    pub fn load(&self) -> &TreeEntry {
        match &*self.0 {
            Storage::Memory(entry) => entry,
            Storage::Blob { executable, loaded, .. } => loaded.get_or_init(|| {
                let bytes = self.read_all().expect("an open file that was whole can be read again");
                TreeEntry::File { bytes, executable: *executable }
            }),
        }
    }

    pub(crate) fn read_all(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size() as usize);
        self.reader().read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn hash(&self) -> Option<blake3::Hash> {
        Some(blake3::Hasher::new().update_reader(self.reader()).ok()?.finalize())
    }
}

impl From<TreeEntry> for StoredEntry {
    fn from(entry: TreeEntry) -> Self {
        Self(Arc::new(Storage::Memory(entry)))
    }
}

impl PartialEq for StoredEntry {
    fn eq(&self, other: &Self) -> bool {
        let looks_the_same = (self.link_target(), self.mode(), self.size())
            == (other.link_target(), other.mode(), other.size());
        Arc::ptr_eq(&self.0, &other.0)
            || looks_the_same && self.hash().is_some_and(|hash| other.hash() == Some(hash))
    }
}

impl Eq for StoredEntry {}

/// A spool takes in the files of one tree. Those past [`MEMORY_BYTES`] go into a temporary file that
/// has no name, so nothing is left behind, and a later edit of the originals changes nothing.
#[derive(Default)]
pub(crate) struct Spool {
    bytes_in_memory: u64,
    file: Option<Arc<File>>,
}

impl Spool {
    /// Takes in the regular file or symbolic link at `path`, which `metadata` describes.
    pub(crate) fn read(
        &mut self,
        path: &Path,
        metadata: &Metadata,
    ) -> Result<StoredEntry, TreeError> {
        let entry = if metadata.is_symlink() {
            fs::read_link(path).map(|target| TreeEntry::Symlink(target).into())
        } else if metadata.is_file() {
            let mode = metadata.permissions().mode();
            File::open(path).and_then(|file| self.add(file, metadata.len(), mode))
        } else {
            return Err(TreeError::Special(path.to_owned()));
        };
        entry.map_err(|source| TreeError::unreadable(path, source))
    }

    /// Takes in a file of about `size` bytes.
    pub(crate) fn add(
        &mut self,
        mut content: impl Read,
        size: u64,
        mode: u32,
    ) -> io::Result<StoredEntry> {
        let executable = is_executable(mode);
        if self.bytes_in_memory + size <= MEMORY_BYTES {
            self.bytes_in_memory += size;
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes)?;
            return Ok(TreeEntry::File { bytes, executable }.into());
        }
        let content = self.append(content).map_err(blame_temporary_folder)?;
        Ok(StoredEntry::of_blob(content, executable))
    }

    fn append(&mut self, mut content: impl Read) -> io::Result<Blob> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(tempfile::tempfile()?)),
        };
        let mut writer: &File = file;
        let offset = writer.stream_position()?;
        let length = io::copy(&mut content, &mut writer)?;
        Ok(Blob::in_file(Arc::clone(file), offset, length))
    }
}

pub(crate) fn is_executable(mode: u32) -> bool {
    mode & OWNER_EXECUTE_BIT != 0
}

/// Adds the place and the cure to an error that arose while a temporary file was written.
fn blame_temporary_folder(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let cure = "make room there, or name another folder in TMPDIR";
    io::Error::new(error.kind(), format!("no copy fits in {}: {error}; {cure}", folder.display()))
}
