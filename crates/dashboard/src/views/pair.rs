//! Two trials of one scenario, side by side.

use canarygrid_analysis::diff;
use canarygrid_evidence::{Alignment, Row, TrialDetails};
use canarygrid_report::html::{SideBySide, Target, Window};
use maud::html;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::compare::split;
use super::parts::run_link;
use super::{Address, Answer, Format, Runs, Trial, View};
use crate::Site;
use crate::links::Origins;
use crate::problem::Result;

/// Each side is `RUN/ARM`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pair {
    scenario: String,
    baseline: String,
    baseline_trial: u32,
    candidate: String,
    candidate_trial: u32,
    /// Counted from 1. The default is the first divergence.
    row: Option<usize>,
}

impl Pair {
    pub(crate) fn of(baseline: Trial, candidate: Trial) -> Self {
        Self {
            baseline: format!("{}/{}", baseline.run, baseline.arm),
            baseline_trial: baseline.trial,
            candidate: format!("{}/{}", candidate.run, candidate.arm),
            candidate_trial: candidate.trial,
            scenario: baseline.scenario,
            row: None,
        }
    }

    fn trials(&self) -> [Trial; 2] {
        let sides =
            [(&self.baseline, self.baseline_trial), (&self.candidate, self.candidate_trial)];
        sides.map(|(side, number)| {
            let (run, arm) = split(side);
            let (arm, scenario) = (arm.unwrap_or_default().to_owned(), self.scenario.clone());
            Trial::of(run, canarygrid_store::Trial { arm, scenario, number })
        })
    }
}

impl Address for Pair {
    const PATH: &str = "pair";

    fn show(self, site: &Site, _: Format) -> Result<Answer> {
        let [ours, theirs] = self.trials();
        let ((our_run, baseline), (their_run, candidate)) = (ours.open(site)?, theirs.open(site)?);
        let trials = [&baseline, &candidate];
        let fingerprints =
            our_run.fingerprint(&ours.planned())?.zip(their_run.fingerprint(&theirs.planned())?);
        let changes = fingerprints.map(|(before, after)| diff(&before, &after));

        let alignment = &Alignment::of(trials);
        let asked = self.row.map(|row| row.saturating_sub(1));
        let window =
            Window::around(asked.or(alignment.divergence).unwrap_or(0), alignment.rows.len());
        let links = &|target: Target| match target {
            Target::Rows(at) => Some(format!(
                "{}#row-{}",
                Self { row: Some(at + 1), ..self.clone() }.href(),
                at + 1
            )),
            other => Origins(&[(&ours.run, &our_run), (&theirs.run, &their_run)]).address(other),
        };
        let content = html! {
            p.eyebrow {
                (run_link(&ours.run)) @if theirs.run != ours.run { " and " (run_link(&theirs.run)) }
            }
            h1 { (self.scenario) }
            (SideBySide { trials, alignment, window, changes: changes.as_deref(), id_prefix: "", links })
        };
        let rows = alignment.rows[window.range()].iter().map(|row| row_data(row, trials));
        let data = json!({
            "baseline": baseline, "candidate": candidate, "changes": changes,
            "divergence": alignment.divergence, "window": window, "rows": Vec::from_iter(rows),
        });
        Ok(Answer::View(View::new(Runs::PATH, &self.scenario, content, data)))
    }
}

fn row_data(row: &Row, trials: [&TrialDetails; 2]) -> serde_json::Value {
    let [ours, theirs] = [0, 1].map(|side| row.events[side].map(|at| &trials[side].events[at]));
    json!({"baseline": ours, "candidate": theirs, "departure": row.departure})
}
