//! This view compares any two runs or arms. It shows a form to choose them, and below it the report
//! that `canarygrid compare` would give.

use canarygrid_analysis::{Policy, Side};
use canarygrid_evidence::{Findings, pair_across, pair_within};
use canarygrid_report::html::findings;
use maud::{Markup, html};
use serde::Serialize;
use serde_json::{Value, json};

use super::addresses::{Address, CompareAddress, format_side, parse_side};
use super::findings_json::build_findings_json;
use super::trial_links::TrialLinks;
use super::view::{ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::{render_error_message, render_placeholder};
use crate::context::ViewContext;
use crate::error::{Result, ViewError};

/// The form offers this many of the newest runs. An older run can be chosen from its own page.
const MAX_OFFERED_RUNS: usize = 400;

/// A run that the form offers, with the names of its arms.
#[derive(Serialize)]
struct OfferedRun {
    run: String,
    arms: Vec<String>,
}

/// The part of the view below the form, in both formats.
struct CompareResult {
    markup: Markup,
    json: Value,
}

impl View for CompareAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let offered_runs = list_offered_runs(context, &self)?;
        let result = match (&self.baseline, &self.candidate) {
            (Some(baseline), Some(candidate)) => compare_sides(context, baseline, candidate)?,
            _ => ask_for_sides(&offered_runs),
        };

        let markup = html! {
            h1.title[offered_runs.is_empty()] { "Compare" }
            @if !offered_runs.is_empty() { (render_form(&self, &offered_runs)) }
            (result.markup)
        };
        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(Self::PATH),
            title: "Compare".to_owned(),
            markup,
            json: result.json,
            refresh_ms: None,
        }))
    }
}

fn ask_for_sides(offered_runs: &[OfferedRun]) -> CompareResult {
    let markup = if offered_runs.is_empty() {
        render_placeholder("Nothing to compare", html! { "There are no runs yet." })
    } else {
        let advice = html! { "Two whole runs are compared arm by arm, by the arms' names." };
        render_placeholder("Choose two arms or runs", advice)
    };
    CompareResult { markup, json: json!({"choices": offered_runs}) }
}

/// Compares two sides, each of which is written as `RUN` or `RUN/ARM`.
fn compare_sides(context: &ViewContext, baseline: &str, candidate: &str) -> Result<CompareResult> {
    let (baseline_name, baseline_arm) = parse_side(baseline);
    let (candidate_name, candidate_arm) = parse_side(candidate);
    let baseline_run = context.runs.open(baseline_name)?;
    let candidate_run = context.runs.open(candidate_name)?;
    let is_same_run = baseline_name == candidate_name;

    let baseline_sides = baseline_run.sides(&context.prices)?;
    let candidate_sides =
        if is_same_run { &baseline_sides } else { &candidate_run.sides(&context.prices)? };
    let baselines = select_arm(&baseline_sides, baseline_arm)?;
    let candidates = select_arm(candidate_sides, candidate_arm)?;

    let mut policy = Policy { look: None, ..context.policy.clone() };
    let pairs = if is_same_run {
        policy.look = baseline_run.deciding_look()?;
        pair_within(&baselines, &candidates)
    } else {
        pair_across(&baselines, &candidates)
    };
    let pairs = match pairs {
        Ok(pairs) => pairs,
        Err(error) => return Ok(explain_refusal(&error.to_string())),
    };

    let probes = [baseline_run.probes()?, candidate_run.probes()?];
    let report = Findings::of_probed_pairs(&pairs, probes.each_ref(), &policy);
    let links = TrialLinks::new([(baseline_name, &baseline_run), (candidate_name, &candidate_run)]);
    Ok(CompareResult {
        markup: findings(&report, &|target| links.find_href(target)),
        json: build_findings_json(&report),
    })
}

/// Says why two sides cannot be compared. This is not an error page, so that the form stays.
fn explain_refusal(reason: &str) -> CompareResult {
    CompareResult {
        markup: render_error_message("These cannot be compared", reason),
        json: json!({"error": reason}),
    }
}

/// Returns the side of the named arm, or all the sides if no arm is named.
fn select_arm<'a>(sides: &'a [Side], arm: Option<&str>) -> Result<Vec<&'a Side>> {
    let Some(arm) = arm else {
        return Ok(sides.iter().collect());
    };
    let selected: Vec<&Side> = sides.iter().filter(|side| side.name == arm).collect();
    if selected.is_empty() {
        return Err(ViewError::not_found(format!("arm {arm:?} in that run")));
    }
    Ok(selected)
}

/// Lists the newest runs, and any older run that the address has already chosen.
fn list_offered_runs(context: &ViewContext, address: &CompareAddress) -> Result<Vec<OfferedRun>> {
    let chosen_sides = address.baseline.iter().chain(&address.candidate);
    let chosen_runs: Vec<&str> = chosen_sides.map(|side| parse_side(side).0).collect();

    let mut offered_runs = Vec::new();
    for (index, entry) in context.runs.list()?.into_iter().enumerate() {
        if index < MAX_OFFERED_RUNS || chosen_runs.contains(&entry.name.as_str()) {
            offered_runs.push(OfferedRun { run: entry.name, arms: entry.arm_names });
        }
    }
    Ok(offered_runs)
}

fn render_form(address: &CompareAddress, offered_runs: &[OfferedRun]) -> Markup {
    let baseline = render_select("baseline", offered_runs, address.baseline.as_deref());
    let candidate = render_select("candidate", offered_runs, address.candidate.as_deref());
    html! {
        form action=(CompareAddress::PATH) {
            label { "Baseline" (baseline) }
            label { "Candidate" (candidate) }
            button { "Compare" }
        }
    }
}

/// Renders a drop-down list that offers each run as a whole, and each of its arms.
fn render_select(parameter: &str, offered_runs: &[OfferedRun], chosen: Option<&str>) -> Markup {
    html! {
        select name=(parameter) {
            @for OfferedRun { run, arms } in offered_runs {
                optgroup label=(run) {
                    (render_option(run, run, chosen))
                    @for arm in arms {
                        @let side = format_side(run, Some(arm));
                        (render_option(&side, &format!("{arm} in {run}"), chosen))
                    }
                }
            }
        }
    }
}

fn render_option(value: &str, text: &str, chosen: Option<&str>) -> Markup {
    html! { option value=(value) selected[chosen == Some(value)] { (text) } }
}
