//! One trial, and its files.

use canarygrid_analysis::Status;
use canarygrid_evidence::{Run, TrialDetails};
use canarygrid_report::html::{self as page, Target, Window};
use maud::html;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::parts::run_link;
use super::{Address, Answer, BUSY_REFRESH_MS, Format, Pair, Runs, View};
use crate::Site;
use crate::links::Origins;
use crate::problem::{Problem, Result};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(super) run: String,
    pub(super) arm: String,
    pub(super) scenario: String,
    pub(super) trial: u32,
    /// Shows the part of the timeline that holds this row, counted from 1.
    row: Option<usize>,
    /// Shows this row alone, with none of its text cut.
    event: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct File {
    run: String,
    arm: String,
    scenario: String,
    trial: u32,
    path: String,
}

impl Trial {
    pub(crate) fn of(run: &str, trial: canarygrid_store::Trial) -> Self {
        let canarygrid_store::Trial { arm, scenario, number } = trial;
        Self { run: run.to_owned(), arm, scenario, trial: number, row: None, event: None }
    }

    pub(crate) fn at_event(self, position: usize) -> Self {
        Self { event: Some(position + 1), ..self }
    }

    pub(super) fn planned(&self) -> canarygrid_store::Trial {
        let Self { arm, scenario, trial, .. } = self.clone();
        canarygrid_store::Trial { arm, scenario, number: trial }
    }

    pub(super) fn open(&self, site: &Site) -> Result<(Run, TrialDetails)> {
        let (run, trial) = (site.library.open(&self.run)?, self.planned());
        let missing = || Problem::not_found(format!("{trial} in {}", self.run));
        let dossier = run.dossier(&trial, &site.prices)?.ok_or_else(missing)?;
        Ok((run, dossier))
    }
}

impl Address for Trial {
    const PATH: &str = "trial";

    fn show(self, site: &Site, _: Format) -> Result<Answer> {
        let (run, dossier) = self.open(site)?;
        let total = dossier.events.len();
        let window = match self.event {
            None => Window::around(self.row.unwrap_or(1).saturating_sub(1), total),
            Some(event) => Window::only(event.wrapping_sub(1), total)
                .ok_or_else(|| Problem::not_found(format!("event {event} in that trial")))?,
        };
        let links = |target: Target| match target {
            Target::Rows(at) => {
                let rows = Self { row: Some(at + 1), event: None, ..self.clone() };
                Some(format!("{}#row-{}", rows.href(), at + 1))
            }
            other => Origins(&[(&self.run, &run)]).address(other),
        };
        let title = format!("{} on {}, trial {}", self.arm, self.scenario, self.trial);
        let place = run.plan.arms.iter().position(|arm| arm.name == self.arm);
        let beside = |(other_place, arm): (usize, &canarygrid_store::Arm)| {
            let (this, other) = (self.clone(), Self { arm: arm.name.clone(), ..self.clone() });
            let is_baseline = place < Some(other_place);
            let pair = if is_baseline { Pair::of(this, other) } else { Pair::of(other, this) };
            html! { @if arm.name != self.arm { a href=(pair.href()) { "Beside " (arm.name) } } }
        };
        let content = html! {
            p.eyebrow { (run_link(&self.run)) }
            h1 { (title) }
            p.onward.title { @for arm in run.plan.arms.iter().enumerate() { (beside(arm)) } }
            (page::trial(&dossier, window, &links))
        };
        let mut data = json!(dossier);
        (data["window"], data["events"]) = (json!(window), json!(dossier.events[window.range()]));
        let refresh_ms = (dossier.trial.status == Status::Pending).then_some(BUSY_REFRESH_MS);
        Ok(View::new(Runs::PATH, &title, content, data).refreshed(refresh_ms))
    }
}

impl File {
    pub(crate) fn of(Trial { run, arm, scenario, trial, .. }: Trial, path: &str) -> Self {
        Self { run, arm, scenario, trial, path: path.to_owned() }
    }
}

impl Address for File {
    const PATH: &str = "file";

    fn show(self, site: &Site, _: Format) -> Result<Answer> {
        let Self { run, arm, scenario, trial, path } = self;
        let trial = canarygrid_store::Trial { arm, scenario, number: trial };
        let attempt = site.library.open(&run)?.last_word(&trial)?;
        let bytes = attempt.map(|attempt| attempt.folder.file(&path)).transpose()?.flatten();
        bytes.map(Answer::Text).ok_or_else(|| Problem::not_found(format!("{path:?} in that trial")))
    }
}
