//! This module opens a store, which is a folder or a bucket with one folder for each run.
//!
//! Beside the runs, the folder `.grid` holds the notes that a grid's coordinators share.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use uuid::Uuid;

use crate::location::{BucketPath, Location};
use crate::{Features, RunFolder, StoreError};

const NOTES: &str = ".grid";

/// A folder or a bucket of runs. Every method that touches its files blocks.
#[derive(Debug, Clone)]
pub struct Store {
    location: Location,
    /// The features that a plan may require and still be read.
    supported: Features,
}

impl Store {
    /// Returns the store in `folder` on the disk, which need not exist yet.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self::from_location(Location::Disk(folder.into()))
    }

    /// Opens the store at `address`, which is a folder or `s3://bucket/prefix`. Requests to a bucket
    /// run on `runtime`.
    pub fn open(address: &str, runtime: Handle) -> Result<Self, StoreError> {
        match address.split_once("://") {
            None => Ok(Self::at(address)),
            Some(("file", folder)) => Ok(Self::at(folder)),
            Some(("s3", bucket_and_prefix)) => {
                let path = BucketPath::open(bucket_and_prefix, runtime)?;
                Ok(Self::from_location(Location::Bucket(path)))
            }
            Some((scheme, _)) => Err(StoreError::Unknown(format!("{scheme}://"))),
        }
    }

    fn from_location(location: Location) -> Self {
        Self { location, supported: Features::supported() }
    }

    /// Makes the store read plans as a release with the features `supported` would. Tests use this
    /// to stand in for another release.
    #[must_use]
    pub fn with_features(self, supported: Features) -> Self {
        Self { supported, ..self }
    }

    /// Checks that the store refuses to create a file twice. Some S3 servers ignore the condition
    /// on a write, and then a trial could have two results.
    pub fn check_first_writer_wins(&self) -> Result<(), StoreError> {
        let test_file = self.location.join(NOTES).join(&format!("probe-{}", Uuid::new_v4()));
        let first_writer_won = test_file.create(b"first")? && !test_file.create(b"second")?;
        test_file.remove()?;

        if !first_writer_won {
            let cause = "it overwrites despite If-None-Match; use a server with conditional writes";
            return Err(StoreError::Bucket { place: self.to_string(), cause: cause.into() });
        }
        Ok(())
    }

    /// Returns the folder of the run called `name`, which need not exist yet.
    pub fn run(&self, name: &str) -> Result<RunFolder, StoreError> {
        if name.contains('/') || name == NOTES {
            return Err(StoreError::Escapes(name.to_owned()));
        }
        let location = self.location.join_checked(name)?;
        Ok(RunFolder { location, supported: self.supported.clone() })
    }

    /// Lists the names of the runs, in order. A folder with no plan in it is listed too.
    pub fn run_names(&self) -> Result<Vec<String>, StoreError> {
        let mut names = self.location.list_children()?;
        names.retain(|name| self.run(name).is_ok());
        Ok(names)
    }

    /// Returns the notes of one kind.
    pub fn notes(&self, kind: &str) -> Notes {
        Notes { location: self.location.join(NOTES).join(kind) }
    }
}

impl fmt::Display for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.location.fmt(formatter)
    }
}

/// Small named records of one kind, which belong to no run. Every method blocks.
#[derive(Debug, Clone)]
pub struct Notes {
    location: Location,
}

impl Notes {
    /// Stores a note. Returns `false`, and changes nothing, if the name is taken.
    pub fn create(&self, name: &str, note: &impl Serialize) -> Result<bool, StoreError> {
        self.location.join_checked(name)?.create_record(note)
    }

    /// Reads the note called `name`, or returns `None` if there is none.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, StoreError> {
        self.location.join_checked(name)?.read_record()
    }

    /// Lists the names of the notes, in order.
    pub fn names(&self) -> Result<Vec<String>, StoreError> {
        self.location.list_children()
    }

    /// Removes the note called `name`, if there is one.
    pub fn remove(&self, name: &str) -> Result<(), StoreError> {
        self.location.join_checked(name)?.remove()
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
