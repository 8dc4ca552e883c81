//! This module writes the message with which a run is announced.

use canarygrid_analysis::{AcceptedChange, BlockingChange, Comparison, Side, Tier, Verdict};
use canarygrid_evidence::Findings;
use canarygrid_report::{UpgradeSummary, describe_money, printable, summarize};
use canarygrid_scenarios::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::results::count_missing_results;

/// Notes beyond this many are left to the report. What blocks is never left out.
const MAX_CAVEATS: usize = 5;
const SHORT_TEXT_CHARS: usize = 1000;
const LINK_START: &str = "\nThe report: ";

/// What a run tells its team. It is stored as a note, and posted as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub(crate) run: String,
    /// This is the name of a verdict, or `error`.
    pub(crate) verdict: String,
    /// This is true if someone should look at the run.
    pub(crate) alert: bool,
    pub(crate) text: String,
    /// The first release posted a notice before it stored it, and did not write this field.
    #[serde(default)]
    pub(crate) needs_post: bool,
    /// This is a digest of what the notice says, without the figures that vary from run to run.
    #[serde(default)]
    gist: Option<Digest>,
    #[serde(skip)]
    blocking: Vec<BlockingChange>,
    /// These hold the sizes of which the team was last told. A larger change is news.
    #[serde(default)]
    announced: Vec<AcceptedChange>,
}

impl Notice {
    /// Builds the notice for a run that reached no verdict.
    pub(crate) fn for_error(run: &str, reason: &str) -> Self {
        Self {
            run: run.to_owned(),
            verdict: "error".to_owned(),
            alert: true,
            text: printable(&format!("{run} has no verdict: {reason}")),
            needs_post: false,
            gist: None,
            blocking: Vec::new(),
            announced: Vec::new(),
        }
    }

    /// Builds the notice for a run that was judged. `unsubmitted_trials` counts the trials that the
    /// gate would have needed next, if the run ended before its verdict was final.
    pub(crate) fn for_findings(run: &str, findings: &Findings, unsubmitted_trials: usize) -> Self {
        let summaries = summarize(&findings.judgement);
        let Some(summary) =
            summaries.first().filter(|first| !first.deciding_comparison().scenarios.is_empty())
        else {
            return Self::for_error(
                run,
                find_detail(&findings.sides).unwrap_or("no trial finished"),
            );
        };
        let comparison = summary.deciding_comparison();
        let missing_trials = count_missing_results(&findings.sides) + unsubmitted_trials;
        let drift = list_drift(comparison);
        let releases = [&comparison.baseline, &comparison.candidate].map(|arm| match arm.version {
            Some(_) => arm.release(),
            None => arm.title(),
        });

        let mut text = printable(&format!(
            "{}{}: {}, in {run}: {}",
            summary.verdict.name().to_uppercase(),
            if drift.is_empty() { "" } else { ", with drift" },
            releases.join(" → "),
            describe_money(&comparison.money()),
        ));
        let mut notes: Vec<String> =
            drift.iter().map(|change| format!("drift: {change}")).collect();
        if missing_trials > 0 {
            notes.push(format!("trials with no result: {missing_trials}"));
        }
        notes.extend(comparison.caveats.iter().take(MAX_CAVEATS).cloned());
        add_summary(&mut text, summary, &notes);
        if let Some(loss) = findings.judgement.probes.iter().find(|probe| probe.result.regression) {
            text += &format!("\nTo repeat the first loss: {}", printable(&loss.command));
        }

        let blocking = findings.judgement.blocking.iter().filter(|change| !change.accepted);
        let blocking: Vec<BlockingChange> = blocking.cloned().collect();
        let changed: Vec<_> = blocking.iter().map(|found| &found.change).collect();
        let drifting: Vec<_> = drift.iter().map(|change| change.split(' ').next()).collect();
        let gist = json!([releases, summary.verdict, changed, drifting]);
        // A run that lacks evidence needs someone's attention each time.
        let is_settled = missing_trials == 0 && summary.verdict != Verdict::Inconclusive;
        Self {
            run: run.to_owned(),
            verdict: summary.verdict.name().to_owned(),
            alert: summary.verdict != Verdict::Pass || !drift.is_empty() || missing_trials > 0,
            text,
            needs_post: false,
            gist: is_settled.then(|| Digest::of(gist.to_string().as_bytes())),
            announced: blocking.iter().map(AcceptedChange::new).collect(),
            blocking,
        }
    }

