//! Each metric over the runs of one series, so that slow drift shows.

mod history;

use std::collections::BTreeMap;

use canarygrid_report::counted;
use canarygrid_report::html::{mode_label, scrolling};
use canarygrid_wire::Source;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::history::{History, Quantity, Turn};
use super::parts::{CATCH_UP_MS, empty, moment};
use super::{Address, Answer, Compare, Format, Runs, View};
use crate::Site;
use crate::card::State;
use crate::problem::{Problem, Result};

const SPANS: [usize; 3] = [30, 90, 400];
const MAX_RUNS: usize = 1000;
const MAX_LISTED_TURNS: usize = 40;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trends {
    /// The default is the one with the most runs.
    pub(super) series: Option<String>,
    /// The one that is drawn large.
    pub(super) metric: Option<String>,
    /// How many of the latest runs to draw.
    pub(super) last: Option<usize>,
}

impl Address for Trends {
    const PATH: &str = "trends";

    fn show(mut self, site: &Site, format: Format) -> Result<Answer> {
        let mut headings = site.library.headings()?;
        let mut lengths = BTreeMap::new();
        for heading in headings.iter().filter(|heading| heading.created_at.is_some()) {
            *lengths.entry(heading.series.clone()).or_insert(0) += 1;
        }
        let longest = lengths.iter().max_by_key(|(_, length)| **length);
        self.series = self.series.or(longest.map(|(series, _)| series.clone()));
        headings.retain(|heading| Some(&heading.series) == self.series.as_ref());
        headings.truncate(self.span());

        let cards = site.cards(&headings, format);
        let unread = cards.iter().filter(|card| card.is_none()).count();
        // A run that was cut short has other scenarios behind its means.
        let finished =
            cards.into_iter().flatten().flatten().filter(|it| it.state == State::Finished);
        let history = History::new(finished.rev().collect());
        let content = html! {
            h1.title[lengths.is_empty()] { "Trends" }
            @if !lengths.is_empty() { (self.form(&lengths)) }
            @if unread > 0 { p.lead role="status" { "Reading " (counted(unread, "more run")) "…" } }
            @if history.runs.len() > 1 {
                (self.charts(&history, self.quantity(&history)?))
                section { h2 { "Releases and other changes" } (turns(&history)) }
            } @else if unread == 0 {
                (empty("No trend yet", html! {
                    "A trend needs two finished runs of one schedule, or of the same arms in the same mode."
                }))
            }
        };
        let data = json!({
            "series": self.series, "all_series": lengths,
            "runs": history.runs, "changes": history.turns,
        });
        let refresh_ms = (unread > 0).then_some(CATCH_UP_MS);
        Ok(View::new(Self::PATH, "Trends", content, data).refreshed(refresh_ms))
    }
}

impl Trends {
    fn span(&self) -> usize {
        self.last.unwrap_or(SPANS[2]).min(MAX_RUNS)
    }

    fn quantity(&self, history: &History) -> Result<Quantity> {
        let Some(name) = &self.metric else { return Ok(history.most_telling()) };
        let named = Quantity::all().find(|quantity| quantity.name() == name);
        named.ok_or_else(|| Problem::not_found(format!("metric {name:?}")))
    }

    fn form(&self, lengths: &BTreeMap<String, usize>) -> Markup {
        html! {
            form action=(Self::PATH) {
                label {
                    "Schedule, or arms"
                    select name="series" {
                        @for (series, length) in lengths {
                            option value=(series) selected[self.series.as_ref() == Some(series)] {
                                (series) ": " (counted(*length, "run"))
                            }
                        }
                    }
                }
                label.short {
                    "Span"
                    select name="last" {
                        @for span in SPANS {
                            option value=(span) selected[span == self.span()] { "Last " (span) " runs" }
                        }
                    }
                }
                @if let Some(metric) = &self.metric { input type="hidden" name="metric" value=(metric); }
                button { "Show" }
            }
        }
    }

    fn charts(&self, history: &History, chosen: Quantity) -> Markup {
        let chart = history.chart(chosen, true);
        let others = Quantity::all().filter(|it| *it != chosen && history.knows(*it));
        let enlarged =
            |it: Quantity| Self { metric: Some(it.name().into()), ..self.clone() }.href();
        html! {
            figure {
                p.labels {
                    b { (chosen.name()) } span.muted { "mean per trial" }
                    @if let Some(latest) = history.runs.last() { (mode_label(latest.mode)) }
                    @if history.tokens_source() == Source::Estimated { span.tag { "~ marks an estimate" } }
                }
                (chart)
                (chart.legend())
                figcaption.note {
                    "Ticks along the top mark releases. A point leads to its run, as does the "
                    a href=(Runs { series: self.series.clone(), page: None }.href()) { "list of runs" } "."
                }
            }
            section {
                h2 { "The other metrics" }
                div.multiples {
                    @for quantity in others {
                        figure {
                            h3 { a href=(enlarged(quantity)) { (quantity.name()) } }
                            (history.chart(quantity, false))
                        }
                    }
                }
            }
        }
    }
}

fn turns(history: &History) -> Markup {
    let row = |turn: &Turn| {
        let side =
            |run: &str| Some(turn.arm.as_ref().map_or(run.into(), |it| format!("{run}/{it}")));
        let compare = Compare { baseline: side(&turn.run_before), candidate: side(&turn.run) };
        html! {
            tr {
                th scope="row" { (turn.description) }
                td.muted { (moment(turn.at)) }
                td.figure { a href=(compare.href()) { "Compare with the run before" } }
            }
        }
    };
    html! {
        @if history.turns.is_empty() {
            p.note { "No harness version, scenario or model changed in these runs." }
        } @else {
            (scrolling(html! {
                table.stacking {
                    thead { tr { th { "change" } th { "first seen" } td {} } }
                    tbody { @for turn in history.turns.iter().rev().take(MAX_LISTED_TURNS) { (row(turn)) } }
                }
            }))
            @if let Some(more @ 1..) = history.turns.len().checked_sub(MAX_LISTED_TURNS) {
                p.note { "The JSON has " (counted(more, "earlier change")) "." }
            }
        }
    }
}
