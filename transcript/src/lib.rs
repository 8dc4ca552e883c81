//! One transcript format for every harness: ATIF, built from the wire and from native logs.

mod aider;
mod atif;
mod family;
mod from_wire;
mod native;
mod shell;

pub use atif::{
    Agent, CallExtra, Content, Metrics, Observation, ObservationResult, Speaker, Step, ToolCall,
    Trajectory, TrajectoryExtra,
};
pub use family::{Family, ToolFamilies};
pub use from_wire::from_wire;
pub use native::LogFormat;
pub use shell::shell_family;
