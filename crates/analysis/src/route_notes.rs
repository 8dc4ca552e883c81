//! This module writes the note that names a comparison's route, and reads it back.

use canarygrid_wire::Route;

use crate::side::Side;

const DIRECT_NOTE: &str = "on the direct route: the harness calls its vendor's own address";
const PROXY_NOTE: &str =
    "on the proxy route: the harness is given a base URL, as behind a company's gateway";

/// Returns the note on the route that both sides ran on, if they share one.
pub(crate) fn note_shared_route(sides: [&Side; 2]) -> Option<String> {
    match sides.map(Side::route) {
        [Some(Route::Direct), Some(Route::Direct)] => Some(DIRECT_NOTE.to_owned()),
        [Some(Route::Proxy), Some(Route::Proxy)] => Some(PROXY_NOTE.to_owned()),
        _ => None,
    }
}

/// Returns the route that one of these caveats names.
pub(crate) fn find_noted_route(caveats: &[String]) -> Option<Route> {
    caveats.iter().find_map(|caveat| match caveat.as_str() {
        DIRECT_NOTE => Some(Route::Direct),
        PROXY_NOTE => Some(Route::Proxy),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Comparison, Policy, Status, TrialRow, judge, read_baseline, write_baseline};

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
