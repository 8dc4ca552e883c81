//! These tests check which broken prefix a comparison names.

use canarygrid_analysis::*;
use serde_json::json;

use crate::support::{build_side, compare, converse, take};

/// Returns a harness whose system prompt changes once, in the request at `changed_at`.
fn take_with_change_at(changed_at: usize) -> Fingerprint {
    take(&converse(|position, request| {
        if position >= changed_at {
            request["system"] = json!("Work\nharder.");
        }
    }))
}

fn describe(before: &Fingerprint, after: &Fingerprint) -> Option<String> {
    describe_broken_prefix([&build_side(&[before]), &build_side(&[after])])
}

#[test]
fn a_break_is_named_with_its_request_and_place_and_with_the_side_that_has_it() {
    let [steady, early, late] = [0, 1, 2].map(take_with_change_at);
    let rest = "cached prefix in task0: request 3 of the main conversation changes system from \
                `Work.` to `Work\\nharder.`";

    assert_eq!(describe(&steady, &steady), None);
    for (before, after, subject) in [
        (&steady, &late, "arm breaks its"),
        (&early, &late, "arm breaks its"),
        (&late, &late, "both sides break their"),
        (&late, &steady, "only arm breaks its"),
    ] {
        let clause = describe(before, after).unwrap();
        assert!(clause.starts_with(&format!("{subject} {rest}")), "{clause}");
    }
}

#[test]
fn a_break_alone_does_not_block_and_no_baseline_quotes_it() {
    let side = build_side(&[&take_with_change_at(1)]);

    let comparison = compare(&side, &side, &Policy::default());

    assert_eq!(comparison.verdict, Verdict::Pass);
    assert!(comparison.caveats.iter().any(|caveat| caveat.contains("cached prefix")));
    assert!(!write_baseline(&[side]).contains("harder"));
}
