//! Any two runs or arms, judged against each other.

use canarygrid_analysis::{Policy, Side};
use canarygrid_evidence::{Findings, Run, pair_across, pair_within};
use canarygrid_report::html as page;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::parts::empty;
use super::report::findings_data;
use super::{Address, Answer, Format, View};
use crate::Site;
use crate::links::Origins;
use crate::problem::{Problem, Result};

/// An older run is chosen from its own page, or by its address.
const OFFERED_RUNS: usize = 400;

/// Each side is `RUN` or `RUN/ARM`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Compare {
    pub(super) baseline: Option<String>,
    pub(super) candidate: Option<String>,
}

#[derive(Serialize)]
struct Choice {
    run: String,
    arms: Vec<String>,
}

impl Address for Compare {
    const PATH: &str = "compare";

    fn show(self, site: &Site, _: Format) -> Result<Answer> {
        let chosen = [&self.baseline, &self.candidate].map(|side| side.as_deref());
        let choices = choices(site, chosen)?;
        let (result, data) = match chosen {
            [Some(baseline), Some(candidate)] => compare(site, [baseline, candidate])?,
            _ if choices.is_empty() => (
                empty("Nothing to compare", html! { "There are no runs yet." }),
                json!({"choices": []}),
            ),
            _ => {
                let advice =
                    html! { "Two whole runs are compared arm by arm, by the arms' names." };
                (empty("Choose two arms or runs", advice), json!({"choices": choices}))
            }
        };
        let content = html! {
            h1.title[choices.is_empty()] { "Compare" }
            @if !choices.is_empty() {
                form action=(Self::PATH) {
                    label { "Baseline" (select("baseline", &choices, chosen[0])) }
                    label { "Candidate" (select("candidate", &choices, chosen[1])) }
                    button { "Compare" }
                }
            }
            (result)
        };
        Ok(Answer::View(View::new(Self::PATH, "Compare", content, data)))
    }
}

/// A run's name, which has no slash, and an arm's, which may.
pub(super) fn split(side: &str) -> (&str, Option<&str>) {
    side.split_once('/').map_or((side, None), |(run, arm)| (run, Some(arm)))
}

fn compare(site: &Site, chosen: [&str; 2]) -> Result<(Markup, serde_json::Value)> {
    let [(first, first_arm), (second, second_arm)] = chosen.map(split);
    let (ours, theirs) = (site.library.open(first)?, site.library.open(second)?);
    let our_sides = ours.sides(&site.prices)?;
    let their_sides = (first != second).then(|| theirs.sides(&site.prices)).transpose()?;
    let baselines = narrow(&our_sides, first_arm)?;
    let candidates = narrow(their_sides.as_ref().unwrap_or(&our_sides), second_arm)?;
    let (pairs, look) = match their_sides {
        Some(_) => (pair_across(&baselines, &candidates), None),
        None => (pair_within(&baselines, &candidates), ours.deciding_look()?),
    };
    Ok(match pairs {
        Ok(pairs) => {
            let findings = Findings::of_pairs(&pairs, &Policy { look, ..site.policy.clone() });
            let runs: [(&str, &Run); 2] = [(first, &ours), (second, &theirs)];
            let links = |target: page::Target| Origins(&runs).address(target);
            (page::findings(&findings, &links), findings_data(&findings))
        }
        Err(why) => {
            let advice = html! { span.sentence-case { (why.to_string()) "." } };
            (empty("These cannot be compared", advice), json!({"error": why.to_string()}))
        }
    })
}

fn narrow<'a>(sides: &'a [Side], arm: Option<&str>) -> Result<Vec<&'a Side>> {
    let kept = Vec::from_iter(sides.iter().filter(|side| arm.is_none_or(|arm| side.name == arm)));
    match arm {
        Some(arm) if kept.is_empty() => Err(Problem::not_found(format!("arm {arm:?} in that run"))),
        _ => Ok(kept),
    }
}

fn choices(site: &Site, chosen: [Option<&str>; 2]) -> Result<Vec<Choice>> {
    let is_chosen = |run: &str| chosen.iter().flatten().any(|side| split(side).0 == run);
    let offered =
        site.library.headings()?.into_iter().enumerate().filter_map(|(place, heading)| {
            (place < OFFERED_RUNS || is_chosen(&heading.run)).then_some(heading)
        });
    Ok(offered.map(|heading| Choice { run: heading.run, arms: heading.arms }).collect())
}

fn select(name: &str, choices: &[Choice], chosen: Option<&str>) -> Markup {
    let option = |value: &str, text: &str| {
        html! { option value=(value) selected[chosen == Some(value)] { (text) } }
    };
    html! {
        select name=(name) {
            @for Choice { run, arms } in choices {
                optgroup label=(run) {
                    (option(run, run))
                    @for arm in arms { (option(&format!("{run}/{arm}"), &format!("{arm} in {run}"))) }
                }
            }
        }
    }
}