    /// Builds the notice for a new release. `since_previous` compares it with the release before it,
    /// unless that is the pinned one.
    pub(crate) fn for_release(
        run: &str,
        against_pin: &Findings,
        since_previous: Option<&Findings>,
        unsubmitted_trials: usize,
    ) -> Self {
        let mut notice = Self::for_findings(run, against_pin, unsubmitted_trials);
        if let Some(comparison) = against_pin.judgement.comparisons.first() {
            let release = printable(&comparison.candidate.release());
            notice.text = format!("{release} is out.\n{}", notice.text);
        }
        for summary in since_previous.iter().flat_map(|findings| summarize(&findings.judgement)) {
            let title = format!("New since {}:", summary.deciding_comparison().baseline.release());
            add_list(&mut notice.text, Some(&title), &summary.sentences);
        }
        notice
    }

    /// Adds the address of the whole report.
    pub(crate) fn with_link(self, link: &str) -> Self {
        Self { text: format!("{}{LINK_START}{}", self.text, printable(link)), ..self }
    }

    /// Returns the notice with only the start of its text, which has the verdict, and its link.
    pub(super) fn shorten(&self) -> Self {
        let link = self.text.rfind(LINK_START).map_or("", |start| &self.text[start..]);
        Self { text: format!("{:.SHORT_TEXT_CHARS$}…{link}", self.text), ..self.clone() }
    }

    /// Marks a notice that nobody receives, so that no later one counts as a repeat of it.
    pub(crate) fn forget_gist(&mut self) {
        self.gist = None;
    }

    /// Returns whether this is an alert that tells the team nothing that `earlier` did not.
    pub(crate) fn repeats(&self, earlier: &Self) -> bool {
        let is_known = |found| earlier.announced.iter().any(|known| known.covers(found));
        self.alert
            && self.gist.is_some()
            && self.gist == earlier.gist
            && self.blocking.iter().all(is_known)
    }

    /// Marks the notice as a repeat of `earlier`. It keeps the sizes that were posted, so a change
    /// that grows a little each night is posted again in the end.
    pub(crate) fn mark_as_repeat(&mut self, earlier: Self) {
        self.announced = earlier.announced;
    }
}

/// Returns the address of a run on the dashboard at `dashboard_url`. A run's name needs no escaping.
pub(crate) fn link_to_run(dashboard_url: &str, run: &str) -> String {
    format!("{}/run?run={run}", dashboard_url.trim_end_matches('/'))
}

fn add_summary(text: &mut String, summary: &UpgradeSummary, notes: &[String]) {
    add_list(text, None, &summary.sentences);
    add_list(text, Some("Why there is no pass:"), &summary.list_reasons());
    add_list(text, Some("Accepted:"), &summary.list_accepted());
    add_list(text, Some("Also note:"), notes);
}

fn add_list(text: &mut String, title: Option<&str>, lines: &[String]) {
    if let Some(title) = title.filter(|_| !lines.is_empty()) {
        *text += &format!("\n{}", printable(title));
    }
    for line in lines {
        *text += &format!("\n• {}", printable(line));
    }
}

/// Returns the first explanation of what went wrong in any trial.
fn find_detail(sides: &[Side]) -> Option<&str> {
    sides.iter().flat_map(|side| &side.trials).find_map(|trial| trial.detail.as_deref())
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
        assert!(notice.text.contains("dollars a trial unknown, cache hits unknown"));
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
        assert_eq!((&*notice.verdict, notice.alert), ("error", true));
    }

    #[test]
    fn only_the_same_alert_about_the_same_versions_is_a_repeat() {
        let alert = |version, tokens| announce(scripted_side(version, Status::Passed, tokens), 0);

        assert!(alert("2", 1500.0).repeats(&alert("2", 1501.0)));
        assert!(!alert("3", 1500.0).repeats(&alert("2", 1500.0)));
        assert!(!alert("2", 1500.0).repeats(&alert("2", 1100.0)));
        assert!(!alert("2", 1000.0).repeats(&alert("2", 1000.0)));
    }

    #[test]
    fn a_regression_that_grows_is_news_even_in_small_steps() {
        let alert = |tokens| announce(scripted_side("2", Status::Passed, tokens), 0);
        let (posted, mut silent) = (alert(1500.0), alert(1508.0));
        assert!(!alert(3000.0).repeats(&posted));

        assert!(silent.repeats(&posted));
        silent.mark_as_repeat(posted);
        assert!(!alert(1516.0).repeats(&silent));
    }

    #[test]
    fn the_notice_of_a_release_says_what_is_new_apart_from_the_verdict_against_the_pin() {
        let judge = |before, tokens| {
            let sides = vec![
                scripted_side(before, Status::Passed, tokens),
                scripted_side("3", Status::Passed, 1500.0),
            ];
            Findings::of_arms(sides, &Policy::default())
        };
        let notice = Notice::for_release("run", &judge("1", 1000.0), Some(&judge("2", 1400.0)), 0);

        let (against_pin, news) = notice.text.split_once("New since agent@2:").unwrap();
        assert!(against_pin.starts_with("agent@3 is out.\nREGRESSION: agent@1 → agent@3"));
        assert!(against_pin.contains("50% more input") && news.contains("7% more input"));
    }
}
