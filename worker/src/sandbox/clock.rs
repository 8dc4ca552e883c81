//! This module moves the date and time that a sandbox's processes see. It embeds the library in
//! `worker/preload/`, which they must load.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::TreeEntry;
use tokio::sync::mpsc::UnboundedSender;

use super::command::{EnvVars, UserId};
use super::error::SandboxError;
use super::message::GuestMessage;
use super::preload_paths::{CONNECTION_MARK, OFFSET_LINK};
use super::running::Sandbox;

/// This is the library, as `build.rs` compiled it.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/clock.so"));
const LIBRARY_FILE: &str = "/run/canarygrid/clock/clock.so";
const MARKS_FOLDER: &str = "/run/canarygrid/clock/marks";
const PRELOAD_VARIABLE: &str = "LD_PRELOAD";

/// The clock of the processes that load the library. It can be moved while a command runs.
#[derive(Clone)]
pub(crate) struct SandboxClock {
    to_guest: UnboundedSender<GuestMessage>,
}

impl SandboxClock {
    /// Puts the library into `sandbox` for the processes of `user`, and adds it to their `env`.
    pub(crate) fn install(sandbox: &Sandbox, user: UserId, env: &mut EnvVars) -> Self {
        sandbox.write(LIBRARY_FILE, UserId::ROOT, TreeEntry::text(LIBRARY));
        sandbox.make_folder(MARKS_FOLDER, user, 0o755);

        let libraries = match env.iter().rfind(|(name, _)| name == PRELOAD_VARIABLE) {
            Some((_, others)) => format!("{LIBRARY_FILE}:{others}"),
            None => LIBRARY_FILE.to_owned(),
        };
        env.push((PRELOAD_VARIABLE.to_owned(), libraries));

        let clock = Self { to_guest: sandbox.sender() };
        clock.set_ahead(0);
        clock
    }

    /// Sets the clock `seconds` ahead of the real one, before any later request is carried out.
    pub(crate) fn set_ahead(&self, seconds: u64) {
        let (path, target) = (to_path(OFFSET_LINK), seconds.to_string().into());
        self.to_guest.send(GuestMessage::MakeLink { path, owner: UserId::ROOT.0, target }).ok();
    }

    /// Returns whether a process with this clock has opened a network connection. It also removes
    /// whatever else has been written beside the mark, so call it once the processes have ended.
    pub(crate) async fn take_connection_mark(
        self,
        sandbox: &mut Sandbox,
    ) -> Result<bool, SandboxError> {
        let marks = sandbox.read_files(to_path(CONNECTION_MARK)).await?;
        sandbox.empty_folder(MARKS_FOLDER);
        Ok(!marks.is_empty())
    }
}

fn to_path(path: &CStr) -> PathBuf {
    Path::new(OsStr::from_bytes(path.to_bytes())).to_owned()
}
