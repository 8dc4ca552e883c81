//! This module keeps earlier names of public items, so that programs written against them still build.

use std::convert::Infallible;
use std::time::Duration;

use canarygrid_store::Store;

use crate::{Coordinator, QueueError};

impl Coordinator {
    /// This is the earlier name of [`Coordinator::shared`].
    #[deprecated(note = "use `shared`")]
    pub async fn standing(
        store: Store,
        redis: Option<&str>,
        lease: Duration,
    ) -> Result<Self, QueueError> {
        Self::shared(store, redis, lease).await
    }

    /// This is the earlier name of [`Coordinator::run_upkeep`].
    #[deprecated(note = "use `run_upkeep`")]
    pub async fn keep_up(self) -> Infallible {
        self.run_upkeep().await
    }
}
