//! This module writes a whole report as one HTML file that needs no server.
//!
//! The file holds the main page, and further pages for the trials that most need attention. Those
//! pages are hidden until a link points to them, which the style sheet detects with `:target`.

use std::cmp::Reverse;
use std::ptr;

use canarygrid_analysis::{Tier, TrialRow};
use canarygrid_evidence::{Alignment, Findings, TrialDetails};
use maud::{Markup, Render, html};

use super::example_trials::{choose_example_trials, sort_scenarios_worst_first};
use super::findings::{findings, format_changes_id};
use super::links::Target;
use super::page::Page;
use super::side_by_side::SideBySide;
use super::trial::trial;
use super::window::Window;
use crate::reports::run_summary::{find_problem_trials, format_trial_name, list_trials};
use crate::ruling::Ruling;

const MAX_EMBEDDED_PAGES: usize = 40;
/// No more pages are added once the embedded pages are larger than this in total.
const MAX_EMBEDDED_BYTES: usize = 6 * 1024 * 1024;

/// This says what one of the pages embedded in the file shows.
#[derive(Clone, Copy)]
enum EmbeddedPage<'a> {
    /// The page shows a baseline trial and a candidate trial of one comparison side by side.
    Pair { trials: [&'a TrialRow; 2], comparison_index: usize },
    /// The page shows one trial.
    Trial(&'a TrialRow),
}

/// A page for one scenario of a comparison, with what decides how early it is embedded.
struct ScenarioPage<'a> {
    tier: Tier,
    ruling: Ruling,
    page: EmbeddedPage<'a>,
}

/// Renders `report` as one HTML document.
///
/// `load` reads the details of a trial. It returns `None` if only the trial's numbers are known,
/// and that trial then gets no page.
pub fn standalone<E>(
    report: &Findings,
    load: impl Fn(&TrialRow) -> Result<Option<TrialDetails>, E>,
) -> Result<String, E> {
    let mut embedded = Vec::new();
    let mut embedded_markup = Vec::new();
    let mut embedded_bytes = 0;
    for page in list_pages_by_priority(report) {
        if embedded.len() == MAX_EMBEDDED_PAGES || embedded_bytes > MAX_EMBEDDED_BYTES {
            break;
        }
        if page.repeats_any(&embedded) {
            continue;
        }
        if let Some(markup) = page.render(&format_page_id(embedded.len()), &load)? {
            embedded_bytes += markup.0.len();
            embedded.push(page);
            embedded_markup.push(markup);
        }
    }

    let arm_names: Vec<&str> = report.sides.iter().map(|side| side.name.as_str()).collect();
    let title = arm_names.join(", ");
    let content = html! {
        div.front {
            h1.unseen { (title) }
            (findings(report, &|target| find_address(&embedded, target)))
        }
        @for markup in embedded_markup { (markup) }
    };
    let navigation = html! { span.muted { "Report" } };
    Ok(Page { title, navigation, content, refresh_ms: None }.render())
}

/// Lists every page that could be embedded. Red scenarios come first, then the trials that went
/// wrong, then the other scenarios, and last all the scored trials.
fn list_pages_by_priority(report: &Findings) -> Vec<EmbeddedPage<'_>> {
    let (red_scenarios, other_scenarios): (Vec<_>, Vec<_>) =
        list_scenario_pages(report).into_iter().partition(|scenario| scenario.tier == Tier::Red);
    let scored_trials = list_trials(&report.sides).filter(|trial| trial.status.is_scored());

    let mut pages = Vec::new();
    pages.extend(red_scenarios.into_iter().map(|scenario| scenario.page));
    pages.extend(find_problem_trials(&report.sides).into_iter().map(EmbeddedPage::Trial));
    pages.extend(other_scenarios.into_iter().map(|scenario| scenario.page));
    pages.extend(scored_trials.map(EmbeddedPage::Trial));
    pages
}

