//! A submitted run, and its progress as watchers see it.

use canarygrid_proto::{self as proto, EndedAttempt, Progress};
use canarygrid_store::{Plan, RunFolder, Trial};
use futures::Stream;
use tokio::sync::watch;

pub(crate) struct Run {
    pub(crate) name: String,
    pub(crate) folder: RunFolder,
    pub(crate) plan: Plan,
    pub(crate) state: watch::Sender<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) queued: u32,
    pub(crate) running: u32,
    pub(crate) ended: Vec<EndedAttempt>,
    pub(crate) cancelled: bool,
    pub(crate) error: Option<String>,
}

impl State {
    pub(crate) fn is_over(&self) -> bool {
        self.queued == 0 && self.running == 0
    }
}

impl Run {
    pub(crate) fn is_cancelled(&self) -> bool {
        self.state.borrow().cancelled
    }

    /// A message now and one after each change, until the run is over.
    pub(crate) fn watch(&self) -> impl Stream<Item = Progress> + use<> {
        let mut changes = self.state.subscribe();
        changes.mark_changed();
        futures::stream::unfold(Some((changes, 0)), async |cursor| {
            let (mut changes, already_sent) = cursor?;
            changes.changed().await.ok()?;
            let state = changes.borrow_and_update();
            let progress = Progress {
                queued: state.queued,
                running: state.running,
                ended: state.ended[already_sent..].to_vec(),
                error: state.error.clone().unwrap_or_default(),
            };
            let sent = (!state.is_over()).then_some(state.ended.len());
            drop(state);
            Some((progress, sent.map(|sent| (changes, sent))))
        })
    }

    pub(crate) fn plan_for(&self, trial: &Trial) -> String {
        let plan = self.plan.cut_down_to(trial);
        serde_json::json!(plan).to_string()
    }
}

pub(crate) fn to_proto(trial: &Trial) -> proto::Trial {
    proto::Trial { arm: trial.arm.clone(), scenario: trial.scenario.clone(), number: trial.number }
}
