//! This module holds what all the scheduled runs of one coordinator share.

use std::sync::Arc;
use std::time::Duration;

use canarygrid_clock::Clock;
use canarygrid_store::Store;
use jiff::Timestamp;

use super::notes::ScheduleNotes;
use crate::grid::GridClient;
use crate::settings::Settings;

/// What all the scheduled runs of one coordinator share.
#[derive(Clone)]
pub(super) struct SchedulerContext {
    pub(super) settings: Arc<Settings>,
    pub(super) store: Store,
    pub(super) notes: ScheduleNotes,
    pub(super) client: GridClient,
    pub(super) clock: Clock,
    pub(super) started_at: Timestamp,
    /// The lease sets the pace, because it says how soon the operator wants a death noticed.
    pub(super) lease: Duration,
    /// This coordinator listens here. Links lead to it unless the settings give another address.
    pub(super) own_url: Option<String>,
}
