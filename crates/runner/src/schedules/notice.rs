//! This module writes the message with which a scheduled run is announced, and posts it to a webhook.

use std::time::Duration;

use canarygrid_analysis::{ArmSummary, Comparison, JudgedProbe, Side, Tier, Verdict};
use canarygrid_evidence::Findings;
use canarygrid_report::describe_money;
use serde::Serialize;

use super::error::ScheduleError;
use crate::results::count_missing_results;

const POST_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_DETAIL_LINES: usize = 12;

/// What a scheduled run tells its team. It is stored as a note, and posted as JSON.
#[derive(Serialize)]
pub(super) struct Notice {
    run: String,
    /// This is the name of a verdict, or `error`.
    pub(super) verdict: &'static str,
    /// This is true if someone should look at the run.
    pub(super) alert: bool,
    text: String,
}

impl Notice {
    /// Builds the notice for a run that reached no verdict.
    pub(super) fn for_error(run: &str, reason: &str) -> Self {
        let text = format!("{run} has no verdict: {reason}");
        Self { run: run.to_owned(), verdict: "error", alert: true, text }
    }

    /// Builds the notice for a run that was judged. `unsubmitted_trials` counts the trials that the
    /// gate would have needed next, if the run ended before its verdict was final.
    pub(super) fn for_findings(run: &str, findings: &Findings, unsubmitted_trials: usize) -> Self {
        match findings.judgement.comparisons.first() {
            Some(comparison) if !comparison.scenarios.is_empty() => {
                let missing = count_missing_results(&findings.sides) + unsubmitted_trials;
                Self::for_comparison(run, comparison, &findings.judgement.probes_of(0), missing)
            }
            _ => Self::for_error(run, find_detail(&findings.sides).unwrap_or("no trial finished")),
        }
    }

    fn for_comparison(
        run: &str,
        comparison: &Comparison,
        probes: &[&JudgedProbe],
        missing_trials: usize,
    ) -> Self {
        let drift = list_drift(comparison);
        let verdict = comparison.verdict.name();
        let mut text = format!(
            "{}{}: {} → {}, in {run}: {}",
            verdict.to_uppercase(),
            if drift.is_empty() { "" } else { ", with drift" },
            name_release(&comparison.baseline),
            name_release(&comparison.candidate),
            describe_money(&comparison.money()),
        );

        let mut details = comparison.reasons.clone();
        details.extend(drift.iter().map(|change| format!("drift: {change}")));
        if missing_trials > 0 {
            details.push(format!("trials with no result: {missing_trials}"));
        }
        details.extend(comparison.caveats.iter().cloned());
        for line in details.iter().take(MAX_DETAIL_LINES) {
            text.push_str("\n• ");
            text.push_str(line);
        }
        if let Some(loss) = probes.iter().find(|probe| probe.result.regression) {
            text.push_str("\nTo repeat the first loss: ");
            text.push_str(&loss.command);
        }

        let alert = comparison.verdict != Verdict::Pass || !drift.is_empty() || missing_trials > 0;
        Self { run: run.to_owned(), verdict, alert, text }
    }

    pub(super) async fn post(&self, webhook: &reqwest::Url) -> Result<(), ScheduleError> {
        self.send(webhook).await.map_err(|error| ScheduleError::Webhook(error.without_url()))
    }

    async fn send(&self, webhook: &reqwest::Url) -> reqwest::Result<()> {
        let client = reqwest::Client::builder().timeout(POST_TIMEOUT).build()?;
        let response = client.post(webhook.clone()).json(&self.to_slack_message()).send().await?;
        response.error_for_status()?;
        Ok(())
    }

    /// Escapes the text for Slack, which shows `text` and ignores the notice's other fields.
    fn to_slack_message(&self) -> serde_json::Value {
        let escaped = self.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let mut message = serde_json::json!(self);
        message["text"] = escaped.into();
        message["mrkdwn"] = false.into();
        message
    }
}

/// Returns the first explanation of what went wrong in any trial.
fn find_detail(sides: &[Side]) -> Option<&str> {
    sides.iter().flat_map(|side| &side.trials).find_map(|trial| trial.detail.as_deref())
}

