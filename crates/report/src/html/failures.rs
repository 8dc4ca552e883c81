//! This module renders the section of a report that lists the trials that went wrong.

use canarygrid_analysis::{Side, Status, TrialRow};
use maud::{Markup, html};

use super::links::{Links, Target, render_link};
use super::widgets::{render_note, render_symbol};
use crate::reports::run_summary::{
    build_failure_table, describe_outcome, find_problem_trials, format_trial_name,
};

const MAX_LISTED_PROBLEMS: usize = 30;

/// Renders the number of failures for each reason, and then the trials that have an error message.
pub(super) fn render_failures(sides: &[Side], links: Links) -> Markup {
    let has_failures = sides.iter().any(|side| side.count(Status::Failed) > 0);
    let problem_trials = find_problem_trials(sides);
    let hidden = problem_trials.len().saturating_sub(MAX_LISTED_PROBLEMS);
    html! {
        (build_failure_table(sides))
        @if !has_failures { (render_note("No trial failed.")) }
        @if !problem_trials.is_empty() {
            ul.problems {
                @for trial in problem_trials.iter().take(MAX_LISTED_PROBLEMS) {
                    (render_problem(trial, links))
                }
            }
        }
        @if hidden > 0 { p.note { "And " (hidden) " more." } }
    }
}

fn render_problem(trial: &TrialRow, links: Links) -> Markup {
    let address = links(Target::Trial(trial));
    html! {
        li {
            (render_symbol(trial.status))
            div {
                (render_link(address.as_deref(), format_trial_name(trial)))
                ": " (describe_outcome(trial))
                small { (trial.detail.as_deref().unwrap_or_default()) }
            }
        }
    }
}
