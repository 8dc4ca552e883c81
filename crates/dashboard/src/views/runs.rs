//! The list of runs.

use canarygrid_report::html::{Tone, badge, scrolling};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::parts::{CATCH_UP_MS, empty, moment, progress, run_link};
use super::{Address, Answer, BUSY_REFRESH_MS, Format, IDLE_REFRESH_MS, View};
use crate::Site;
use crate::card::{Card, State};
use crate::library::Heading;
use crate::problem::Result;

const PER_PAGE: usize = 30;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Runs {
    pub(super) series: Option<String>,
    /// Counted from 1.
    pub(super) page: Option<usize>,
}

impl Address for Runs {
    const PATH: &str = "runs";

    fn show(self, site: &Site, format: Format) -> Result<Answer> {
        let mut headings = site.library.headings()?;
        headings.retain(|it| self.series.as_ref().is_none_or(|series| it.series == *series));
        let pages = headings.len().div_ceil(PER_PAGE).max(1);
        let page = self.page.unwrap_or(1).clamp(1, pages);
        let shown = headings.chunks(PER_PAGE).nth(page - 1).unwrap_or_default();
        let cards = site.cards(shown, format);
        let rows = || shown.iter().zip(&cards).map(|(heading, card)| (heading, card.as_ref()));

        let title = self.series.as_ref().map_or("Runs".to_owned(), |it| format!("Runs of {it}"));
        let content = html! {
            h1.title { (title) }
            @if shown.is_empty() {
                (empty("No runs yet", html! {
                    "Start one with "
                    code { "canarygrid " @if site.grid.is_some() { "demo --coordinator URL" } @else { "demo" } }
                    ", and it will appear here."
                }))
            } @else {
                (scrolling(html! {
                    table.stacking {
                        thead { tr {
                            th { "run" } th { "outcome" } th { "arms" } th { "mode" } th.figure { "trials" }
                        } }
                        tbody { @for (heading, card) in rows() { (row(heading, card)) } }
                    }
                }))
                (self.pager(page, pages))
            }
        };
        let runs = Vec::from_iter(rows().map(|(heading, card)| data(heading, card)));
        let data = json!({"runs": runs, "page": page, "pages": pages, "total": headings.len()});
        let refresh_ms = cards.iter().map(|card| match card {
            None => CATCH_UP_MS,
            Some(Ok(card)) if !card.state.is_over() => BUSY_REFRESH_MS,
            Some(_) => IDLE_REFRESH_MS,
        });
        let refresh_ms = refresh_ms.min().unwrap_or(BUSY_REFRESH_MS);
        Ok(View::new(Self::PATH, &title, content, data).refreshed(refresh_ms))
    }
}

impl Runs {
    fn pager(&self, page: usize, pages: usize) -> Markup {
        let to = |page| Self { page: Some(page), ..self.clone() }.href();
        html! {
            @if pages > 1 {
                nav.pager aria-label="Pages of runs" {
                    span { "Page " (page) " of " (pages) }
                    @if page > 1 { a.button href=(to(page - 1)) { "Newer" } }
                    @if page < pages { a.button href=(to(page + 1)) { "Older" } }
                }
            }
        }
    }
}

fn row(heading: &Heading, card: Option<&Result<Card>>) -> Markup {
    html! {
        tr {
            th scope="row" {
                (run_link(&heading.run))
                @if let Some(at) = heading.created_at { small { (moment(at)) } }
            }
            @match card {
                Some(Ok(card)) => (cells(card)),
                Some(Err(problem)) => {
                    td { (badge(Tone::Warning, "unreadable")) }
                    td.wrapping.muted colspan="3" { (problem.message) }
                },
                None => td.muted colspan="4" { "Reading…" },
            }
        }
    }
}

fn cells(card: &Card) -> Markup {
    html! {
        td {
            @match card.ruling.filter(|_| card.state == State::Finished) {
                Some(ruling) => (ruling),
                None => (card.state),
            }
        }
        td.wrapping {
            (Vec::from_iter(card.arms.iter().map(|arm| arm.title())).join(", "))
            @if let Some(obstacle) = &card.obstacle { small { "Waiting: " (obstacle) } }
        }
        td { span.tag { (card.mode.name()) } }
        td.figure data-label="trials" {
            @if card.done < card.planned { (card.done) " of " }
            (card.planned)
            @if !card.state.is_over() { div { (progress(card)) } }
        }
    }
}

fn data(heading: &Heading, card: Option<&Result<Card>>) -> Value {
    match card {
        Some(Ok(card)) => json!(card),
        Some(Err(problem)) => json!({"run": heading.run, "error": problem.message}),
        None => json!(heading),
    }
}
