//! A folder or bucket of runs, with the notes that its coordinators share.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;

use crate::location::{Key, Location};
use crate::{RunFolder, StoreError};

const NOTES: &str = ".grid";

/// Every call blocks.
#[derive(Debug, Clone)]
pub struct Store(Location);

/// Small records of one kind, by name. The first writer of a name wins.
#[derive(Debug, Clone)]
pub struct Notes(Location);

impl Store {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(Location::Disk(folder.into()))
    }

    /// A folder, or `s3://bucket/prefix`, whose requests `runtime` drives.
    pub fn open(address: &str, runtime: Handle) -> Result<Self, StoreError> {
        match address.split_once("://") {
            None => Ok(Self::at(address)),
            Some(("file", folder)) => Ok(Self::at(folder)),
            Some(("s3", bucket)) => Ok(Self(Location::Bucket(Key::open(bucket, runtime)?))),
            Some((scheme, _)) => Err(StoreError::Unknown(format!("{scheme}://"))),
        }
    }

    /// Some S3 servers ignore the condition on a write, and then a trial could have two results.
    pub fn check_first_writer_wins(&self) -> Result<(), StoreError> {
        let probe = self.0.join(NOTES).join(&format!("probe-{}", uuid::Uuid::new_v4()));
        let holds = probe.create(b"first")? && !probe.create(b"second")?;
        probe.remove()?;
        let cause = "it overwrites despite If-None-Match; use a server with conditional writes";
        holds
            .then_some(())
            .ok_or(StoreError::Bucket { place: self.to_string(), cause: cause.into() })
    }

    pub fn run(&self, name: &str) -> Result<RunFolder, StoreError> {
        if name.contains('/') || name == NOTES {
            return Err(StoreError::Escapes(name.to_owned()));
        }
        self.0.inside(name).map(RunFolder)
    }

    /// In order. One may turn out to hold no plan.
    pub fn run_names(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.0.children()?.into_iter().filter(|name| self.run(name).is_ok()).collect())
    }

    pub fn notes(&self, kind: &str) -> Notes {
        Notes(self.0.join(NOTES).join(kind))
    }
}

impl Notes {
    /// Gives `false`, changing nothing, if the name is taken.
    pub fn create(&self, name: &str, note: &impl Serialize) -> Result<bool, StoreError> {
        self.0.inside(name)?.create_record(note)
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, StoreError> {
        self.0.inside(name)?.record()
    }

    pub fn names(&self) -> Result<Vec<String>, StoreError> {
        self.0.children()
    }

    pub fn remove(&self, name: &str) -> Result<(), StoreError> {
        self.0.inside(name)?.remove()
    }
}

impl fmt::Display for Store {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_or_path_leaves_its_folder() {
        let store = Store::at("store");
        for name in ["", ".", "..", "../x", "/etc", "a/b", ".grid", "a\nb"] {
            assert!(store.run(name).is_err(), "{name:?}");
        }
        for path in ["/etc/passwd", "../other/plan.json", "trials//x", "trials/../../x"] {
            assert!(store.run("run").unwrap().file(path).is_err(), "{path:?}");
        }
    }
}
