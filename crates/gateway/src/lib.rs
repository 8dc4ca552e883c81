//! The gateway stands between one trial's harness and its model, and records every call.
//!
//! A request passes through three stages, which `server.rs` connects:
//!
//! 1. `route` decides what the request is for.
//! 2. `record` adds it to the wire log, in the right lane.
//! 3. `back_end` answers it from a script, a recording or a provider.
//!
//! A request for another host goes to `proxy` instead of a back end. On the direct route the
//! gateway answers for the vendor's host itself, with the certificate in `vendor_identity`.
//!
//! The gateway listens on no socket. The sandbox's relay hands it each connection through
//! [`Gateway::serve`].

mod back_end;
mod budget;
mod compat;
mod context;
mod event_stream;
mod http;
mod last_calls;
mod options;
mod provider;
mod proxy;
mod rate_limiter;
mod record;
mod route;
mod server;
mod stopwatch;
mod tasks;
mod vendor_identity;
mod wire_clock;

pub use back_end::{BackEnd, Recording, Script, SkippedStep};
pub use budget::{Halt, Ledger, Meter, check_priced};
pub use compat::*;
pub use options::GatewayOptions;
pub use provider::{
    AskError, Provider, ProviderCredentials, ProviderError, ProviderOptions, ProviderOptionsError,
    mask_secret,
};
pub use route::PORT;
pub use server::Gateway;
pub use stopwatch::Stopwatch;
pub use vendor_identity::{CertificateError, VendorIdentity};
