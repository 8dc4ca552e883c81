//! This module reads the runs of a history, in which each release is gated against the one before.

use canarygrid_analysis::{Policy, Prices, ProbesByArm, Side, Status, Verdict, name_copied_arm};

use crate::error::Result;
use crate::findings::Findings;
use crate::pairing::pair_across;
use crate::run::Run;

/// The runs of a history have a series whose name starts with this.
pub const HISTORY_SERIES_START: &str = "history-";

/// The two releases of a gate's run, each with its side on every route.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GatedReleases {
    /// These are the sides of the first arm.
    pub baseline: Vec<Side>,
    /// These are the sides of the other arm.
    pub candidate: Vec<Side>,
    probes: ProbesByArm,
}

/// What one run says about its candidate.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HistoryStep {
    /// These compare the candidate with the run's own baseline.
    pub findings: Findings,
    /// These are the run's two releases.
    pub releases: GatedReleases,
    /// This is the verdict on the candidate against the first release of the history.
    pub verdict_against_first: Verdict,
}

/// This reads the runs of one history, oldest release first.
pub struct HistoryReader<'a> {
    policy: &'a Policy,
    prices: &'a Prices,
    first: Option<GatedReleases>,
}

impl GatedReleases {
    /// Reads the run of a gate.
    pub fn read(run: &Run, prices: &Prices) -> Result<Self> {
        let first_arm = run.plan.arms.first().map(|arm| arm.name.as_str());
        let is_baseline =
            |side: &Side| Some(name_copied_arm(&side.name).unwrap_or(&side.name)) == first_arm;
        let (baseline, candidate) = run.sides(prices)?.into_iter().partition(is_baseline);
        Ok(Self { baseline, candidate, probes: run.probes()? })
    }

    /// Judges this run's candidate against the baseline of `other`, which may be the same run.
    pub(crate) fn judge_against_baseline(&self, other: &Self, policy: &Policy) -> Findings {
        self.judge_against(&other.baseline, &other.probes, policy)
    }

    /// Judges this run's candidate against the candidate of `other`.
    pub fn judge_against_candidate(&self, other: &Self, policy: &Policy) -> Findings {
        self.judge_against(&other.candidate, &other.probes, policy)
    }

    /// Returns whether the candidate should be the baseline of the next release. One that solves
    /// nothing, or never reaches the model, would leave nothing to compare with.
    pub fn has_usable_candidate(&self) -> bool {
        let works = |side: &Side| side.count(Status::Passed) > 0 && !side.fingerprints.is_empty();
        self.candidate.iter().any(works) || !self.baseline.iter().any(works)
    }

    fn judge_against(&self, sides: &[Side], probes: &ProbesByArm, policy: &Policy) -> Findings {
        let [baselines, candidates] =
            [sides, &self.candidate].map(|sides| sides.iter().collect::<Vec<_>>());
        // With no pairs, the verdict is inconclusive.
        let pairs = pair_across(&baselines, &candidates).unwrap_or_default();
        Findings::of_probed_pairs(&pairs, [probes, &self.probes], policy)
    }
}

impl<'a> HistoryReader<'a> {
    /// Returns a reader that judges by this policy and these prices.
    pub fn new(policy: &'a Policy, prices: &'a Prices) -> Self {
        Self { policy, prices, first: None }
    }

    /// Reads the next run. The baseline of the first run that is read is the first release.
    pub fn read(&mut self, run: &Run) -> Result<HistoryStep> {
        let releases = GatedReleases::read(run, self.prices)?;
        let first = self.first.get_or_insert_with(|| releases.clone());
        Ok(HistoryStep {
            findings: releases.judge_against_baseline(&releases, self.policy),
            verdict_against_first: releases
                .judge_against_baseline(first, self.policy)
                .judgement
                .verdict,
            releases,
        })
    }
}

/// Returns a key that sorts names by the numbers in them, so that `1.9` comes before `1.10`.
pub fn order_by_numbers(name: &str) -> Vec<u64> {
    name.split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}
