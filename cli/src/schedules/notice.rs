//! What a scheduled run has to tell its team.

use std::time::Duration;

use canarygrid_analysis::{Comparison, Side, Status, Tier, Verdict, judge};
use canarygrid_evidence::Run;
use canarygrid_store::RunFolder;
use serde::Serialize;

use crate::config::Config;
use crate::exit::{Failure, Result};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_LINES: usize = 12;

#[derive(Serialize)]
pub(super) struct Notice {
    run: String,
    /// A verdict, or `error`.
    pub(super) verdict: &'static str,
    /// Whether someone should look.
    pub(super) alert: bool,
    text: String,
}

impl Notice {
    pub(super) fn of_trouble(run: &str, why: &str) -> Self {
        Self {
            run: run.to_owned(),
            verdict: "error",
            alert: true,
            text: format!("{run} has no verdict: {why}"),
        }
    }

    pub(super) fn of_run(run: &str, folder: RunFolder, config: &Config) -> Self {
        let sides = match Run::open(folder).and_then(|run| run.sides(&config.prices)) {
            Ok(sides) => sides,
            Err(failure) => return Self::of_trouble(run, &failure.to_string()),
        };
        match judge(sides.first().zip(sides.last()), &config.policy()).comparisons.first() {
            Some(comparison) if !comparison.scenarios.is_empty() => {
                Self::of(run, comparison, &sides)
            }
            _ => {
                let details =
                    sides.iter().flat_map(|side| &side.trials).find_map(|it| it.detail.as_deref());
                Self::of_trouble(run, details.unwrap_or("no trial finished"))
            }
        }
    }

    fn of(run: &str, comparison: &Comparison, sides: &[Side]) -> Self {
        let drift = drift(comparison);
        let missing: usize = sides
            .iter()
            .map(|side| side.count(Status::InfrastructureError) + side.count(Status::Pending))
            .sum();
        let [baseline, candidate] = [&comparison.baseline, &comparison.candidate].map(|arm| {
            let release = arm.harness.as_ref().zip(arm.version.as_ref());
            release.map_or(arm.name.clone(), |(harness, version)| format!("{harness}@{version}"))
        });
        let (verdict, with) =
            (comparison.verdict.name(), if drift.is_empty() { "" } else { ", with drift" });
        let lines = (comparison.reasons.iter().cloned())
            .chain(drift.iter().map(|drift| format!("drift: {drift}")))
            .chain((missing > 0).then(|| format!("trials with no result: {missing}")))
            .chain(comparison.caveats.iter().cloned());
        let lines: String = lines.take(MAX_LINES).map(|line| format!("\n• {line}")).collect();
        Self {
            run: run.to_owned(),
            verdict,
            alert: comparison.verdict != Verdict::Pass || !drift.is_empty() || missing > 0,
            text: format!(
                "{}{with}: {baseline} → {candidate}, in {run}{lines}",
                verdict.to_uppercase()
            ),
        }
    }

    /// Slack reads `text`, and ignores the rest.
    pub(super) async fn post(&self, webhook: &reqwest::Url) -> Result<()> {
        let mut message = serde_json::json!(self);
        message["text"] =
            self.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").into();
        message["mrkdwn"] = false.into();
        let posted = async {
            let client = reqwest::Client::builder().timeout(TIMEOUT).build()?;
            client.post(webhook.clone()).json(&message).send().await?.error_for_status()
        };
        posted.await.map(drop).map_err(|error| {
            Failure::infrastructure(format!("the webhook: {}", error.without_url()))
        })
    }
}

/// Changes that are real, but too small to block. Against a pinned baseline they add up night by night.
fn drift(comparison: &Comparison) -> Vec<String> {
    if let Some(gate) = &comparison.gate {
        return gate.drift.clone();
    }
    let moved = comparison
        .suite
        .iter()
        .filter(|(metric, change)| !metric.is_latency() && change.tier == Tier::Yellow);
    moved
        .filter_map(|(metric, change)| Some(format!("{} {:+.1}%", metric.name(), change.percent?)))
        .collect()
}
