//! This module reads several sources together, and arranges their trials into sides as the user
//! asked.

use std::collections::BTreeSet;
use std::path::Path;

use canarygrid_analysis::{
    CacheTokensByTrial, Grouping, Prices, ProbesByArm, Side, Status, TrialRow, name_copied_arm,
};
use canarygrid_wire::Mode;

use super::error::SourceError;
use super::read::read_sources;

/// These options say how trials are arranged into arms and scenarios.
///
/// By default, each trial stays in the arm and scenario that its source puts it in.
#[derive(Debug, Clone, Copy, Default)]
pub struct Selection {
    grouping: Option<Grouping>,
    ignore_scenarios: bool,
}

impl Selection {
    /// Forms new arms by version, model or date, if a grouping is given.
    #[must_use]
    pub fn group_by(self, grouping: Option<Grouping>) -> Self {
        Self { grouping, ..self }
    }

    /// Puts every trial in `(no scenario)`, if `ignore_scenarios` is true.
    #[must_use]
    pub fn ignore_scenarios(self, ignore_scenarios: bool) -> Self {
        Self { ignore_scenarios, ..self }
    }
}

/// This is what some sources hold, arranged as a [`Selection`] says.
#[derive(Debug)]
#[non_exhaustive]
pub struct SelectedTrials {
    /// There is one side for each arm.
    pub sides: Vec<Side>,
    /// This is what the probes found on the sides.
    pub probes: ProbesByArm,
    /// These are known of the trials in run folders and trial tables.
    pub cache_tokens: CacheTokensByTrial,
}

/// Reads and measures the trials in all the sources, and returns one side for each arm.
pub fn read_trials(
    sources: &[impl AsRef<Path>],
    selection: Selection,
    prices: &Prices,
    on_warning: &mut dyn FnMut(&str),
) -> Result<SelectedTrials, SourceError> {
    let (sides_by_source, mut probes, cache_tokens) = read_sources(sources, prices, on_warning)?;
    let mut source_sides = Vec::new();
    let mut rows = Vec::new();
    let mut unsimulated_arms = BTreeSet::new();
    for (source, sides) in sources.iter().zip(sides_by_source) {
        for mut side in sides {
            if is_uncounted_copy(&side, &rows) {
                on_warning(&format!(
                    "{}: repeats the trials of {} from an earlier source, and they count twice; \
                     leave one source out",
                    source.as_ref().display(),
                    side.name
                ));
            }
            if source_sides.iter().any(|earlier| is_same_arm_on_other_route(earlier, &side)) {
                on_warning(&format!(
                    "{}: {} ran on another route than in an earlier source, and its trials are \
                     pooled; give sources of one route",
                    source.as_ref().display(),
                    side.name
                ));
            }
            if !side.has_simulated_cache() {
                let fixed = side.trials.iter().filter(|row| row.mode != Mode::Live);
                unsimulated_arms.extend(fixed.map(|row| row.arm.clone()));
            }
            // Unlike `append`, this frees the side's room for the rows.
            rows.extend(std::mem::take(&mut side.trials));
            source_sides.push(side);
        }
    }

    if selection.ignore_scenarios {
        for row in &mut rows {
            row.scenario = TrialRow::NO_SCENARIO.to_owned();
            row.scenario_digest = None;
        }
    }
    if let Some(grouping) = selection.grouping {
        leave_out_direct_copies(&mut rows, on_warning);
        rows = regroup(rows, grouping, on_warning)?;
    }

    let mut sides = Side::group(rows);
    for side in &mut sides {
        // Rows do not carry a side's fingerprints and labels, so those are restored by name.
        if let Some(original) = source_sides.iter().find(|original| original.name == side.name) {
            let trials = std::mem::take(&mut side.trials);
            *side = Side { trials, ..original.clone() };
        }
        // After a regrouping, a side may hold trials of any arm.
        side.set_simulated_cache(match selection.grouping {
            Some(_) => unsimulated_arms.is_empty(),
            None => !unsimulated_arms.contains(&side.name),
        });
        if selection.ignore_scenarios || selection.grouping.is_some() {
            side.renumber_trials();
        }
    }
    probes.retain(|arm, _| {
        let is_kept = sides.iter().any(|side| side.name == *arm);
        if !is_kept {
            on_warning(&format!("left out the probes of {arm}, which is not one of the new arms"));
        }
        is_kept
    });
    Ok(SelectedTrials { sides, probes, cache_tokens })
}

fn is_same_arm_on_other_route(one: &Side, other: &Side) -> bool {
    one.name == other.name
        && one.route().zip(other.route()).is_some_and(|(one, other)| one != other)
}

/// New arms would pool an arm with its copy on the direct route, and so average the two routes.
fn leave_out_direct_copies(rows: &mut Vec<TrialRow>, on_warning: &mut dyn FnMut(&str)) {
    let arms: BTreeSet<String> = rows.iter().map(|row| row.arm.clone()).collect();
    let total = rows.len();
    rows.retain(|row| name_copied_arm(&row.arm).is_none_or(|arm| !arms.contains(arm)));
    if rows.len() < total {
        let left_out = total - rows.len();
        on_warning(&format!(
            "left out {left_out} of {total} trials, which repeat the others on the direct route"
        ));
    }
}

/// Moves each row to its new arm, and leaves out the rows that lack the value to group by.
fn regroup(
    rows: Vec<TrialRow>,
    grouping: Grouping,
    on_warning: &mut dyn FnMut(&str),
) -> Result<Vec<TrialRow>, SourceError> {
    let total = rows.len();
    let column = grouping.column();
    if let Some(arm) = find_arm_with_hidden_failures(&rows, grouping) {
        return Err(SourceError::GroupingHidesFailures { arm: arm.to_owned(), column });
    }
    let rows = grouping.apply(rows);
    if rows.is_empty() {
        return Err(SourceError::NothingToGroupBy { column });
    }

    let left_out = total - rows.len();
    if left_out > 0 {
        on_warning(&format!("left out {left_out} of {total} trials, whose `{column}` is unknown"));
    }
    Ok(rows)
}

/// Finds an arm of which the grouping would keep some trials, and leave out one that did not pass.
fn find_arm_with_hidden_failures(rows: &[TrialRow], grouping: Grouping) -> Option<&str> {
    let (kept, left_out): (Vec<_>, Vec<_>) = rows.iter().partition(|row| grouping.keeps(row));
    let kept_arms: BTreeSet<&str> = kept.iter().map(|row| row.arm.as_str()).collect();
    left_out
        .into_iter()
        .filter(|row| !matches!(row.status, Status::Passed | Status::Ungraded))
        .map(|row| row.arm.as_str())
        .find(|arm| kept_arms.contains(arm))
}

/// Returns whether `rows` holds all of the side's trials already, one after another, with no
/// `trial_id` by which they would count once.
fn is_uncounted_copy(side: &Side, rows: &[TrialRow]) -> bool {
    side.trials.len() > 1
        && side.trials.iter().all(|trial| trial.trial_id.is_none())
        && rows.windows(side.trials.len()).any(|earlier| earlier == side.trials)
}
