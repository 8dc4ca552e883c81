//! This module defines the arguments that say which trials to compare, and reads those trials.

use std::path::{Path, PathBuf};

use canarygrid_analysis::Policy;
use canarygrid_evidence::Findings;
use canarygrid_runner::results::{ComparedSource, compare_sources};
use canarygrid_runner::settings::Settings;

use super::selection::SelectionArgs;
use crate::exit::Result;

/// The arguments that `compare` and `accept` share.
#[derive(clap::Args)]
pub(crate) struct SourcesArgs {
    /// A run folder, a baseline file, a trial table or transcripts. Given alone, its first arm is the baseline for the others
    #[arg(value_name = "BASELINE|RUN")]
    baseline: PathBuf,
    /// A second source. Where either has several arms, they are paired by name
    candidate: Option<PathBuf>,
    /// Take only this arm as the baseline
    #[arg(long, value_name = "NAME")]
    baseline_arm: Option<String>,
    /// Take only this arm as the candidate
    #[arg(long, value_name = "NAME")]
    candidate_arm: Option<String>,
    #[command(flatten)]
    selection: SelectionArgs,
}

/// The one or two sources that the arguments name.
pub(crate) struct Sources<'a> {
    args: &'a SourcesArgs,
    pub(crate) first: ComparedSource<'a>,
    second: Option<ComparedSource<'a>>,
}

impl SourcesArgs {
    pub(crate) fn read(&self, settings: &Settings) -> Result<Sources<'_>> {
        let read = |path| -> Result<ComparedSource> {
            let trials = self.selection.read_trials(&[path], settings)?;
            Ok(ComparedSource { path, sides: trials.sides, probes: trials.probes })
        };
        let first = read(&self.baseline)?;
        Ok(Sources { args: self, first, second: self.candidate.as_deref().map(read).transpose()? })
    }

    pub(crate) fn paths(&self) -> Vec<&Path> {
        [self.baseline.as_path()].into_iter().chain(self.candidate.as_deref()).collect()
    }

    /// Returns whether the user asks for one source's versions, each against the one before it.
    pub(crate) fn asks_for_timeline(&self) -> bool {
        let names_an_arm = self.baseline_arm.is_some() || self.candidate_arm.is_some();
        self.selection.is_by_version() && self.candidate.is_none() && !names_an_arm
    }

    /// Returns the flags that choose the same trials.
    pub(crate) fn list_flags(&self) -> Vec<String> {
        let mut flags = self.selection.list_flags();
        flags.extend(self.baseline_arm.iter().map(|arm| format!("--baseline-arm={arm}")));
        flags.extend(self.candidate_arm.iter().map(|arm| format!("--candidate-arm={arm}")));
        flags
    }
}

impl Sources<'_> {
    pub(crate) fn compare(&self, policy: Policy) -> Result<Findings> {
        let SourcesArgs { baseline_arm, candidate_arm, .. } = self.args;
        Ok(compare_sources(
            &self.first,
            self.second.as_ref(),
            baseline_arm.as_deref(),
            candidate_arm.as_deref(),
            policy,
        )?)
    }
}
