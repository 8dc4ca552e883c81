//! Reads stored runs into what is compared and shown. Every call blocks.

mod alignment;
mod attempt;
mod compat;
mod dossier;
mod error;
mod findings;
mod pairing;
mod rows;
mod run;
pub mod sources;
mod timeline;

pub use alignment::{Alignment, Departure, Row};
pub use attempt::Evidence;
pub use compat::*;
pub use dossier::TrialDetails;
pub use error::EvidenceError;
pub use findings::Findings;
pub use pairing::{Pair, PairingError, pair_across, pair_within};
pub use rows::StoredTrial;
pub use run::Run;
pub use timeline::{Action, Event, ToolUse};
