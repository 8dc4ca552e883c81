//! These modules take a submission from a client's request to its end.
//!
//! Each step goes to the store before the queue, and may be repeated. So if a coordinator is killed
//! halfway through a step, the next one to look at the submission completes it.

mod lifecycle;
mod lookup;
mod recovery;
mod submit;

pub(crate) use lifecycle::{close, halt, list_open, rebuild_queue};
pub(crate) use lookup::{find_latest, load, load_latest};
pub(crate) use submit::submit;
