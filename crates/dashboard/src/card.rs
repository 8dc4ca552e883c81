//! A run in a few figures. That of an ended run is kept beside it, so lists and trends read no trial.

use std::collections::BTreeMap;

use canarygrid_analysis::{ArmSummary, Metric, Policy, Side, Status};
use canarygrid_evidence::{Findings, Run};
use canarygrid_report::Ruling;
use canarygrid_scenarios::Digest;
use canarygrid_store::{Halt, RunFolder};
use canarygrid_wire::{Mode, Source};
use serde::{Deserialize, Serialize};

use crate::Site;
use crate::library::Heading;
use crate::problem::Result;

const FILE: &str = "card.json";
/// Older runs get their cards when they are looked at.
const KEPT_AHEAD: usize = 1000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Card {
    #[serde(flatten)]
    pub(crate) heading: Heading,
    pub(crate) mode: Mode,
    pub(crate) state: State,
    pub(crate) planned: usize,
    /// The trials that have a result.
    pub(crate) done: usize,
    /// Why no worker takes the queued trials.
    pub(crate) obstacle: Option<String>,
    /// The worst, of a run that has ended and has arms to compare.
    pub(crate) ruling: Option<Ruling>,
    /// Changes when the scenarios, models or mode do, and with them what the figures mean.
    pub(crate) setup: String,
    pub(crate) arms: Vec<ArmCard>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ArmCard {
    pub(crate) name: String,
    pub(crate) harness: Option<String>,
    pub(crate) version: Option<String>,
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    /// Per scored trial. Empty until the run ends.
    pub(crate) means: BTreeMap<Metric, f64>,
    pub(crate) tokens_source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Queued,
    Running,
    Finished,
    Cancelled,
    BudgetSpent,
    Failed,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    /// Stands for all that the card was worked out from.
    key: String,
    card: Card,
}

/// How a run stands in the store.
struct Standing {
    state: State,
    key: String,
}

impl State {
    pub(crate) fn is_over(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl Site {
    fn standing(&self, folder: &RunFolder) -> Result<Standing> {
        let sitting = folder.last_sitting()?;
        let state = match sitting.as_ref().map(|it| it.end()).transpose()? {
            None => State::Queued,
            Some(None) => State::Running,
            Some(Some(end)) => match end.halt {
                None => State::Finished,
                Some(Halt::Cancelled) => State::Cancelled,
                Some(Halt::BudgetSpent) => State::BudgetSpent,
                Some(Halt::Failed(_)) => State::Failed,
            },
        };
        let progress = (sitting.map(|it| it.number), folder.stopped_after()?);
        let basis = (env!("CARGO_PKG_VERSION"), progress, &self.policy, &self.prices);
        Ok(Standing { state, key: Digest::of(format!("{basis:?}").as_bytes()).to_string() })
    }

    /// `None` if it would have to be worked out.
    pub(crate) fn kept_card(&self, name: &str) -> Result<Option<Card>> {
        let folder = self.library.folder(name)?;
        let kept = folder.derived(FILE)?.and_then(|it| serde_json::from_slice::<Kept>(&it).ok());
        let Some(Kept { key, mut card }) = kept else { return Ok(None) };
        // The folder may have been renamed.
        card.heading.run = name.to_owned();
        self.library.remember(&card.heading);
        Ok((key == self.standing(&folder)?.key).then_some(card))
    }

    /// What fails here is shown when its page is asked for.
    pub(crate) fn keep_cards(&self) {
        for Heading { run, .. } in
            self.library.headings().unwrap_or_default().iter().take(KEPT_AHEAD)
        {
            if matches!(self.kept_card(run), Ok(None)) {
                self.fresh_card(run).ok();
            }
        }
    }

    pub(crate) fn fresh_card(&self, name: &str) -> Result<Card> {
        Ok(self.review(name, &self.library.open(name)?)?.0)
    }

    /// The trials of a run that is under way are not measured or judged, as its page is read often.
    pub(crate) fn review(&self, name: &str, run: &Run) -> Result<(Card, Findings)> {
        let Standing { state, key } = self.standing(&run.folder)?;
        let findings = if state.is_over() {
            let policy = Policy { look: run.deciding_look()?, ..self.policy.clone() };
            Findings::of_arms(run.sides(&self.prices)?, &policy)
        } else {
            let rows = run.stored_trials()?.map(|stored| Ok(stored?.row));
            Findings::of_sides(Side::group(rows.collect::<Result<Vec<_>>>()?))
        };
        let mut card = Card::of(name, run, state, &findings);
        self.library.remember(&card.heading);
        if state.is_over() {
            // A store that cannot be written is only slower.
            let kept = serde_json::json!(Kept { key, card: card.clone() });
            run.folder.keep_derived(FILE, kept.to_string().as_bytes()).ok();
        } else if let Some(Ok(Some(queue))) = self.grid.as_ref().map(|grid| grid.run(name)) {
            card.obstacle = Some(queue.obstacle).filter(|obstacle| !obstacle.is_empty());
            card.state = if queue.running == 0 && card.done == 0 { State::Queued } else { state };
        }
        Ok((card, findings))
    }
}

impl Card {
    fn of(name: &str, Run { plan, .. }: &Run, state: State, findings: &Findings) -> Self {
        let trials = || findings.sides.iter().flat_map(|side| &side.trials);
        let lacks_result = |status| matches!(status, Status::Pending | Status::InfrastructureError);
        let models = Vec::from_iter(plan.arms.iter().map(|arm| &arm.model));
        let setup = serde_json::json!([plan.mode, models, plan.scenarios]).to_string();
        Self {
            heading: Heading::of(name, plan),
            mode: plan.mode,
            state,
            planned: trials().count(),
            done: trials().filter(|trial| !lacks_result(trial.status)).count(),
            obstacle: None,
            ruling: findings.judgement.comparisons.iter().map(Ruling::of).max(),
            setup: format!("{:.16}", Digest::of(setup.as_bytes())),
            arms: findings.sides.iter().map(|side| side.summary().into()).collect(),
        }
    }
}

impl From<ArmSummary> for ArmCard {
    fn from(arm: ArmSummary) -> Self {
        let [passed, failed] = [Status::Passed, Status::Failed].map(|status| arm.count(status));
        let ArmSummary { name, harness, version, means, tokens_source, .. } = arm;
        Self { name, harness, version, passed, failed, means, tokens_source }
    }
}