/// Names an arm by its exact version if it has one, because `latest` would tell the reader nothing.
fn name_release(arm: &ArmSummary) -> String {
    match (&arm.harness, &arm.version) {
        (Some(harness), Some(version)) => format!("{harness}@{version}"),
        _ => arm.name.clone(),
    }
}

/// Lists the changes that are real but do not block. Against a pinned baseline they add up
/// from night to night.
fn list_drift(comparison: &Comparison) -> Vec<String> {
    if let Some(gate) = &comparison.gate {
        return gate.drift.clone();
    }
    let mut drift = Vec::new();
    for (metric, change) in &comparison.suite {
        // A red change is among the reasons, unless it is a fall in tokens that did not block.
        let is_unreported = match change.tier {
            Tier::Green => false,
            Tier::Yellow => true,
            Tier::Red => comparison.verdict == Verdict::Pass,
        };
        if is_unreported
            && !metric.is_latency()
            && metric.affects_verdict_in(comparison.baseline.mode)
            && let Some(percent) = change.percent
        {
            drift.push(format!("{} {percent:+.1}%", metric.name()));
        }
    }
    drift
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::{Metric, Policy, Status, TrialRow};
    use canarygrid_wire::Mode;

    use super::*;

    fn scripted_side(version: &str, status: Status, tokens: f64) -> Side {
        let mut row = TrialRow::new(version, "task", 1);
        row.status = status;
        row.mode = Mode::Scripted;
        row.harness = Some("agent".to_owned());
        row.version = Some(version.to_owned());
        row.measures.values.insert(Metric::TokensIn, tokens);
        Side::new(version, vec![row])
    }

    /// Announces `candidate` against a baseline that passes with 1000 tokens.
    fn announce(candidate: Side, unsubmitted_trials: usize) -> Notice {
        let sides = vec![scripted_side("1", Status::Passed, 1000.0), candidate];
        let findings = Findings::of_arms(sides, &Policy::default());
        Notice::for_findings("nightly", &findings, unsubmitted_trials)
    }

    #[test]
    fn a_clean_pass_is_no_alert() {
        let notice = announce(scripted_side("2", Status::Passed, 1000.0), 0);

        assert!(notice.text.starts_with("PASS: agent@1 → agent@2, in nightly"), "{}", notice.text);
        assert!(notice.text.ends_with("dollars a trial unknown, cache hits unknown"));
        assert!(!notice.alert);
    }

    #[test]
    fn a_large_fall_in_tokens_passes_and_is_reported() {
        let notice = announce(scripted_side("2", Status::Passed, 700.0), 0);

        assert_eq!(notice.verdict, "pass");
        assert!(notice.text.contains("\n• drift: tokens_in -30.0%"), "{}", notice.text);
    }

    #[test]
    fn a_pass_with_drift_is_an_alert() {
        let notice = announce(scripted_side("2", Status::Passed, 1100.0), 0);

        assert!(notice.text.starts_with("PASS, with drift: "), "{}", notice.text);
        assert!(notice.text.contains("\n• drift: tokens_in +10.0%"), "{}", notice.text);
        assert!(notice.alert);
    }

    #[test]
    fn a_pass_that_lacks_trials_is_an_alert() {
        let notice = announce(scripted_side("2", Status::Passed, 1000.0), 14);

        assert!(notice.text.contains("trials with no result: 14"), "{}", notice.text);
        assert!(notice.alert);
    }

    #[test]
    fn a_run_with_nothing_to_compare_says_what_went_wrong() {
        let mut candidate = scripted_side("2", Status::InfrastructureError, 0.0);
        candidate.trials[0].detail = Some("the provider is down".to_owned());

        let notice = announce(candidate, 0);
        assert_eq!(notice.text, "nightly has no verdict: the provider is down");
        assert_eq!((notice.verdict, notice.alert), ("error", true));
    }

    #[test]
    fn text_from_a_trial_cannot_use_the_markup_of_slack() {
        let message = Notice::for_error("nightly", "<!channel> & more").to_slack_message();

        assert_eq!(message["text"], "nightly has no verdict: &lt;!channel&gt; &amp; more");
        assert_eq!(message["mrkdwn"], false);
    }
}
