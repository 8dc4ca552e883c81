//! This module shows the runner's progress events on standard error. Trials appear as a bar in a
//! terminal, and as one line each in a log.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use canarygrid_proto::{EndedAttempt, Progress};
use canarygrid_runner::{EventSink, ProgressEvent, TrialReporting};
use canarygrid_store::{InfraError, Outcome};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::print_message;
use crate::spending::{describe_estimate, describe_spending};

const BAR_TEMPLATE: &str = "{bar:30} {pos}/{len} trials, {msg}, {elapsed}{prefix}";
const REDRAW_INTERVAL: Duration = Duration::from_millis(250);

/// Returns a sink that shows each event as it arrives.
pub(crate) fn build_sink() -> EventSink {
    let state = Mutex::new(DisplayState::default());
    EventSink::new(move |event| {
        show_event(event, &mut state.lock().unwrap_or_else(PoisonError::into_inner));
    })
}

/// What earlier events have said that later ones need.
#[derive(Default)]
struct DisplayState {
    /// This exists only while a run's trials are being followed.
    trials: Option<TrialDisplay>,
    has_unpriced_arm: bool,
    /// One command may start many runs of the same arms, and each would warn of the same things.
    warnings: HashSet<String>,
}

fn show_event(event: ProgressEvent, state: &mut DisplayState) {
    let display = &mut state.trials;
    match event {
        ProgressEvent::WatchStarted { reporting, is_remote } => {
            *display = Some(TrialDisplay::new(reporting, is_remote));
        }
        ProgressEvent::TrialsProgressed(update) => {
            if let Some(display) = display {
                display.show_update(&update);
            }
        }
        ProgressEvent::WatchEnded => *display = None,

        ProgressEvent::Estimated(estimate) => {
            state.has_unpriced_arm = !estimate.unpriced_arms.is_empty();
            print_message(&describe_estimate(&estimate));
        }
        ProgressEvent::SpentSoFar(spent) => {
            if let Some(display) = display {
                display.show_spending(&describe_spending(spent, state.has_unpriced_arm));
            }
        }
        ProgressEvent::SpentInAll(spent) => {
            let spent = describe_spending(spent, state.has_unpriced_arm);
            print_message(&format!("spent in all: {spent}"));
        }

        ProgressEvent::DirectRouteUnavailable => print_message(
            "only the proxy route is checked; upgrade the coordinator to check the direct one too",
        ),
        ProgressEvent::DirectRouteSuggested => print_message(
            "this run gives the harness a base URL, so it may send other requests than it does to \
             its own vendor; --route direct measures those, and --route proxy hides this note",
        ),
        ProgressEvent::InstallStep(step) => print_message(&step),
        ProgressEvent::RunNamed { name } => {
            print_message(&format!("the grid knows this run as {name}"));
        }
        ProgressEvent::Resuming { left, planned } => {
            print_message(&format!("resuming: {left} of {planned} trials are left"));
        }
        ProgressEvent::AlreadyFinished { folder } => {
            print_message(&format!("nothing ran: {} is finished already", folder.display()));
        }
        ProgressEvent::WaitingForCoordinator { cause } => {
            print_message(&format!("waiting for the coordinator: {cause}"));
        }
        ProgressEvent::WaitingForEarlierTrials => {
            print_message("waiting for the trials that are under way");
        }
        ProgressEvent::GateJudged { trials, verdict, is_final } => {
            let suffix = if is_final { "" } else { " so far" };
            print_message(&format!("after {trials} trials a side: {}{suffix}", verdict.name()));
        }
        ProgressEvent::Probing { arms, route, probes, is_repeat } => {
            let verb = if is_repeat { "repeating" } else { "running" };
            let noun = if probes == 1 { "probe" } else { "probes" };
            let route = route.map(|route| format!(", on the {route} route")).unwrap_or_default();
            print_message(&format!("{verb} {probes} {noun} of {}{route}", arms.join(" and ")));
        }
        ProgressEvent::ReusingFindings { arm, probes } => {
            print_message(&format!("kept from an earlier run: {probes} of the findings of {arm}"));
        }
        ProgressEvent::Warning(warning) => {
            if state.warnings.insert(warning.clone()) {
                print_message(&format!("warning: {warning}"));
            }
        }
        ProgressEvent::GatingRelease { release, number, total } => {
            print_message(&format!("gating {release}, release {number} of {total}"));
        }
        ProgressEvent::MinedCommit(line) => print_message(&line),
        ProgressEvent::TryingVersion { version } => print_message(&format!("trying {version}")),
        ProgressEvent::SkippingVersion { version, reason } => {
            print_message(&format!("skipping {version}: {reason}"));
        }
    }
}

