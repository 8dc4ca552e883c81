//! Two trials in matching rows, with the first divergence marked.

use canarygrid_analysis::FingerprintChange;
use canarygrid_evidence::{Alignment, Row, TrialDetails};
use maud::{Markup, Render, html};

use super::events::{Detail, Events};
use super::inside::inside;
use super::links::{Links, Target, linked};
use super::parts::{Tone, badge};
use super::trial::{figures, grader, outcome_of, patch};
use super::window::Window;
use crate::figures::counted;

const ROLES: [&str; 2] = ["Baseline", "Candidate"];

pub struct SideBySide<'a> {
    pub trials: [&'a TrialDetails; 2],
    pub alignment: &'a Alignment,
    pub window: Window,
    /// Between these two trials' own requests. With `None`, the section is left out.
    pub changes: Option<&'a [FingerprintChange]>,
    /// Starts every `id`, so that one file can hold many pairs.
    pub id_prefix: &'a str,
    pub links: Links<'a>,
}

impl Render for SideBySide<'_> {
    fn render(&self) -> Markup {
        let [ours, theirs] = self.trials;
        html! {
            (self.conclusion())
            div.columns { @for side in [0, 1] { article.card { (self.heading(side)) } } }
            section { h2 { "Timelines" } (self.timelines()) }
            @if self.changes.is_some() {
                section #inside { h2 { "What changed inside the harness" } (inside(self.changes)) }
            }
            section {
                h2 { "Patch" }
                @if ours.patch == theirs.patch {
                    details.more { summary { "The same in both" } (patch(ours)) }
                } @else {
                    (self.columns(patch))
                }
            }
            section { h2 { "Grader" } (self.columns(grader)) }
        }
    }
}

impl SideBySide<'_> {
    fn conclusion(&self) -> Markup {
        let Alignment { rows, divergence } = self.alignment;
        let has_calls = |trial: &&TrialDetails| trial.events.iter().any(|it| it.tool().is_some());
        html! {
            p.lead {
                @if let Some((at, departure)) = divergence.and_then(|at| Some((at, rows[at].departure?))) {
                    @let here = || format!("#{}", self.row_id(at));
                    @let is_shown = self.window.range().contains(&at);
                    @let address = if is_shown { Some(here()) } else { (self.links)(Target::Rows(at)) };
                    (linked(address.as_deref(), "At the first divergence")) ", " (departure.describe()) ". "
                } @else if self.trials.iter().any(has_calls) {
                    "Their tool calls never diverge. "
                } @else {
                    "Neither has a tool call on record. "
                }
                @if let Some(changes @ [_, ..]) = self.changes {
                    "The harness's requests show "
                    a href="#inside" { (counted(changes.len(), "change")) } "."
                }
            }
        }
    }

    fn heading(&self, side: usize) -> Markup {
        let trial = &self.trials[side].trial;
        html! {
            p.eyebrow { (ROLES[side]) ", trial " (trial.trial) }
            h3 { (linked((self.links)(Target::Trial(trial)).as_deref(), &trial.arm)) }
            (outcome_of(trial))
            (figures(trial))
        }
    }

    fn timelines(&self) -> Markup {
        let rows = &self.alignment.rows[self.window.range()];
        let events = [0, 1].map(|side| {
            let shown = rows.iter().filter_map(move |row| row.events[side]);
            Events::new(self.trials[side], shown, self.links)
        });
        html! {
            @if rows.is_empty() {
                p.note { "No model or tool call is on record." }
            } @else {
                (self.window.pager(self.links))
                div.timeline.paired {
                    div.row.names { @for it in self.trials { span { (it.trial.arm) } } }
                    @for (at, row) in self.window.range().zip(rows) { (self.row(at, row, &events)) }
                }
                (self.window.pager(self.links))
            }
        }
    }

    fn row(&self, at: usize, row: &Row, events: &[Events; 2]) -> Markup {
        let is_first = self.alignment.divergence == Some(at);
        let detail = if is_first { Detail::Open } else { Detail::Closed };
        html! {
            div.row.departs[row.departure.is_some()].divergence[is_first] id=(self.row_id(at)) {
                @if let Some(departure) = row.departure {
                    @if is_first {
                        p { (badge(Tone::Different, "first divergence")) " " (departure.describe()) }
                    } @else {
                        span.symbol.different role="img" title=(departure.describe()) {}
                    }
                }
                @for (events, position) in events.iter().zip(row.events) {
                    @match position {
                        Some(position) => (events.event(position, detail)),
                        None => div.absent {},
                    }
                }
            }
        }
    }

    fn columns(&self, part: fn(&TrialDetails) -> Markup) -> Markup {
        html! {
            div.columns {
                @for (role, trial) in ROLES.iter().zip(self.trials) {
                    div { p.eyebrow { (role) } (part(trial)) }
                }
            }
        }
    }

    fn row_id(&self, at: usize) -> String {
        format!("{}row-{}", self.id_prefix, at + 1)
    }
}
