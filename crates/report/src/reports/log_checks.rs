//! This module builds the report that compares each harness's own log with the wire log, which is
//! what the gateway recorded.

use canarygrid_analysis::{Agreement, LogCheck, Tier};

use crate::document::{Cell, Document};
use crate::numbers::{UNKNOWN, format_count, format_number};

/// Builds a report with one row for each log that was checked.
pub fn log_checks(checks: &[LogCheck]) -> Document {
    let differing = checks.iter().filter(|check| check.agreement == Agreement::Differs).count();

    let mut document = Document::default();
    document.heading(format!(
        "{} checked, {differing} with a difference that nothing explains",
        format_count(checks.len(), "log")
    ));
    document.table(
        ["arm", "scenario", "trial", "log", "calls", "tokens in", "tokens out", "the log"],
        checks.iter().map(build_row),
    );
    document.paragraph(
        "Figures are the wire's, which every report uses. The log's follow in brackets where they \
         differ.",
    );
    document
}

fn build_row(check: &LogCheck) -> Vec<Cell> {
    let LogCheck { wire, logged, .. } = check;
    vec![
        Cell::from(&check.arm),
        Cell::from(&check.scenario),
        Cell::number(check.trial),
        Cell::from(check.log.as_str()),
        build_totals_cell(Some(wire.tool_call_count), Some(logged.tool_call_count)),
        build_totals_cell(wire.tokens_in, logged.tokens_in),
        build_totals_cell(wire.tokens_out, logged.tokens_out),
        build_agreement_cell(check),
    ]
}

/// Shows the wire's total, and then the log's total in brackets if it differs.
fn build_totals_cell(wire: Option<u64>, logged: Option<u64>) -> Cell {
    let wire = format_total(wire);
    let logged = format_total(logged);
    if wire == logged { Cell::number(wire) } else { Cell::number(format!("{wire} ({logged})")) }
}

fn format_total(total: Option<u64>) -> String {
    match total {
        Some(total) => format_number(total as f64),
        None => UNKNOWN.to_owned(),
    }
}

fn build_agreement_cell(check: &LogCheck) -> Cell {
    match check.agreement {
        Agreement::Exact => "agrees".into(),
        Agreement::OmitsSideCalls => "omits side calls".into(),
        Agreement::Rounded => "rounds its figures".into(),
        Agreement::TokensUnknown => "agrees on calls; tokens are unknown".into(),
        Agreement::Differs => Cell::from("differs").tinted(Tier::Yellow),
    }
}
