//! Containers with our guest program as PID 1.

mod command;
mod container;
mod engine;
mod image;
#[path = "../../guest/message.rs"]
#[allow(dead_code, reason = "the guest uses the rest")]
mod message;
mod orphans;
mod relay;
mod session;
mod volume;

pub(crate) use command::{Command, End, Finished, User};
pub(crate) use container::{Confinement, Container, Mount};
pub use engine::{Engine, Health, SandboxError};
pub(crate) use image::{Image, TemporaryImage};
pub(crate) use session::Sandbox;
pub(crate) use volume::{Draft, Volume};

pub(crate) const GUEST_PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/guest"));
/// Where the volume that holds the guest program is mounted.
pub(crate) const GUEST_FOLDER: &str = "/opt/canarygrid";
/// Marks every container and volume that we make.
const LABEL: &str = "canarygrid";

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::message::Message;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_frame_decodes_whole_or_not_at_all(user: u32, folder: String, argv: Vec<String>, cut: prop::sample::Index) {
            let message = Message::Run { user, group: 7, spare: 1, folder: folder.into(), env: vec![String::new()], argv };
            let frame = &message.encode()[4..];
            prop_assert_eq!(Message::decode(&frame[..cut.index(frame.len())]), None);
            prop_assert_eq!(Message::decode(frame), Some(message));
        }
    }
}
