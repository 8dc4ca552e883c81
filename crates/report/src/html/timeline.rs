//! This module renders the timeline of one trial. It lists the events within a [`Window`], and adds
//! an overview of the whole trial if the window leaves some events out.

use canarygrid_analysis::Status;
use canarygrid_evidence::{TimelineEvent, TrialDetails};
use maud::{Markup, html};

use super::events::{EventRenderer, Expansion, choose_event_class};
use super::links::{Links, Target};
use super::plot::format_svg_length;
use super::widgets::render_note;
use super::window::Window;

/// The overview has at most this many slices, however long the trial is.
const MAX_SLICES: usize = 150;

/// Renders the events within `window`, with links to the rest.
pub(super) fn render_timeline(details: &TrialDetails, window: Window, links: Links) -> Markup {
    if details.events.is_empty() {
        return match details.trial.status {
            Status::Pending => render_note("This trial has not ended yet."),
            _ => render_note("No model or tool call is on record."),
        };
    }

    let renderer = EventRenderer::new(details, window.range(), links);
    let expansion = if window.shows_full_text() { Expansion::Full } else { Expansion::Closed };
    html! {
        @if window.range().len() < details.events.len() {
            (render_overview(&details.events, window, links))
        }
        (window.render_pager(links))
        div.timeline {
            @for position in window.range() {
                div id={ "row-" (position + 1) } { (renderer.render(position, expansion)) }
            }
        }
        @if !window.shows_full_text() { (window.render_pager(links)) }
    }
}

/// Draws the whole trial as a strip of slices, and underlines the events within `window`.
fn render_overview(events: &[TimelineEvent], window: Window, links: Links) -> Markup {
    let total = events.len();
    let slice_length = total.div_ceil(MAX_SLICES);
    let window_start = format_share(window.range().start, total);
    let window_end = format_share(window.range().end, total);
    html! {
        svg.overview role="img" aria-label="The whole trial. Taller slices hold a failed call." {
            @for (index, slice) in events.chunks(slice_length).enumerate() {
                (render_slice(slice, index * slice_length, total, links))
            }
            line.here x1=(window_start) x2=(window_end) y1="33" y2="33" {}
        }
    }
}

/// Draws the slice that starts at position `first`, in a trial of `total` events. A slice that
/// holds a failed call is taller, and links to that call.
fn render_slice(slice: &[TimelineEvent], first: usize, total: usize, links: Links) -> Markup {
    let x = format_share(first, total);
    let width = format_share(slice.len(), total);
    let failure = slice.iter().position(TimelineEvent::failed);
    let address = links(Target::Rows(first + failure.unwrap_or(0)));
    html! {
        a href=[address] tabindex="-1" {
            @if failure.is_some() {
                title { "From " (first + 1) ", with a failed call" }
                rect.bad x=(x) width=(width) y="0" height="28" {}
            } @else {
                title { "From " (first + 1) }
                rect.(choose_slice_class(slice)) x=(x) width=(width) y="12" height="16" {}
            }
        }
    }
}

/// A slice takes the colour of its longest tool call. With no tool call, it takes the colour of its
/// longest event.
fn choose_slice_class(slice: &[TimelineEvent]) -> &'static str {
    let longest = slice.iter().max_by_key(|event| (event.tool().is_some(), event.duration_ms));
    longest.map_or("", choose_event_class)
}

fn format_share(count: usize, total: usize) -> String {
    format_svg_length(count as f64 / total as f64)
}
