//! This module defines the errors that can hold up a scheduled run. They are logged or announced,
//! and never end the coordinator.

use canarygrid_store::StoreError;

use crate::error::{Classify, ErrorKind};
use crate::grid::GridError;
use crate::notices::WebhookError;
use crate::planning::PlanError;

/// A step of a scheduled run failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum ScheduleError {
    #[error(transparent)]
    Webhook(#[from] WebhookError),
    #[error("its next rounds were submitted, but no trial was queued")]
    NothingQueued,
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Grid(#[from] GridError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Classify for ScheduleError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Webhook(_) | Self::NothingQueued => ErrorKind::Infrastructure,
            Self::Plan(error) => error.kind(),
            Self::Grid(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}
