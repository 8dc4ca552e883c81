//! This module says which route a side ran on, and writes the notes on routes in a comparison.
//!
//! A side records the direct route as one of its labels, which baseline files keep. A run that
//! checks both routes has each arm twice: under its own name on the proxy route, and as a copy on
//! the direct route. The copy's name has a suffix, which trial tables keep too.

use canarygrid_wire::Route;

use crate::{Comparison, Side};

const DIRECT_COPY_SUFFIX: &str = "+direct";
pub(crate) const DIRECT_LABEL_ENDING: &str = " runs on the direct route";
const DIRECT_NOTE: &str = "on the direct route: the harness calls its vendor's own address";
const PROXY_NOTE: &str =
    "on the proxy route: the harness is given a base URL, as behind a company's gateway";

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

impl Comparison {
    /// Returns the route that both sides ran on. It is `None` if their routes differ, or if no side
    /// of the whole judgement is on the direct route, so that there is nothing to tell apart.
    pub fn route(&self) -> Option<Route> {
        self.caveats.iter().find_map(|caveat| match caveat.as_str() {
            DIRECT_NOTE => Some(Route::Direct),
            PROXY_NOTE => Some(Route::Proxy),
            _ => None,
        })
    }
}

/// Returns the routes of a baseline and a candidate, if they are known to differ.
pub(crate) fn find_different_routes([baseline, candidate]: [&Side; 2]) -> Option<[Route; 2]> {
    let (before, after) = (baseline.route()?, candidate.route()?);
    (before != after).then_some([before, after])
}

/// Names the route that the sides of each comparison share, if any side is on the direct route.
pub(crate) fn note_shared_routes(comparisons: &mut [Comparison], pairs: &[[&Side; 2]]) {
    if !pairs.iter().flatten().any(|side| side.route() == Some(Route::Direct)) {
        return;
    }
    for (comparison, sides) in comparisons.iter_mut().zip(pairs) {
        let note = match sides.map(Side::route) {
            [Some(Route::Direct), Some(Route::Direct)] => DIRECT_NOTE,
            [Some(Route::Proxy), Some(Route::Proxy)] => PROXY_NOTE,
            _ => continue,
        };
        comparison.caveats.insert(0, note.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Policy, Status, TrialRow, judge, read_baseline, write_baseline};

    fn build_side(name: &str, route: Route) -> Side {
        let trial = TrialRow { status: Status::Passed, ..TrialRow::new(name, "task", 1) };
        let mut side =
            Side { resources: Some("2 cpus".to_owned()), ..Side::new(name, vec![trial]) };
        if route == Route::Direct {
            side.mark_as_direct();
        }
        side
    }

    #[test]
    fn a_baseline_file_keeps_the_route_and_other_sources_have_none() {
        for &route in Route::ALL {
            let stored = read_baseline(&write_baseline(&[build_side("a", route)])).unwrap();
            assert_eq!(stored[0].route(), Some(route));
        }
        assert_eq!(Side::new("a", Vec::new()).route(), None);
    }

    #[test]
    fn routes_are_named_only_if_some_side_is_direct_and_a_difference_is_flagged() {
        let (proxy, direct) = (build_side("a", Route::Proxy), build_side("b", Route::Direct));
        let pairs = [(&proxy, &proxy), (&direct, &direct), (&proxy, &direct)];

        let comparisons = judge(pairs, &Policy::default()).comparisons;

        let routes: Vec<_> = comparisons.iter().map(Comparison::route).collect();
        assert_eq!(routes, [Some(Route::Proxy), Some(Route::Direct), None]);
        assert!(comparisons[2].caveats[0].starts_with("the routes differ (proxy and direct)"));
        assert_eq!(judge([pairs[0]], &Policy::default()).comparisons[0].route(), None);
    }
}
