//! This module renders the small elements that several views of the dashboard use.

use canarygrid_report::html::{Tone, badge};
use jiff::Timestamp;
use maud::{Markup, html};

use super::addresses::{Address, RunAddress};
use crate::overview::{RunOverview, RunState};

/// Renders a message in place of content that does not exist, with advice on how to get some.
pub(super) fn render_placeholder(title: &str, advice: Markup) -> Markup {
    html! { div.empty { h2 { (title) } p { (advice) } } }
}

/// Renders an error as a sentence. The style sheet makes the first letter of `message` upper case.
pub(crate) fn render_error_message(title: &str, message: &str) -> Markup {
    render_placeholder(title, html! { span.sentence-case { (message) "." } })
}

/// Renders a date and time in UTC, to the minute.
pub(super) fn render_time(time: Timestamp) -> Markup {
    html! { time datetime=(time.to_string()) { (time.strftime("%F %H:%M UTC").to_string()) } }
}

/// Renders the name of a run as a link to its page.
pub(super) fn render_run_link(run: &str) -> Markup {
    let address = RunAddress { run: run.to_owned() };
    html! { a href=(address.href()) { (run) } }
}

/// Renders a bar that shows how many of the run's trials have a result.
pub(super) fn render_progress_bar(overview: &RunOverview) -> Markup {
    html! {
        progress max=(overview.planned_trials) value=(overview.finished_trials)
            aria-label="Trials with a result" {}
    }
}

/// Renders the state of a run as a badge.
pub(super) fn render_state_badge(state: RunState) -> Markup {
    match state {
        RunState::Queued => badge(Tone::Quiet, "queued"),
        RunState::Running => badge(Tone::Busy, "running"),
        RunState::Finished => badge(Tone::Quiet, "finished"),
        RunState::Cancelled => badge(Tone::Quiet, "cancelled"),
        RunState::BudgetSpent => badge(Tone::Warning, "budget spent"),
        RunState::Failed => badge(Tone::Warning, "not stored"),
    }
}
