//! The coordinator queues a run's trials, leases them to workers and stores what comes back.
//!
//! It knows no harness by name and holds nothing that the store cannot rebuild. So any number of
//! coordinators may serve one grid, and any of them may be killed at any moment.
//!
//! Each module uses only those below it in this table.
//!
//! | Module | Its job |
//! |---|---|
//! | `coordinator` | Builds a [`Coordinator`] and its routes. Start reading here. |
//! | `access` | Checks the token of every request. |
//! | `services` | Answers the calls of clients and workers, and `/metrics`. |
//! | `upkeep` | Follows the queue, repairs it, and reclaims expired leases. |
//! | `attempts` | Assigns an attempt to a worker, counts its spending, and ends it. |
//! | `submissions` | Accepts a run, queues its trials, and halts or finishes it. |
//! | `retries` | Gives up a lost attempt, and decides whether its trial is tried again. |
//! | `scheduler` | Chooses the run and the arm that a worker gets next. |
//! | `state` | Holds what all of the above share, such as the store and the queue. |
//! | `queue` | Holds the waiting trials and the leases, in memory or in Redis. |

mod access;
mod attempts;
mod compat;
mod coordinator;
mod counters;
mod mutex;
mod proto_conversions;
mod queue;
mod retries;
mod scheduler;
mod services;
mod state;
mod store_calls;
mod stored_submission;
mod submissions;
mod upkeep;

pub use access::Access;
pub use coordinator::{Coordinator, CoordinatorBuilder};
pub use queue::QueueError;
