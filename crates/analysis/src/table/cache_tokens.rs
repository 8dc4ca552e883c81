//! This module holds the two columns of the trial table that count the cache's reads and writes.
//!
//! [`TrialRow`] can gain no field, so these counts are kept beside the rows, by `trial_id`.

use std::collections::HashMap;

use canarygrid_transcript::Trajectory;
use canarygrid_wire::Mode;
use serde::Serialize;

use super::cells::Cells;
use crate::TrialRow;

pub(super) const READ_COLUMN: &str = "cache_read_tokens";
pub(super) const WRITE_COLUMN: &str = "cache_write_tokens";

/// These are the parts of a trial's `tokens_in` that went through the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CacheTokens {
    /// This many tokens were read from the cache.
    pub read: u64,
    /// This many tokens were billed as writes to it.
    pub written: u64,
}

/// This holds the cache's tokens for the trials of which they are known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CacheTokensByTrial(HashMap<String, CacheTokens>);

impl CacheTokens {
    /// Returns the counts of a transcript, or `None` if neither a provider nor a simulation gave any.
    pub fn of(transcript: &Trajectory, mode: Mode) -> Option<Self> {
        let usage = transcript.spend().known()?;
        let is_counted = mode == Mode::Live || transcript.has_simulated_cache();
        is_counted.then_some(Self { read: usage.cache_read, written: usage.cache_write })
    }

    /// Reads the counts in a row of a table, which has them only if it has both.
    pub(super) fn read_cells(cells: &Cells) -> Result<Option<Self>, String> {
        let counts = cells.count(READ_COLUMN)?.zip(cells.count(WRITE_COLUMN)?);
        Ok(counts.map(|(read, written)| Self { read: read as u64, written: written as u64 }))
    }
}

impl CacheTokensByTrial {
    /// Records the counts of a trial. A row with no `trial_id` cannot have any.
    pub fn insert(&mut self, row: &TrialRow, tokens: CacheTokens) {
        self.0.extend(row.trial_id.clone().map(|id| (id, tokens)));
    }

    /// Returns the counts of a trial, if they are known.
    pub fn get(&self, row: &TrialRow) -> Option<CacheTokens> {
        self.0.get(row.trial_id.as_ref()?).copied()
    }

    /// Adds the trials of another source.
    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
