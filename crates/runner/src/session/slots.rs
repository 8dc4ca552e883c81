//! This module decides how many trials run at once on this machine, if the user has not said.

use std::num::NonZero;

use crate::planning::RunRequest;

/// This many more trials run at once when some of them only wait, whatever the number of cores.
const WAITING_SLOTS: u32 = 4;

/// Returns the number of cores, or 1 if it is unknown.
pub(crate) fn count_cores() -> NonZero<u32> {
    let cores = std::thread::available_parallelism().ok();
    cores.and_then(|cores| cores.try_into().ok()).unwrap_or(NonZero::<u32>::MIN)
}

pub(super) fn count_slots(request: &RunRequest) -> NonZero<u32> {
    count_cores().saturating_add(if request.has_waiting_trials() { WAITING_SLOTS } else { 0 })
}
