//! Where harnesses' own logs depart from the wire.

use canarygrid_analysis::{Agreement, LogCheck, Tier, Totals};

use crate::figures::{counted, number};
use crate::{Cell, Document};

pub fn log_checks(checks: &[LogCheck]) -> Document {
    let differing = checks.iter().filter(|check| check.agreement == Agreement::Differs).count();
    let mut document = Document::default();
    document.heading(format!(
        "{} checked, {differing} with a difference that nothing explains",
        counted(checks.len(), "log")
    ));
    document.table(
        ["arm", "scenario", "trial", "log", "calls", "tokens in", "tokens out", "the log"],
        checks.iter().map(row),
    );
    document.paragraph("Figures are the wire's, which every report uses. The log's follow in brackets where they differ.");
    document
}

fn row(check: &LogCheck) -> Vec<Cell> {
    let both = |part: fn(Totals) -> Option<u64>| {
        let [wire, logged] = [check.wire, check.logged]
            .map(|totals| part(totals).map_or_else(|| "?".to_owned(), |it| number(it as f64)));
        Cell::figure(if wire == logged { wire } else { format!("{wire} ({logged})") })
    };
    vec![
        check.arm.as_str().into(),
        check.scenario.as_str().into(),
        Cell::figure(check.trial),
        check.log.as_str().into(),
        both(|totals| Some(totals.tool_call_count)),
        both(|totals| totals.tokens_in),
        both(|totals| totals.tokens_out),
        match check.agreement {
            Agreement::Exact => "agrees".into(),
            Agreement::OmitsSideCalls => "omits side calls".into(),
            Agreement::Rounded => "rounds its figures".into(),
            Agreement::TokensUnknown => "agrees on calls; tokens are unknown".into(),
            Agreement::Differs => Cell::from("differs").tinted(Tier::Yellow),
        },
    ]
}
