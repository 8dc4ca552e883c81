//! This module builds the report of `canarygrid diff`, which may cover both routes.

use canarygrid_analysis::{FingerprintChange, MeanChange, Metric, Side, describe_broken_prefix};
use canarygrid_wire::Route;

use super::harness_changes::arm_diff;
use crate::document::Document;
use crate::numbers::format_metric;

/// Builds the report of the changes between two sides, with their route and their input tokens.
pub fn route_diff(sides: [&Side; 2], changes: &[FingerprintChange], full: bool) -> Document {
    let mut document = arm_diff(sides.map(Side::summary).each_ref(), changes, full);
    let route = match sides.map(|side| side.route().unwrap_or(Route::Proxy)) {
        [before, after] if before == after => format!("On the {before} route"),
        [before, after] => {
            format!(
                "The routes differ ({before} and {after}), which confounds the harness's effect"
            )
        }
    };
    if let Some(clause) = describe_broken_prefix(sides) {
        document.insert_below_heading(format!("Cache: {clause}."));
    }
    document.insert_below_heading(format!("{route}: {}.", describe_input(sides)));
    document
}

fn describe_input(sides: [&Side; 2]) -> String {
    let [before, after] = sides.map(Side::summary);
    let Some(change) = MeanChange::between(&before, &after, Metric::TokensIn) else {
        return "input tokens unknown".to_owned();
    };
    let percent = change.percent.map_or("from 0".to_owned(), |percent| format!("{percent:+.1}%"));
    format!(
        "{} → {} input tokens ({percent})",
        format_metric(Metric::TokensIn, Some(change.baseline), before.tokens_source),
        format_metric(Metric::TokensIn, Some(change.candidate), after.tokens_source),
    )
}
