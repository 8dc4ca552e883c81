//! This module carries out one attempt at a trial. Start reading at `attempt.rs`, which lists the
//! stages in order.
//!
//! Each stage returns a type of its own, or else an `AttemptError`:
//!
//! ```text
//! assignment --> PreparedTrial --> AgentResult --> GradedOutcome --> AttemptReport
//!                prepare.rs        agent.rs, or    grading/          record.rs
//!                                  saved_work.rs
//! ```

mod account;
mod agent;
mod agent_env;
mod agent_result;
mod agent_sandbox;
mod attempt;
mod command_line;
mod conversation;
mod direct_route;
mod grading;
mod harbor;
mod idle_time;
mod launch;
mod outcome;
mod overlay;
mod paths;
mod prepare;
mod record;
mod reported_error;
mod reuse;
mod sandbox_death;
mod saved_work;
mod snapshot;
mod stop;
#[cfg(test)]
mod test_support;
mod transcript;
mod turns;
mod workspace;

pub(crate) use attempt::run_attempt;
pub use grading::BROKEN_CHECK;
