//! How numbers are written for a reader.

use canarygrid_analysis::{Change, Metric, Tier};
use canarygrid_wire::Source;

use crate::Cell;

const UNKNOWN: &str = "?";

pub(crate) fn number(value: f64) -> String {
    if value < 100.0 {
        return format!("{value:.1}").trim_end_matches(".0").to_owned();
    }
    let digits = format!("{value:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A tilde marks an estimate.
pub(crate) fn measure(metric: Metric, value: Option<f64>, tokens_source: Source) -> Cell {
    let estimated = matches!(metric, Metric::TokensIn | Metric::TokensOut | Metric::CostUsd)
        && tokens_source == Source::Estimated;
    let mark = if estimated { "~" } else { "" };
    Cell::figure(match value {
        None => UNKNOWN.to_owned(),
        Some(value) if metric == Metric::DurationMs => format!("{:.1} s", value / 1000.0),
        Some(value) if metric == Metric::CostUsd => format!("{mark}{}", dollars(value)),
        Some(value) if metric.is_share() => format!("{:.0}%", value * 100.0),
        Some(value) => format!("{mark}{}", number(value)),
    })
}

pub(crate) fn percent(change: &Change) -> String {
    match change.percent {
        Some(0.0) => "=".to_owned(),
        Some(percent) => format!("{percent:+.1}%"),
        None => "from 0".to_owned(),
    }
}

pub(crate) fn before_and_after(change: &Change) -> String {
    if change.baseline == change.candidate {
        "=".to_owned()
    } else {
        format!("{} → {}", number(change.baseline), number(change.candidate))
    }
}

/// Green is left plain, so that the eye goes to the rest.
pub(crate) fn tiered(figure: Option<(String, Tier)>) -> Cell {
    match figure {
        None => Cell::figure(UNKNOWN),
        Some((text, Tier::Green)) => Cell::figure(text),
        Some((text, tier)) => Cell::figure(text).tinted(tier),
    }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn sentence(clause: &str) -> String {
    format!("{}.", clause.trim_end_matches('.'))
}

pub(crate) fn or_unknown(figure: Option<String>) -> Cell {
    Cell::figure(figure.as_deref().unwrap_or(UNKNOWN))
}

pub(crate) fn dollars(usd: f64) -> String {
    match usd {
        ..0.1 => format!("${usd:.3}"),
        ..100.0 => format!("${usd:.2}"),
        _ => format!("${}", number(usd)),
    }
}
