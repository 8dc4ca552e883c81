//! The gateway stands between one trial's harness and its model, and records all that passes.
//!
//! It listens on no socket. The sandbox's relay hands it connections through [`Gateway::serve`].

mod answer;
mod lanes;
mod live;
mod provider;
mod recorder;
mod replay;
mod scripted;
mod server;

pub use provider::{Provider, ProviderError};
pub use replay::Recording;
pub use scripted::{Script, Skipped};
pub use server::{Gateway, Model};
