//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::AcceptanceCriterion as Promise;
pub use crate::AttemptOutput as Course;
pub use crate::BlockingRules as Blocking;
pub use crate::CalibrationOptions as Question;
pub use crate::ComparisonSize as Shape;
pub use crate::DiscardedAttempts as Discarded;
pub use crate::InterimAnalysis as Look;
pub use crate::LeaderboardEntry as Standing;
pub use crate::MetricChange as Change;
pub use crate::RateKind as Rate;
pub use crate::ReplayOutcome as Replayed;
pub use crate::RequiredRate as Requirement;
pub use crate::Resampling as Sampling;
pub use crate::ScenarioLength as Length;
pub use crate::SimulatedChange as Injection;
pub use crate::TierLimits as Limits;
pub use crate::ToolShift as Shift;
pub use crate::TranscriptTotals as Totals;
pub use crate::TrialsNeeded as Need;
pub use crate::build_leaderboard as leaderboard;
pub use crate::find_divergence as divergence;
pub use crate::measure_acceptance as acceptance;

impl crate::FingerprintChange {
    /// Returns the entry for `gate.accept` that accepts this change and no other.
    pub fn token(&self) -> String {
        self.accept_entry()
    }
}

impl crate::Difference {
    /// Returns a fingerprint's value as reports show it.
    pub fn spell(value: &serde_json::Value) -> String {
        Self::format_value(value)
    }
}

impl crate::Metric {
    /// Returns whether this metric's tier can decide a verdict in `mode`.
    pub fn counts_in(self, mode: canarygrid_wire::Mode) -> bool {
        self.affects_verdict_in(mode)
    }
}
