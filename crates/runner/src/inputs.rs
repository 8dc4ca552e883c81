//! This module collects the files that a plan refers to, until the client uploads them.

use std::collections::BTreeMap;
use std::io;

use canarygrid_scenarios::{Digest, Tree};

/// Packed file trees, such as scenarios and overlays. Equal trees are stored once.
#[derive(Default)]
pub(crate) struct Inputs(BTreeMap<Digest, Vec<u8>>);

/// A file tree could not be packed into an archive.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct PackError(io::Error);

impl Inputs {
    /// Packs `files`, and returns the digest by which a plan refers to them.
    pub(crate) fn add(&mut self, files: &Tree) -> Result<Digest, PackError> {
        let archive = files.pack().map_err(PackError)?;
        let digest = Digest::of(&archive);
        self.0.insert(digest.clone(), archive);
        Ok(digest)
    }

    pub(crate) fn into_archives(self) -> impl Iterator<Item = Vec<u8>> {
        self.0.into_values()
    }
}
