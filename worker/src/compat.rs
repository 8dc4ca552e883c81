//! This module keeps earlier names of public items, so that programs written against them still build.

use canarygrid_store::Outcome;

pub use crate::Capabilities as Grant;
pub use crate::EngineHealth as Health;
pub use crate::InstalledHarness as Installed;
pub use crate::PruneSummary as Pruned;
use crate::attempt_error::AttemptError;
use crate::{Engine, InstallError, SandboxError};

impl Engine {
    /// Calls [`Engine::claim_worker_name`].
    #[deprecated(note = "use `claim_worker_name`")]
    pub async fn succeed(&mut self, worker: &str) -> Result<usize, SandboxError> {
        self.claim_worker_name(worker).await
    }

    /// Calls [`Engine::wait_for_cleanup`].
    #[deprecated(note = "use `wait_for_cleanup`")]
    pub async fn settle(&self) {
        self.wait_for_cleanup().await;
    }
}

impl From<SandboxError> for Outcome {
    fn from(error: SandboxError) -> Self {
        AttemptError::from(error).into()
    }
}

impl From<InstallError> for Outcome {
    fn from(error: InstallError) -> Self {
        AttemptError::from(error).into()
    }
}
