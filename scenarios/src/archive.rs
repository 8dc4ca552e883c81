//! This module packs a tree into a tar archive, and unpacks one, in memory or in a file.
//!
//! An archive has no times or owners, so equal trees give equal bytes, and so an equal [`Digest`].

use std::fmt;
use std::io::{self, BufWriter, Read, Write};

use serde::{Deserialize, Serialize};

use crate::blob::{BUFFER_BYTES, MEMORY_BYTES};
use crate::stored_entry::is_executable;
use crate::{Blob, StoredEntry, Tree, TreeEntry, TreeError, is_plain_relative};

/// An archive consists of blocks of this size, and ends with two empty ones.
const BLOCK_BYTES: u64 = 512;

impl Tree {
    /// Packs the tree into an archive in memory.
    pub fn pack(&self) -> io::Result<Vec<u8>> {
        self.pack_into(Vec::new(), 0)
    }

    /// Packs the tree into an archive that takes no memory if it is large.
    pub fn pack_as_blob(&self) -> io::Result<Blob> {
        Blob::write(|writer| self.pack_into(writer, 0).map(drop))
    }

    /// Returns the digest of the packed tree, without keeping the archive.
    pub fn digest(&self) -> io::Result<Digest> {
        let hasher = BufWriter::with_capacity(BUFFER_BYTES, blake3::Hasher::new());
        Ok(Digest(self.pack_into(hasher, 0)?.into_inner()?.finalize().to_string()))
    }

    /// Packs the tree with every file dated this many seconds after 1970.
    pub(crate) fn pack_into<W: Write>(&self, writer: W, seconds: u64) -> io::Result<W> {
        let mut archive = tar::Builder::new(writer);
        for (path, entry) in self.stored_below("") {
            let mut header = tar::Header::new_gnu();
            header.set_mtime(seconds);
            header.set_mode(entry.mode());
            header.set_size(entry.size());
            match entry.link_target() {
                None => archive.append_data(&mut header, path, entry.reader())?,
                Some(target) => {
                    header.set_entry_type(tar::EntryType::Symlink);
                    archive.append_link(&mut header, path, target)?;
                }
            }
        }
        archive.into_inner()
    }

    /// Unpacks an archive that [`Self::pack`] wrote. It refuses any path that leaves the tree.
    pub fn unpack(packed: &[u8]) -> Result<Self, TreeError> {
        Self::unpack_blob(&packed.to_vec().into())
    }

    /// Does the same as [`Self::unpack`], but leaves the content of a large tree in the archive.
    pub fn unpack_blob(packed: &Blob) -> Result<Self, TreeError> {
        let mut tree = Self::default();
        let mut content_end = 0;
        for member in tar::Archive::new(packed.reader()).entries()? {
            let mut member = member?;
            let path = member.path()?.into_owned();
            if !is_plain_relative(&path) {
                return Err(TreeError::Escapes(path));
            }

            let (start, size) = (member.raw_file_position(), member.size());
            content_end = start.saturating_add(size);
            let entry = match member.header().entry_type() {
                tar::EntryType::Symlink => {
                    TreeEntry::Symlink(member.link_name()?.unwrap_or_default().into_owned()).into()
                }
                tar::EntryType::Regular => {
                    let executable = is_executable(member.header().mode()?);
                    if content_end > MEMORY_BYTES {
                        StoredEntry::of_blob(packed.narrow(start, size), executable)
                    } else {
                        let mut bytes = Vec::new();
                        member.read_to_end(&mut bytes)?;
                        TreeEntry::File { bytes, executable }.into()
                    }
                }
                _ => return Err(TreeError::Special(path)),
            };
            tree.insert_stored(path, entry);
        }

        // An upload that breaks off between two files would otherwise pass for a smaller tree.
        if packed.size().saturating_sub(content_end) < 2 * BLOCK_BYTES {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "its end is missing").into());
        }
        Ok(tree)
    }
}

/// A digest names a packed [`Tree`] by its BLAKE3 hash, in hexadecimal.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    /// Returns the digest of the bytes in `packed`.
    pub fn of(packed: &[u8]) -> Self {
        Self(blake3::hash(packed).to_string())
    }

    /// Does the same as [`Self::of`], a piece at a time.
    pub fn of_blob(packed: &Blob) -> io::Result<Self> {
        Ok(Self(blake3::Hasher::new().update_reader(packed.reader())?.finalize().to_string()))
    }
}

impl TryFrom<String> for Digest {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        let hash = blake3::Hash::from_hex(hex)?;
        Ok(Self(hash.to_string()))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a folder whose files do not all fit in a tree's memory, and the same files in memory.
    fn write_large_folder() -> (tempfile::TempDir, Tree) {
        let folder = tempfile::tempdir().unwrap();
        let mut in_memory = Tree::default();
        for (name, size) in [("a", 10), ("b", 3 * MEMORY_BYTES + 1), ("c", MEMORY_BYTES), ("d", 0)]
        {
            let bytes: Vec<u8> = (0..size).map(|position| (position % 251) as u8).collect();
            std::fs::write(folder.path().join(name), &bytes).unwrap();
            in_memory.insert(name, TreeEntry::File { bytes, executable: false });
        }
        std::os::unix::fs::symlink("b", folder.path().join("link")).unwrap();
        in_memory.insert("link", TreeEntry::Symlink("b".into()));
        (folder, in_memory)
    }

    #[test]
    fn a_tree_is_the_same_wherever_its_content_is_kept() {
        let (folder, in_memory) = write_large_folder();
        let read = Tree::read(folder.path()).unwrap();
        drop(folder);
        let packed = in_memory.pack().unwrap();

        let archive = read.pack_as_blob().unwrap();
        let unpacked = Tree::unpack_blob(&archive).unwrap();

        assert!(archive.chunks(1000).flat_map(Result::unwrap).eq(packed.iter().copied()));
        assert_eq!(
            [read.digest().unwrap(), Digest::of_blob(&archive).unwrap()],
            [0, 1].map(|_| Digest::of(&packed))
        );
        assert!(read == in_memory && unpacked == in_memory);
        assert!(unpacked.below("").eq(in_memory.below("")));
    }

    #[test]
    fn files_on_disk_that_differ_in_one_byte_are_different() {
        let (folder, _) = write_large_folder();
        let before = Tree::read(folder.path()).unwrap();
        let mut bytes = std::fs::read(folder.path().join("b")).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(folder.path().join("b"), bytes).unwrap();

        assert!(Tree::read(folder.path()).unwrap() != before);
    }

    #[test]
    fn an_archive_that_breaks_off_anywhere_is_damaged() {
        let packed = write_large_folder().1.pack().unwrap();
        let after_first_file = 2 * BLOCK_BYTES as usize;

        for length in [0, after_first_file, packed.len() / 2, packed.len() - 1] {
            assert!(matches!(Tree::unpack(&packed[..length]), Err(TreeError::Damaged(_))));
        }
    }
}
