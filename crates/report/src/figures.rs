//! How numbers are written for a reader.

use std::fmt;

use canarygrid_analysis::{Change, Metric, Tier};
use canarygrid_wire::Source;

use crate::Cell;

pub(crate) const UNKNOWN: &str = "?";

pub(crate) fn number(value: f64) -> String {
    if value < 100.0 {
        return format!("{value:.1}").trim_end_matches(".0").to_owned();
    }
    let digits = format!("{value:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A metric's value, written with its unit. A tilde marks an estimate.
#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub metric: Metric,
    pub value: Option<f64>,
    pub tokens_source: Source,
}

impl fmt::Display for Reading {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { metric, value, tokens_source } = *self;
        let estimated = matches!(metric, Metric::TokensIn | Metric::TokensOut | Metric::CostUsd)
            && tokens_source == Source::Estimated;
        let mark = if estimated { "~" } else { "" };
        match value {
            None => out.write_str(UNKNOWN),
            Some(value) if metric == Metric::DurationMs => write!(out, "{:.1} s", value / 1000.0),
            Some(value) if metric == Metric::CostUsd => write!(out, "{mark}{}", dollars(value)),
            Some(value) if metric.is_share() => out.write_str(&rate(value)),
            Some(value) => write!(out, "{mark}{}", number(value)),
        }
    }
}

pub(crate) fn measure(metric: Metric, value: Option<f64>, tokens_source: Source) -> Cell {
    Cell::figure(Reading { metric, value, tokens_source })
}

pub fn rate(rate: f64) -> String {
    format!("{:.0}%", rate * 100.0)
}

pub(crate) fn duration(millis: u64) -> String {
    match millis {
        ..1000 => format!("{millis} ms"),
        1000..60_000 => format!("{:.1} s", millis as f64 / 1000.0),
        _ => format!("{} min {} s", millis / 60_000, millis / 1000 % 60),
    }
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

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn sentence(clause: &str) -> String {
    format!("{}.", clause.trim_end_matches('.'))
}

pub(crate) fn capitalized(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(crate) fn or_unknown(figure: Option<String>) -> Cell {
    Cell::figure(figure.as_deref().unwrap_or(UNKNOWN))
}

pub(crate) fn dollars(usd: f64) -> String {
    match usd {
        0.0 => "$0".to_owned(),
        ..0.1 => format!("${usd:.3}"),
        ..100.0 => format!("${usd:.2}"),
        _ => format!("${}", number(usd)),
    }
}
