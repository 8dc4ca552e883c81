//! This module records what became of each commit, so that mining can be resumed.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::MiningError;
use super::recipe::Recipe;

/// The name is hidden, so that a search for scenarios passes over it.
const FILE: &str = ".mining.json";
const FORMAT: u32 = 1;

/// What became of one commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MinedCommit {
    pub commit: String,
    /// This is the name of its scenario, if it was kept.
    pub scenario: Option<String>,
    /// This says why it was dropped, if it was. Any detail follows a colon.
    pub dropped: Option<String>,
    /// This is true if its prompt may say too little.
    pub is_thin: bool,
}

/// The commits whose tests were run for one folder of scenarios.
#[derive(Serialize, Deserialize)]
pub(super) struct Ledger {
    format: u32,
    recipe: Recipe,
    commits: Vec<MinedCommit>,
    #[serde(skip)]
    folder: PathBuf,
}

impl Ledger {
    /// Opens the ledger in `folder`. Another recipe may do better, so the drops of one do not count.
    pub(super) fn open(folder: &Path, recipe: &Recipe) -> Result<Self, MiningError> {
        let path = folder.join(FILE);
        let mut commits = Vec::new();
        if path.exists() {
            let stored = serde_json::from_slice::<Self>(&std::fs::read(&path)?).ok();
            let stored = stored.filter(|stored| stored.format == FORMAT);
            let stored = stored.ok_or(MiningError::BadLedger { path })?;
            commits = stored.commits;
            commits.retain(|commit| commit.scenario.is_some() || stored.recipe == *recipe);
        }
        Ok(Self { format: FORMAT, recipe: recipe.clone(), commits, folder: folder.to_owned() })
    }

    pub(super) fn find(&self, hash: &str) -> Option<&MinedCommit> {
        self.commits.iter().find(|mined| mined.commit == hash)
    }

    /// Records a commit, in place of anything that was known of it.
    pub(super) fn record(&mut self, mined: MinedCommit) -> io::Result<()> {
        self.commits.retain(|earlier| earlier.commit != mined.commit);
        self.commits.push(mined);

        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.persist(self.folder.join(FILE))?;
        Ok(())
    }
}
