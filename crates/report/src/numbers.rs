//! This module formats numbers, so that every report and page writes them in the same way.

use std::fmt;

use canarygrid_analysis::{Metric, MetricChange};
use canarygrid_wire::UsageSource;

/// This is written in place of a value that is unknown. An unknown value is never written as zero.
pub(crate) const UNKNOWN: &str = "?";
/// This is written in place of a change when both sides have the same value.
pub(crate) const UNCHANGED: &str = "=";

const MS_PER_SECOND: u64 = 1000;
const MS_PER_MINUTE: u64 = 60_000;

/// The value of a metric. It is displayed with its unit, and with a `~` if it is an estimate.
#[derive(Debug, Clone, Copy)]
pub struct MetricValue {
    /// The metric decides the unit.
    pub metric: Metric,
    /// An unknown value is `None`, and is displayed as `?`.
    pub value: Option<f64>,
    /// This says where the token counts came from, and so whether tokens and money are estimates.
    pub tokens_source: UsageSource,
}

impl MetricValue {
    fn is_estimate(self) -> bool {
        let depends_on_tokens =
            matches!(self.metric, Metric::TokensIn | Metric::TokensOut) || self.metric.is_money();
        depends_on_tokens && self.tokens_source == UsageSource::Estimated
    }
}

impl fmt::Display for MetricValue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some(value) = self.value else {
            return formatter.write_str(UNKNOWN);
        };
        if self.is_estimate() {
            formatter.write_str("~")?;
        }

        let text = match self.metric {
            Metric::DurationMs => format_seconds(value),
            Metric::CostUsd => format_dollars(value),
            metric if metric.is_share() => format_rate(value),
            _ => format_number(value),
        };
        formatter.write_str(&text)
    }
}

/// Formats the value of a metric as [`MetricValue`] displays it.
pub(crate) fn format_metric(
    metric: Metric,
    value: Option<f64>,
    tokens_source: UsageSource,
) -> String {
    MetricValue { metric, value, tokens_source }.to_string()
}

/// Formats a number below 100 with at most one decimal, and a larger one like `12,345`.
pub fn format_number(value: f64) -> String {
    if value < 100.0 {
        return format!("{value:.1}").trim_end_matches(".0").to_owned();
    }
    let digits = format!("{value:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Formats a count with its noun, such as `1 trial` or `2 trials`.
pub fn format_count(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{count} {noun}s") }
}

/// Formats a rate from 0 to 1 as a whole percentage, such as `80%`.
pub fn format_rate(rate: f64) -> String {
    format!("{:.0}%", rate * 100.0)
}

/// Formats an amount of US dollars. Smaller amounts get more decimals.
pub fn format_dollars(usd: f64) -> String {
    match usd {
        0.0 => "$0".to_owned(),
        ..0.001 => format!("${usd:.6}"),
        ..0.01 => format!("${usd:.4}"),
        ..0.1 => format!("${usd:.3}"),
        ..100.0 => format!("${usd:.2}"),
        _ => format!("${}", format_number(usd)),
    }
}

/// Formats a duration in the unit that suits its length, such as `80 ms` or `2 min 5 s`.
pub(crate) fn format_duration(milliseconds: u64) -> String {
    match milliseconds {
        ..MS_PER_SECOND => format!("{milliseconds} ms"),
        MS_PER_SECOND..MS_PER_MINUTE => format_seconds(milliseconds as f64),
        _ => {
            let minutes = milliseconds / MS_PER_MINUTE;
            let seconds = milliseconds % MS_PER_MINUTE / MS_PER_SECOND;
            format!("{minutes} min {seconds} s")
        }
    }
}

fn format_seconds(milliseconds: f64) -> String {
    format!("{:.1} s", milliseconds / MS_PER_SECOND as f64)
}

/// Formats a change as a percentage of the baseline, such as `+12.5%`.
pub(crate) fn format_percent_change(change: &MetricChange) -> String {
    match change.percent {
        Some(0.0) => UNCHANGED.to_owned(),
        percent => format_signed_percent(percent),
    }
}

/// Formats a change in percent, which is `None` if the baseline is zero.
pub(crate) fn format_signed_percent(percent: Option<f64>) -> String {
    match percent {
        Some(percent) => format!("{percent:+.1}%"),
        None => "from 0".to_owned(),
    }
}
