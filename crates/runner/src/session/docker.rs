//! This module connects a command to the Docker engine of this machine.

use std::sync::Arc;

use canarygrid_worker::{Engine, Installer, SandboxError};

use crate::events::{EventSink, ProgressEvent};

/// A connection to Docker, with an installer that reports its steps as events.
pub(crate) struct LocalDocker {
    engine: Engine,
    pub(crate) installer: Arc<Installer>,
}

impl LocalDocker {
    /// Connects to Docker. The caller must call [`Self::close`], even if its work fails.
    pub(crate) async fn connect(events: &EventSink) -> Result<Self, SandboxError> {
        let engine = Engine::connect().await?;
        let events = events.clone();
        let installer = Installer::new(engine.clone(), move |step| {
            events.send(ProgressEvent::InstallStep(step.to_owned()));
        });
        Ok(Self { engine, installer: Arc::new(installer) })
    }

    /// Waits until Docker has removed the containers that are no longer used.
    pub(super) async fn wait_for_cleanup(&self) {
        self.engine.wait_for_cleanup().await;
    }

    /// Waits until Docker has removed everything that was started through this connection.
    pub(crate) async fn close(self) {
        drop(self.installer);
        self.engine.wait_for_cleanup().await;
    }
}
