//! This module keeps sandboxes for a short while between two uses.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::running::Sandbox;
use crate::sync::lock;

/// A sandbox that nobody has taken after this long is removed.
const MAX_IDLE_TIME: Duration = Duration::from_secs(10);

/// Running sandboxes that nobody is using. They are removed when this value is dropped.
#[derive(Default)]
pub(crate) struct SpareSandboxes(Mutex<Vec<Spare>>);

struct Spare {
    /// Two sandboxes of one kind can stand in for each other.
    kind: String,
    /// This is emptied when the sandbox is taken, or has been idle for too long.
    slot: Arc<Mutex<Option<Sandbox>>>,
}

impl SpareSandboxes {
    /// Keeps a sandbox for the next caller that asks for its `kind`.
    pub(crate) fn keep(&self, kind: String, sandbox: Sandbox) {
        let slot = Arc::new(Mutex::new(Some(sandbox)));
        let expiring = Arc::downgrade(&slot);
        lock(&self.0).push(Spare { kind, slot });

        tokio::spawn(async move {
            tokio::time::sleep(MAX_IDLE_TIME).await;
            if let Some(slot) = expiring.upgrade() {
                lock(&slot).take();
            }
        });
    }

    /// Returns the sandbox of this kind that has waited longest, if one is left.
    pub(crate) fn take(&self, kind: &str) -> Option<Sandbox> {
        let mut spares = lock(&self.0);
        let mut of_kind = spares.extract_if(.., |spare| spare.kind == kind);
        of_kind.find_map(|spare| lock(&spare.slot).take())
    }
}
