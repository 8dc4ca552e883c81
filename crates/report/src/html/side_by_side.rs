//! This module renders a baseline trial beside a candidate trial. Matching events share a row, and
//! the first row in which the trials diverge is marked.

use canarygrid_analysis::FingerprintChange;
use canarygrid_evidence::{Alignment, CallDifference, TrialDetails};
use maud::{Markup, Render, html};

use super::events::{EventRenderer, Expansion};
use super::harness_changes::render_harness_changes;
use super::links::{Links, Target, render_link};
use super::trial::{render_grading, render_metrics, render_outcome, render_trial_patch};
use super::widgets::{Tone, badge, render_note};
use super::window::Window;
use crate::numbers::format_count;

const COLUMN_TITLES: [&str; 2] = ["Baseline", "Candidate"];

/// The content of a page that shows two trials side by side.
pub struct SideBySide<'a> {
    /// The baseline's trial comes first, and the candidate's second.
    pub trials: [&'a TrialDetails; 2],
    /// This says which events of the two trials share a row.
    pub alignment: &'a Alignment,
    /// This chooses the rows of the alignment that are shown.
    pub window: Window,
    /// These are the changes between the two trials' own requests. `None` leaves the section out.
    pub changes: Option<&'a [FingerprintChange]>,
    /// The HTML id of every row starts with this, so that one file can hold many pairs.
    pub id_prefix: &'a str,
    /// This returns the addresses that the page links to.
    pub links: Links<'a>,
}

impl Render for SideBySide<'_> {
    fn render(&self) -> Markup {
        html! {
            p.lead { (self.render_divergence_sentence()) (self.render_changes_sentence()) }
            div.columns {
                @for (title, details) in COLUMN_TITLES.into_iter().zip(self.trials) {
                    (self.render_trial_card(title, details))
                }
            }
            section { h2 { "Timelines" } (self.render_timelines()) }
            @if self.changes.is_some() {
                section #inside {
                    h2 { "What changed inside the harness" }
                    (render_harness_changes(self.changes))
                }
            }
            section { h2 { "Patch" } (self.render_patches()) }
            section { h2 { "Grader" } (self.render_columns(render_grading)) }
        }
    }
}

impl SideBySide<'_> {
    fn render_divergence_sentence(&self) -> Markup {
        if let Some(position) = self.alignment.divergence
            && let Some(departure) = self.alignment.rows[position].departure
        {
            let address = self.find_row_address(position);
            let link = render_link(address.as_deref(), "At the first divergence");
            return html! { (link) ", " (departure.describe()) ". " };
        }

        let mut events = self.trials.iter().flat_map(|details| &details.events);
        if events.any(|event| event.tool().is_some()) {
            html! { "Their tool calls never diverge. " }
        } else {
            html! { "Neither has a tool call on record. " }
        }
    }

    fn render_changes_sentence(&self) -> Markup {
        let change_count = self.changes.unwrap_or_default().len();
        html! {
            @if change_count > 0 {
                "The harness's requests show "
                a href="#inside" { (format_count(change_count, "change")) }
                "."
            }
        }
    }

    fn render_trial_card(&self, title: &str, details: &TrialDetails) -> Markup {
        let trial = &details.trial;
        let address = (self.links)(Target::Trial(trial));
        html! {
            article.card {
                p.eyebrow { (title) ", trial " (trial.trial) }
                h3 { (render_link(address.as_deref(), &trial.arm)) }
                (render_outcome(trial))
                (render_metrics(details))
            }
        }
    }

    fn render_timelines(&self) -> Markup {
        let rows = &self.alignment.rows[self.window.range()];
        if rows.is_empty() {
            return render_note("No model or tool call is on record.");
        }

        let renderers = [0, 1].map(|side| {
            let shown_positions = rows.iter().filter_map(|row| row.events[side]);
            EventRenderer::new(self.trials[side], shown_positions, self.links)
        });
        html! {
            (self.window.render_pager(self.links))
            div.timeline.paired {
                div.row.names { @for details in self.trials { span { (details.trial.arm) } } }
                @for position in self.window.range() { (self.render_row(position, &renderers)) }
            }
            (self.window.render_pager(self.links))
        }
    }

    fn render_row(&self, position: usize, renderers: &[EventRenderer; 2]) -> Markup {
        let row = &self.alignment.rows[position];
        let is_first_divergence = self.alignment.divergence == Some(position);
        let expansion = if is_first_divergence { Expansion::Open } else { Expansion::Closed };
        let id = self.format_row_id(position);
        html! {
            div.row.departs[row.departure.is_some()].divergence[is_first_divergence] id=(id) {
                @if let Some(departure) = row.departure {
                    (render_departure(departure, is_first_divergence))
                }
                @for (renderer, event_position) in renderers.iter().zip(row.events) {
                    @match event_position {
                        Some(event_position) => (renderer.render(event_position, expansion)),
                        None => div.absent {},
                    }
                }
            }
        }
    }

    fn render_patches(&self) -> Markup {
        let [baseline, candidate] = self.trials;
        if baseline.patch != candidate.patch {
            return self.render_columns(render_trial_patch);
        }
        html! {
            details.more {
                summary { "The same in both" }
                (render_trial_patch(baseline))
            }
        }
    }

    /// Renders the same section for both trials, in two columns.
    fn render_columns(&self, render_section: fn(&TrialDetails) -> Markup) -> Markup {
        html! {
            div.columns {
                @for (title, details) in COLUMN_TITLES.into_iter().zip(self.trials) {
                    div { p.eyebrow { (title) } (render_section(details)) }
                }
            }
        }
    }

    /// Returns the address of a row, which may be on this page or on another.
    fn find_row_address(&self, position: usize) -> Option<String> {
        if self.window.range().contains(&position) {
            Some(format!("#{}", self.format_row_id(position)))
        } else {
            (self.links)(Target::Rows(position))
        }
    }

    fn format_row_id(&self, position: usize) -> String {
        format!("{}row-{}", self.id_prefix, position + 1)
    }
}

/// Says how the trials differ in a row. The first such row gets a sentence, and later ones a
/// symbol.
fn render_departure(departure: CallDifference, is_first: bool) -> Markup {
    if is_first {
        html! { p { (badge(Tone::Different, "first divergence")) " " (departure.describe()) } }
    } else {
        html! { span.symbol.different role="img" title=(departure.describe()) {} }
    }
}
