//! This module holds what all the scheduled runs of one coordinator share.

use std::time::Duration;

use canarygrid_clock::Clock;
use canarygrid_store::Store;

use super::notes::ScheduleNotes;
use crate::grid::GridClient;
use crate::settings::Settings;

/// What all the scheduled runs of one coordinator share.
pub(super) struct SchedulerContext<'a> {
    pub(super) settings: &'a Settings,
    pub(super) store: Store,
    pub(super) notes: ScheduleNotes,
    pub(super) client: GridClient,
    pub(super) clock: Clock,
    /// The lease sets the pace, because it says how soon the operator wants a death noticed.
    pub(super) lease: Duration,
}
