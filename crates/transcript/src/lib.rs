//! One transcript format for every harness: ATIF, built from the wire and from native logs.

mod aider;
mod atif;
mod captured;
mod edits;
mod family;
mod from_wire;
mod native;
mod plain_command;
mod prices;
mod shell;
mod usage;

pub use atif::{
    Agent, CallExtra, Content, Observation, ObservationResult, Speaker, Step, ToolCall, Trajectory,
    TrajectoryExtra, TrialLabel,
};
pub use captured::{Capture, CaptureError, CaptureFormat, Session, Warning, read_capture};
pub use edits::{EditKind, FileEdit};
pub use family::{Family, ToolFamilies};
pub use from_wire::from_wire;
pub use native::LogFormat;
pub use prices::Prices;
pub use shell::shell_family;
pub use usage::{Metrics, ModelSpend};