/// The progress of the trials that are being followed. The bar is cleared when this is dropped.
struct TrialDisplay {
    bar: ProgressBar,
    reporting: TrialReporting,
    is_remote: bool,
    /// This is the last reason that the coordinator gave for why no worker takes the trials.
    obstacle: String,
}

impl TrialDisplay {
    fn new(reporting: TrialReporting, is_remote: bool) -> Self {
        let bar = ProgressBar::new(0).with_finish(ProgressFinish::AndClear);
        if let Ok(style) = ProgressStyle::with_template(BAR_TEMPLATE) {
            bar.set_style(style);
        }
        bar.enable_steady_tick(REDRAW_INTERVAL);
        Self { bar, reporting, is_remote, obstacle: String::new() }
    }

    fn show_update(&mut self, update: &Progress) {
        self.bar.set_message(format!("{} running", update.running));
        self.bar.set_length(update.planned.into());

        // The bar starts before the trials that have just ended, so each line gets its own number.
        let done = update.planned.saturating_sub(update.queued + update.running);
        let newly_done = update.ended.iter().filter(|attempt| !attempt.will_retry).count();
        self.bar.set_position(u64::from(done).saturating_sub(newly_done as u64));
        for attempt in &update.ended {
            self.show_attempt(attempt);
        }

        // A worker in this process is never missing. It is only slow to connect.
        if self.is_remote && self.obstacle != update.obstacle {
            self.obstacle.clone_from(&update.obstacle);
            if !self.obstacle.is_empty() {
                self.print_line(&format!("waiting: {}", self.obstacle));
            }
        }
    }

    fn show_spending(&self, spent: &str) {
        if self.bar.is_hidden() {
            self.print_line(&format!("spent so far: {spent}"));
        } else {
            self.bar.set_prefix(format!(", {spent}"));
        }
    }

    fn show_attempt(&self, attempt: &EndedAttempt) {
        let Some(trial) = &attempt.trial else { return };
        let Ok(outcome) = serde_json::from_str::<Outcome>(&attempt.outcome_json) else { return };
        if outcome.infra_error_reason() == Some(InfraError::Cancelled) {
            return;
        }
        if !attempt.will_retry {
            self.bar.inc(1);
        }

        if self.bar.is_hidden() || outcome.is_infra_error() {
            self.print_line(&format!(
                "[{}/{}] {} on {}: {}",
                self.bar.position(),
                self.bar.length().unwrap_or_default(),
                trial.arm,
                trial.scenario,
                self.describe_outcome(&outcome, attempt.will_retry),
            ));
        }
    }

    fn describe_outcome(&self, outcome: &Outcome, will_retry: bool) -> String {
        match outcome {
            Outcome::InfrastructureError { detail, .. } if will_retry => {
                format!("will be retried: {detail}")
            }
            Outcome::InfrastructureError { detail, .. } => {
                format!("infrastructure error: {detail}")
            }
            _ if self.reporting == TrialReporting::CountOnly => "done".to_owned(),
            Outcome::Passed => "passed".to_owned(),
            Outcome::Failed { reason, .. } => format!("failed ({})", reason.name()),
            Outcome::Unsupported { .. } => "unsupported".to_owned(),
        }
    }

    fn print_line(&self, line: &str) {
        self.bar.suspend(|| print_message(line));
    }
}
