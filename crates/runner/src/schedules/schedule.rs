//! This module checks one entry under `schedules` in the settings, and builds the request for its
//! runs.

use std::collections::BTreeSet;

use canarygrid_store::{Plan, Requirement};
use jiff::Timestamp;

use super::timing::DueTimes;
use crate::arms::{ArmChooser, ChosenArm};
use crate::experiments::gate::Gate;
use crate::experiments::run_probes::RunProbes;
use crate::notices::Webhook;
use crate::planning::{PlanError, RequestOptions, RunRequest};
use crate::scenarios::choose_scenarios_in;
use crate::settings::{ScheduleSettings, Settings, SettingsError};

const MAX_NAME_BYTES: usize = 60;

/// A schedule whose settings are known to be usable.
pub(crate) struct CheckedSchedule {
    pub(super) name: String,
    pub(super) entry: ScheduleSettings,
    pub(super) due_times: DueTimes,
    pub(super) webhook: Option<Webhook>,
    /// This coordinator has noted the runs of this time, and need not do so again.
    pub(super) last_recorded: Option<Timestamp>,
    /// A worker needs these for its runs. They are worked out when they are first asked for.
    pub(super) requirements: Option<BTreeSet<Requirement>>,
}

/// Checks every schedule, so that a mistake is reported at start-up and not in the night.
pub(crate) fn check_schedules(
    settings: &Settings,
    now: Timestamp,
) -> Result<Vec<CheckedSchedule>, SettingsError> {
    let mut schedules = Vec::new();
    for (name, entry) in &settings.schedules {
        match check_schedule(name, entry, settings, now) {
            Ok(schedule) => schedules.push(schedule),
            Err(problem) => return Err(settings.invalid(format!("schedule `{name}`: {problem}"))),
        }
    }
    Ok(schedules)
}

fn check_schedule(
    name: &str,
    entry: &ScheduleSettings,
    settings: &Settings,
    now: Timestamp,
) -> Result<CheckedSchedule, String> {
    let is_plain =
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        return Err(format!("name it with up to {MAX_NAME_BYTES} letters, digits, - and _"));
    }
    check_candidate(entry, settings)?;
    build_request(entry, settings, None).map_err(|error| error.to_string())?;
    if !entry.no_probes {
        prepare_probes(entry, settings, None).map_err(|error| error.to_string())?;
    }

    let due_times = DueTimes::parse(entry, now)?;
    let webhook = entry.webhook_env.as_deref().map(Webhook::from_env).transpose()?;
    let (name, entry) = (name.to_owned(), entry.clone());
    Ok(CheckedSchedule { name, entry, due_times, webhook, last_recorded: None, requirements: None })
}

fn check_candidate(entry: &ScheduleSettings, settings: &Settings) -> Result<(), String> {
    if entry.watch == entry.candidate.is_some() {
        return Err("give it either a `candidate` or `watch: true`".to_owned());
    }
    let baseline = choose_baseline(entry, settings).map_err(|error| error.to_string())?;
    if entry.watch && baseline.pin().is_none() {
        return Err("`baseline` pins no version, so no release is newer; give it one".to_owned());
    }
    Ok(())
}

pub(super) fn choose_baseline(
    entry: &ScheduleSettings,
    settings: &Settings,
) -> Result<ChosenArm, PlanError> {
    Ok(ArmChooser::new(settings, entry.mode.unwrap_or(settings.mode)).choose(&entry.baseline)?)
}

/// Until a schedule that watches has found a release, its baseline stands in for the candidate.
fn list_arms(entry: &ScheduleSettings) -> Vec<String> {
    vec![entry.baseline.clone(), entry.candidate.as_ref().unwrap_or(&entry.baseline).clone()]
}

/// Builds the request for one run of a schedule. `stored_plan` is the plan that an earlier try at
/// starting this run left in the store.
pub(super) fn build_request<'a>(
    entry: &ScheduleSettings,
    settings: &'a Settings,
    stored_plan: Option<&Plan>,
) -> Result<RunRequest<'a>, PlanError> {
    let mode = entry.mode.unwrap_or(settings.mode);
    let arms =
        ArmChooser::new(settings, mode).resuming(stored_plan).choose_all(&list_arms(entry))?;

    let default_trials = Gate::default_trials(mode, &settings.policy());
    let trials = entry.trials.or(settings.trials).unwrap_or(default_trials);
    let names = if entry.scenarios.is_empty() { &settings.scenarios } else { &entry.scenarios };
    let scenarios = choose_scenarios_in(names, settings.folder())?;
    let request = RunRequest::new(mode, trials, settings, arms).with_scenarios(&scenarios)?;
    // Any other schedule stays on one route, so that its trend goes on from its earlier runs.
    Ok(if entry.watch { request.on_both_routes(stored_plan) } else { request })
}

/// Prepares the probes for one run of a schedule, whose plan is `stored_plan`.
pub(super) fn prepare_probes<'a>(
    entry: &ScheduleSettings,
    settings: &'a Settings,
    stored_plan: Option<&Plan>,
) -> Result<RunProbes<'a>, PlanError> {
    let options = RequestOptions { arms: list_arms(entry), ..RequestOptions::default() };
    RunProbes::new(&options, &build_request(entry, settings, stored_plan)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::test_support::{Project, assert_bad_input};

    #[test]
    fn a_schedule_that_cannot_work_is_refused() {
        for (name, field, value, expected) in [
            ("a/b", "mode", "live", "schedule `a/b`: name it with up to 60"),
            ("night", "cron", "at two", "write it as \"0 2 * * *\""),
            ("night", "cron", "0 0 30 2 *", "never comes"),
            ("night", "cron", "0 2 * * * *", "has 6 fields; drop the seconds or the year"),
            ("night", "cron", "0 0 2 * * ? 2030", "has 7 fields"),
            ("night", "timezone", "Berlin", "write it as Europe/Berlin"),
            ("night", "candidate", "nope", "schedule `night`: there is no harness or arm `nope`"),
            ("night", "webhook_env", "https://example.com/s3cret", "must name a variable"),
        ] {
            let mut entry = json!({"cron": "0 2 * * *", "baseline": "oracle", "candidate": "nop"});
            entry[field] = value.into();
            let settings =
                Project::new().settings(&json!({"schedules": {name: entry}}).to_string());
            assert_bad_input(check_schedules(&settings, Timestamp::UNIX_EPOCH), expected);
        }
    }
}
