//! One run: its progress while it runs, and then its report.

use canarygrid_analysis::Side;
use canarygrid_evidence::Findings;
use canarygrid_report::html::{self as page, Links, mode_label};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::parts::{moment, progress};
use super::{Address, Answer, BUSY_REFRESH_MS, Compare, Format, Runs, Trends, View};
use crate::Site;
use crate::card::{Card, State};
use crate::links::Origins;
use crate::problem::Result;

/// A gate pauses between its rounds, and a run that was stopped may be resumed.
const PAUSED_REFRESH_MS: u32 = 30_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub(super) run: String,
}

impl Address for Report {
    const PATH: &str = "run";

    fn show(self, site: &Site, _: Format) -> Result<Answer> {
        let run = site.library.open(&self.run)?;
        let (card, findings) = site.review(&self.run, &run)?;
        let origins = Origins(&[(&self.run, &run)]);
        let links: Links = &|target| origins.address(target);
        let content = html! {
            (heading(&card))
            @if card.state.is_over() {
                (page::findings(&findings, links))
            } @else {
                (under_way(&card))
                section { h2 { "Trials" } (page::trial_matrix(&findings.sides, links)) }
            }
        };
        let mut data = findings_data(&findings);
        data["run"] = json!(card);
        let refresh_ms = match card.state.is_over() {
            true => (card.done < card.planned).then_some(PAUSED_REFRESH_MS),
            false => Some(BUSY_REFRESH_MS),
        };
        Ok(View::new(Runs::PATH, &self.run, content, data).refreshed(refresh_ms))
    }
}

/// What `compare`, `metrics` and `leaderboard` write as JSON, in one.
pub(super) fn findings_data(Findings { sides, judgement, leaderboard, .. }: &Findings) -> Value {
    let is_judged = !judgement.comparisons.is_empty();
    json!({
        "verdict": is_judged.then_some(judgement.verdict),
        "comparisons": judgement.comparisons,
        "leaderboard": leaderboard,
        "arms": Vec::from_iter(sides.iter().map(Side::summary)),
        "trials": Vec::from_iter(sides.iter().flat_map(|side| &side.trials)),
    })
}

fn heading(card: &Card) -> Markup {
    let (run, series) = (&card.heading.run, Some(card.heading.series.clone()));
    html! {
        div.title {
            h1 { (run) }
            p.onward {
                @if card.state != State::Finished { (card.state) }
                @if let Some(at) = card.heading.created_at { span.muted { (moment(at)) } }
                a href=(Trends { series, ..Trends::default() }.href()) { "Trend" }
                a href=(Compare { baseline: None, candidate: Some(run.clone()) }.href()) {
                    "Compare with another run"
                }
            }
        }
    }
}

fn under_way(card: &Card) -> Markup {
    let run = Some(card.heading.run.clone());
    html! {
        div.card {
            p.labels { (mode_label(card.mode)) }
            p.sentence role="status" { b { (card.done) " of " (card.planned) } " trials have a result." }
            (progress(card))
            @if let Some(obstacle) = &card.obstacle { p.note { "Waiting: " (obstacle) "." } }
            @if card.arms.len() > 1 && card.done > 0 {
                p.onward {
                    a href=(Compare { baseline: run.clone(), candidate: run }.href()) {
                        "Compare the trials so far"
                    }
                }
            }
        }
    }
}
