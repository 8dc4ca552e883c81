//! Shows a run's progress: a bar in a terminal, and a line per trial in a log.

use std::time::Duration;

use canarygrid_proto::{self as proto, EndedAttempt};
use canarygrid_store::{InfraError, Outcome};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::tell;

pub(crate) struct Progress {
    bar: ProgressBar,
    detail: Detail,
    /// The last that was named. `None` where the worker is our own, and only slow to say hello.
    obstacle: Option<String>,
}

/// What a log says of each trial.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Outcomes,
    Count,
}

impl Progress {
    pub(crate) fn new(detail: Detail, is_remote: bool) -> Self {
        let bar = ProgressBar::new(0).with_finish(ProgressFinish::AndClear);
        if let Ok(style) =
            ProgressStyle::with_template("{bar:30} {pos}/{len} trials, {msg}, {elapsed}")
        {
            bar.set_style(style);
        }
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { bar, detail, obstacle: is_remote.then(String::new) }
    }

    pub(crate) fn show(&mut self, update: &proto::Progress) {
        self.bar.set_message(format!("{} running", update.running));
        self.bar.set_length(update.planned.into());
        let done = update.planned.saturating_sub(update.queued + update.running);
        let news = update.ended.iter().filter(|ended| !ended.will_retry).count();
        self.bar.set_position(u64::from(done).saturating_sub(news as u64));
        update.ended.iter().for_each(|ended| self.show_attempt(ended));
        if let Some(named) = self.obstacle.as_mut().filter(|named| **named != update.obstacle) {
            named.clone_from(&update.obstacle);
            if !named.is_empty() {
                self.bar.suspend(|| tell(&format!("waiting: {named}")));
            }
        }
    }

    fn show_attempt(&self, ended: &EndedAttempt) {
        let (Some(trial), Ok(outcome)) =
            (&ended.trial, serde_json::from_str::<Outcome>(&ended.outcome_json))
        else {
            return;
        };
        if outcome.breakdown() == Some(InfraError::Cancelled) {
            return;
        }
        self.bar.inc(u64::from(!ended.will_retry));
        if self.bar.is_hidden() || outcome.breakdown().is_some() {
            let news = match &outcome {
                scored if self.detail == Detail::Count && scored.breakdown().is_none() => {
                    "done".to_owned()
                }
                Outcome::Passed => "passed".to_owned(),
                Outcome::Failed { .. } => {
                    format!("failed ({})", outcome.reason().unwrap_or_default())
                }
                Outcome::Unsupported { .. } => "unsupported".to_owned(),
                Outcome::InfrastructureError { detail, .. } if ended.will_retry => {
                    format!("will be retried: {detail}")
                }
                Outcome::InfrastructureError { detail, .. } => {
                    format!("infrastructure error: {detail}")
                }
            };
            let (done, planned) = (self.bar.position(), self.bar.length().unwrap_or_default());
            self.bar.suspend(|| {
                tell(&format!("[{done}/{planned}] {} on {}: {news}", trial.arm, trial.scenario))
            });
        }
    }
}