/// Lists a pair of example trials for each scenario of each comparison, with the worst first.
fn list_scenario_pages(report: &Findings) -> Vec<ScenarioPage<'_>> {
    let mut pages = Vec::new();
    for (comparison_index, (comparison, sides)) in report.comparisons().enumerate() {
        let ruling = Ruling::of(comparison);
        for scenario in sort_scenarios_worst_first(comparison).into_iter().take(MAX_EMBEDDED_PAGES)
        {
            if let Some(trials) = choose_example_trials(scenario, sides) {
                let page = EmbeddedPage::Pair { trials, comparison_index };
                pages.push(ScenarioPage { tier: scenario.tier, ruling, page });
            }
        }
    }
    pages.sort_by_key(|scenario| Reverse((scenario.tier, scenario.ruling)));
    pages
}

impl EmbeddedPage<'_> {
    /// Returns whether a link to `target` can lead to this page.
    fn shows(self, target: Target) -> bool {
        // Rows are compared by address, because trials from two sources can have equal contents.
        match (self, target) {
            (Self::Pair { trials, .. }, Target::Pair(wanted)) => {
                ptr::eq(trials[0], wanted[0]) && ptr::eq(trials[1], wanted[1])
            }
            (Self::Pair { trials, .. }, Target::Trial(wanted)) => {
                ptr::eq(trials[0], wanted) || ptr::eq(trials[1], wanted)
            }
            (Self::Trial(trial), Target::Trial(wanted)) => ptr::eq(trial, wanted),
            _ => false,
        }
    }

    /// Returns whether this page is for a single trial that one of `others` already shows.
    fn repeats_any(self, others: &[EmbeddedPage]) -> bool {
        match self {
            Self::Trial(trial) => others.iter().any(|other| other.shows(Target::Trial(trial))),
            Self::Pair { .. } => false,
        }
    }

    /// Loads the page's trials and renders it. Returns `None` if a trial has no details.
    fn render<E>(
        self,
        id: &str,
        load: impl Fn(&TrialRow) -> Result<Option<TrialDetails>, E>,
    ) -> Result<Option<Markup>, E> {
        match self {
            Self::Trial(row) => Ok(load(row)?.map(|details| render_trial_page(id, row, &details))),
            Self::Pair { trials, comparison_index } => {
                let (Some(baseline), Some(candidate)) = (load(trials[0])?, load(trials[1])?) else {
                    return Ok(None);
                };
                let scenario = &trials[0].scenario;
                Ok(Some(render_pair_page(id, scenario, [&baseline, &candidate], comparison_index)))
            }
        }
    }
}

fn render_trial_page(id: &str, row: &TrialRow, details: &TrialDetails) -> Markup {
    let window = Window::around(0, details.events.len());
    let content = trial(details, window, &|_| None);
    render_page_frame(id, &format_trial_name(row), html! {}, content)
}

fn render_pair_page(
    id: &str,
    scenario: &str,
    trials: [&TrialDetails; 2],
    comparison_index: usize,
) -> Markup {
    let alignment = Alignment::of(trials);
    let pair = SideBySide {
        trials,
        alignment: &alignment,
        window: Window::around(alignment.divergence.unwrap_or(0), alignment.rows.len()),
        changes: None,
        id_prefix: &format!("{id}-"),
        links: &|_| None,
    };
    let changes_link = html! {
        a href={ "#" (format_changes_id(comparison_index)) } { "What changed inside the harness" }
    };
    render_page_frame(id, scenario, changes_link, pair.render())
}

fn render_page_frame(id: &str, title: &str, extra_links: Markup, content: Markup) -> Markup {
    html! {
        div.inner id=(id) {
            p.onward { a href="#content" { "← Report" } (extra_links) }
            h1 { (title) }
            (content)
        }
    }
}

/// Returns the address of the first embedded page that shows `target`.
fn find_address(embedded: &[EmbeddedPage], target: Target) -> Option<String> {
    let index = embedded.iter().position(|page| page.shows(target))?;
    Some(format!("#{}", format_page_id(index)))
}

fn format_page_id(index: usize) -> String {
    format!("trials-{}", index + 1)
}
