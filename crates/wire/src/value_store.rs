//! This module keeps the distinct values of a wire log: the first in memory, and the rest on disk.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

use serde_json::Value;

/// A log keeps values of this size in memory. That is two million tokens, which few trials send.
const MEMORY_BYTES: usize = 8 * 1024 * 1024;

/// A store numbers its values from 0, in the order in which they are added.
#[derive(Debug, Default)]
pub(crate) struct ValueStore {
    slots: Vec<Slot>,
    bytes: usize,
    /// This temporary file has no name, so nothing is left behind.
    file: Option<File>,
    file_bytes: u64,
}

#[derive(Debug)]
enum Slot {
    Memory(Value),
    Disk { json: Range<u64>, kept: OnceLock<Value> },
}

impl ValueStore {
    /// Adds a value that takes about this many bytes, and returns its id.
    pub(crate) fn push(&mut self, value: Cow<Value>, bytes: usize) -> usize {
        self.bytes += bytes;
        // A call that was paid for must be recorded, so memory takes what a full disk does not.
        let on_disk = (self.bytes > MEMORY_BYTES).then(|| self.write(&value).ok()).flatten();
        self.slots.push(match on_disk {
            Some(json) => Slot::Disk { json, kept: OnceLock::new() },
            None => Slot::Memory(value.into_owned()),
        });
        self.slots.len() - 1
    }

    pub(crate) fn count(&self) -> usize {
        self.slots.len()
    }

    /// Returns about how many bytes all the values take.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns a value. This fails only if the disk does not return what was written to it.
    pub(crate) fn get(&self, id: usize) -> io::Result<Cow<'_, Value>> {
        match &self.slots[id] {
            Slot::Memory(value) => Ok(Cow::Borrowed(value)),
            Slot::Disk { json, .. } => self.read(json).map(Cow::Owned),
        }
    }

    /// Returns a value, which then stays in memory. It is null if the disk fails.
    pub(crate) fn get_and_keep(&self, id: usize) -> &Value {
        match &self.slots[id] {
            Slot::Memory(value) => value,
            Slot::Disk { json, kept } => kept.get_or_init(|| self.read(json).unwrap_or_default()),
        }
    }

    fn write(&mut self, value: &Value) -> io::Result<Range<u64>> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        let (json, start) = (value.to_string(), self.file_bytes);
        file.write_all_at(json.as_bytes(), start)?;
        self.file_bytes += json.len() as u64;
        Ok(start..self.file_bytes)
    }

    fn read(&self, place: &Range<u64>) -> io::Result<Value> {
        let file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let mut json = vec![0; (place.end - place.start) as usize];
        file.read_exact_at(&mut json, place.start)?;
        Ok(serde_json::from_slice(&json)?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_past_the_limit_go_to_disk_and_come_back_the_same() {
        let values = [json!("first"), json!({"b": 0.1, "a": [null, "é\n"]}), json!(u64::MAX)];
        let mut store = ValueStore::default();

        let ids = values.each_ref().map(|value| store.push(Cow::Borrowed(value), MEMORY_BYTES));

        assert!(matches!(store.slots[..], [Slot::Memory(_), Slot::Disk { .. }, Slot::Disk { .. }]));
        for (id, value) in ids.into_iter().zip(&values) {
            assert_eq!(store.get(id).unwrap().to_string(), value.to_string());
            assert_eq!(store.get_and_keep(id), value);
        }
    }
}
