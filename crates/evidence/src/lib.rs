//! This crate reads what is stored about trials, and turns it into what is compared and shown.
//!
//! [`Run`] reads a run folder through `canarygrid-store`, and [`sources`] reads any path that a user
//! may give. The results are the sides and trial rows of `canarygrid-analysis`, and the details
//! that reports and the dashboard show. Every function that reads blocks its thread.

mod alignment;
mod compat;
mod error;
mod event;
mod findings;
mod history;
mod pairing;
mod run;
mod scenario_facts;
mod sides;
pub mod sources;
mod stored_attempt;
mod stored_trial;
mod timeline;
mod trial_details;

pub use alignment::{AlignedRow, Alignment, CallDifference};
pub use compat::*;
pub use error::EvidenceError;
pub use event::{Action, TimelineEvent, ToolUse};
pub use findings::Findings;
pub use history::{
    GatedReleases, HISTORY_SERIES_START, HistoryReader, HistoryStep, order_by_numbers,
};
pub use pairing::{Pair, PairingError, pair_across, pair_within};
pub use run::Run;
pub use scenario_facts::ScenarioFacts;
pub use stored_attempt::StoredAttempt;
pub use stored_trial::StoredTrial;
pub use trial_details::TrialDetails;
