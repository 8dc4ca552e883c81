//! This module says which route a side ran on.
//!
//! A side records the direct route as one of its labels, which baseline files keep. A run that
//! checks both routes has each arm twice: under its own name on the proxy route, and as a copy on
//! the direct route. The copy's name has a suffix, which trial tables keep too.

use canarygrid_wire::Route;

use crate::side::{DIRECT_LABEL_ENDING, Side};

const DIRECT_COPY_SUFFIX: &str = "+direct";

/// Returns the name of the copy of `arm` that runs on the direct route.
pub fn name_direct_copy(arm: &str) -> String {
    format!("{arm}{DIRECT_COPY_SUFFIX}")
}

/// Returns the name of the arm of which `arm` is the copy on the direct route, if it is one.
pub fn name_copied_arm(arm: &str) -> Option<&str> {
    arm.strip_suffix(DIRECT_COPY_SUFFIX)
}

impl Side {
    /// Records that the side's trials ran on the direct route.
    pub fn mark_as_direct(&mut self) {
        self.labels.insert(format!("{}{DIRECT_LABEL_ENDING}", self.name));
    }

    /// Returns the route of the side's trials, or `None` if its source does not record one.
    pub fn route(&self) -> Option<Route> {
        if self.labels.iter().any(|label| label.ends_with(DIRECT_LABEL_ENDING)) {
            Some(Route::Direct)
        } else if self.resources.is_some() {
            // Only a run or a baseline file records resources, and it would have had the label.
            Some(Route::Proxy)
        } else {
            name_copied_arm(&self.name).map(|_| Route::Direct)
        }
    }
}

/// Returns the routes of a baseline and a candidate, if they are known to differ.
pub(crate) fn find_different_routes([baseline, candidate]: [&Side; 2]) -> Option<[Route; 2]> {
    let (before, after) = (baseline.route()?, candidate.route()?);
    (before != after).then_some([before, after])
}
