//! This module reads how many tokens each trial read from the cache and wrote to it.

use std::path::Path;

use canarygrid_analysis::{CacheTokens, CacheTokensByTrial, TrialTable};
use canarygrid_store::RunFolder;

use super::error::SourceError;
use super::files::read_file;
use super::read::for_each_transcript;

/// Returns the counts of the trials in those sources that are run folders or trial tables.
pub fn read_cache_tokens(sources: &[impl AsRef<Path>]) -> Result<CacheTokensByTrial, SourceError> {
    let mut tokens_by_trial = CacheTokensByTrial::default();
    for source in sources.iter().map(AsRef::as_ref) {
        if RunFolder::at(source).holds_a_run() {
            for_each_transcript(source, &mut |_warning| {}, |row, transcript| {
                if let Some(tokens) = CacheTokens::of(&transcript, row.mode) {
                    tokens_by_trial.insert(&row, tokens);
                }
                Ok::<(), SourceError>(())
            })?;
        } else if let Some(table) = read_if_table(source) {
            tokens_by_trial.append(table.cache_tokens);
        }
    }
    Ok(tokens_by_trial)
}

fn read_if_table(source: &Path) -> Option<TrialTable> {
    // A pipe cannot be read a second time.
    if !source.is_file() {
        return None;
    }
    let bytes = read_file(source).ok()?;
    TrialTable::read(str::from_utf8(&bytes).ok()?, &mut |_warning| {}).ok()
}
