//! The gateway stands between one trial's harness and its model, and records all that passes.
//!
//! It listens on no socket. The sandbox's relay hands it connections through [`Gateway::serve`].

mod answer;
mod budget;
mod egress;
mod lanes;
mod live;
mod pace;
mod provider;
mod recorder;
mod replay;
mod scripted;
mod server;

pub use budget::{Halt, Ledger, Meter, check_priced};
pub use provider::{Provider, ProviderError, mask};
pub use replay::Recording;
pub use scripted::{Script, Skipped};
pub use server::{Gateway, Model, PORT};
