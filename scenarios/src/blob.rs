//! This module holds content of any size: a little in memory, and more in a file.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// Content of up to this size stays in memory, so that it needs no open file.
pub(crate) const MEMORY_BYTES: u64 = 256 * 1024;
/// Reading and hashing are much faster in pieces of this size than in tar's or JSON's own.
pub(crate) const BUFFER_BYTES: usize = 128 * 1024;

/// A blob is a row of bytes that never change, such as an archive or a log. Clones share them.
#[derive(Debug, Clone)]
pub struct Blob {
    source: Source,
    offset: u64,
    size: u64,
}

#[derive(Debug, Clone)]
enum Source {
    Memory(Arc<Vec<u8>>),
    File(Arc<File>),
}

impl Blob {
    /// Takes all of `file`, which must not change afterwards. Only a large file is kept open.
    pub fn of_file(file: File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        let blob = Self::in_file(Arc::new(file), 0, size);
        if size <= MEMORY_BYTES { blob.to_vec().map(Self::from) } else { Ok(blob) }
    }

    pub(crate) fn in_file(file: Arc<File>, offset: u64, size: u64) -> Self {
        Self { source: Source::File(file), offset, size }
    }

    /// Returns a blob of what `write` writes.
    pub fn write(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let mut writer = BlobWriter::default();
        write(&mut writer)?;
        writer.finish()
    }

    /// Returns the number of bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Returns a reader that starts at the first byte.
    pub fn reader(&self) -> BufReader<impl Read + Send + use<>> {
        let capacity = self.size.clamp(1, BUFFER_BYTES as u64) as usize;
        BufReader::with_capacity(capacity, Unread(self.clone()))
    }

    /// Reads the bytes in pieces of at most `size`.
    pub fn chunks(&self, size: usize) -> impl Iterator<Item = io::Result<Vec<u8>>> + use<> {
        let whole = self.clone();
        let starts = (0..whole.size).step_by(size);
        starts.map(move |start| whole.narrow(start, size as u64).to_vec())
    }

    /// Reads all the bytes into memory.
    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size as usize];
        self.read_start(&mut bytes)?;
        Ok(bytes)
    }

    /// Returns the part that starts at `offset` and has `size` bytes, or fewer if the blob ends first.
    pub(crate) fn narrow(&self, offset: u64, size: u64) -> Self {
        let offset = offset.min(self.size);
        let size = size.min(self.size - offset);
        Self { source: self.source.clone(), offset: self.offset + offset, size }
    }

    /// Fills `buffer`, which must not be longer than the blob.
    fn read_start(&self, buffer: &mut [u8]) -> io::Result<()> {
        match &self.source {
            Source::Memory(bytes) => (&bytes[self.offset as usize..]).read_exact(buffer),
            Source::File(file) => file.read_exact_at(buffer, self.offset),
        }
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Self { size: bytes.len() as u64, source: Source::Memory(Arc::new(bytes)), offset: 0 }
    }
}

/// This is the part of a blob that a reader has not yet returned.
struct Unread(Blob);

impl Read for Unread {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.size.min(buffer.len() as u64);
        self.0.read_start(&mut buffer[..count as usize])?;
        self.0 = self.0.narrow(count, u64::MAX);
        Ok(count as usize)
    }
}

/// This makes a blob a piece at a time. A large one goes into a temporary file that has no name, so
/// nothing is left behind.
///
/// A blob may hold work that was paid for, so memory takes whatever the disk does not.
#[derive(Debug, Default)]
pub struct BlobWriter {
    file: Option<File>,
    file_bytes: u64,
    /// These bytes follow those in the file.
    tail: Vec<u8>,
    has_disk_failed: bool,
}

impl BlobWriter {
    /// Adds bytes to the end.
    pub fn push(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(bytes);
        if self.tail.len() as u64 > MEMORY_BYTES && !self.has_disk_failed {
            self.has_disk_failed = self.move_tail_to_file().is_err();
        }
    }

    /// Returns what has been written.
    pub fn finish(mut self) -> io::Result<Blob> {
        let is_all_in_file = self.file.is_some() && self.move_tail_to_file().is_ok();
        let Some(file) = self.file else { return Ok(self.tail.into()) };

        let start = Blob::in_file(Arc::new(file), 0, self.file_bytes);
        if is_all_in_file { Ok(start) } else { Ok([start.to_vec()?, self.tail].concat().into()) }
    }

    fn move_tail_to_file(&mut self) -> io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        file.write_all_at(&self.tail, self.file_bytes)?;
        self.file_bytes += self.tail.len() as u64;
        self.tail.clear();
        Ok(())
    }
}

impl Write for BlobWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blob_returns_what_was_written_whatever_its_size() {
        for size in [0, 1, MEMORY_BYTES, MEMORY_BYTES + 1, 3 * MEMORY_BYTES + 7] {
            let bytes: Vec<u8> = (0..size).map(|position| (position % 251) as u8).collect();

            let blob = Blob::write(|writer| writer.write_all(&bytes)).unwrap();

            assert_eq!(matches!(blob.source, Source::File(_)), size > MEMORY_BYTES);
            let mut read = Vec::new();
            blob.reader().read_to_end(&mut read).unwrap();
            assert!(read == bytes && blob.to_vec().unwrap() == bytes);
            assert!(blob.chunks(1000).flat_map(Result::unwrap).eq(bytes));
        }
    }

    #[test]
    fn nothing_is_lost_when_the_disk_stops_taking_bytes() {
        let stored = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(stored.path(), "start").unwrap();
        let read_only = File::open(stored.path()).unwrap();
        let mut writer = BlobWriter { file: Some(read_only), file_bytes: 5, ..Default::default() };
        let rest = "x".repeat(2 * MEMORY_BYTES as usize);

        writer.push(rest.as_bytes());

        assert!(writer.finish().unwrap().to_vec().unwrap() == format!("start{rest}").as_bytes());
    }
}
