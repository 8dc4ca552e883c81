//! This module checks one entry under `schedules` in the settings, and builds the request for its
//! runs.

use canarygrid_store::Plan;
use canarygrid_worker::from_env;
use jiff::Timestamp;
use reqwest::Url;

use super::timing::DueTimes;
use crate::arms::ArmChooser;
use crate::experiments::gate::Gate;
use crate::experiments::probing::RunProbes;
use crate::planning::{PlanError, RequestOptions, RunRequest};
use crate::scenarios::choose_scenarios_in;
use crate::settings::{ScheduleSettings, Settings, SettingsError};

const MAX_NAME_BYTES: usize = 60;

/// A schedule whose settings are known to be usable.
pub(super) struct CheckedSchedule<'a> {
    pub(super) name: &'a str,
    pub(super) entry: &'a ScheduleSettings,
    pub(super) due_times: DueTimes,
    pub(super) webhook: Option<Url>,
}

/// Checks every schedule, so that a mistake is reported at start-up and not in the night.
pub(super) fn check_schedules(
    settings: &Settings,
    now: Timestamp,
) -> Result<Vec<CheckedSchedule<'_>>, SettingsError> {
    let mut schedules = Vec::new();
    for (name, entry) in &settings.schedules {
        match check_schedule(name, entry, settings, now) {
            Ok(schedule) => schedules.push(schedule),
            Err(problem) => return Err(settings.invalid(format!("schedule `{name}`: {problem}"))),
        }
    }
    Ok(schedules)
}

fn check_schedule<'a>(
    name: &'a str,
    entry: &'a ScheduleSettings,
    settings: &Settings,
    now: Timestamp,
) -> Result<CheckedSchedule<'a>, String> {
    let is_plain =
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        return Err(format!("name it with up to {MAX_NAME_BYTES} letters, digits, - and _"));
    }
    build_request(entry, settings, None).map_err(|error| error.to_string())?;
    if !entry.no_probes {
        prepare_probes(entry, settings, None).map_err(|error| error.to_string())?;
    }

    let due_times = DueTimes::parse(entry, now)?;
    let webhook = entry.webhook_env.as_deref().map(read_webhook).transpose()?;
    Ok(CheckedSchedule { name, entry, due_times, webhook })
}

/// Reads the webhook's URL from the environment. The URL is a secret, and a user may have pasted it
/// in place of the variable's name, so the error repeats neither.
fn read_webhook(variable: &str) -> Result<Url, &'static str> {
    let url = from_env(variable).and_then(|url| url.trim().parse().ok());
    url.ok_or("`webhook_env` must name a variable that holds a URL")
}

/// Builds the request for one run of a schedule. `stored_plan` is the plan that an earlier try at
/// starting this run left in the store.
pub(super) fn build_request<'a>(
    entry: &ScheduleSettings,
    settings: &'a Settings,
    stored_plan: Option<&Plan>,
) -> Result<RunRequest<'a>, PlanError> {
    let mode = entry.mode.unwrap_or(settings.mode);
    let descriptions = [entry.baseline.clone(), entry.candidate.clone()];
    let arms = ArmChooser::new(settings, mode).resuming(stored_plan).choose_all(&descriptions)?;

    let default_trials = Gate::default_trials(mode, &settings.policy());
    let trials = entry.trials.or(settings.trials).unwrap_or(default_trials);
    let names = if entry.scenarios.is_empty() { &settings.scenarios } else { &entry.scenarios };
    let scenarios = choose_scenarios_in(names, settings.folder())?;
    RunRequest::new(mode, trials, settings, arms).with_scenarios(&scenarios)
}

/// Prepares the probes for one run of a schedule, whose plan is `stored_plan`.
pub(super) fn prepare_probes<'a>(
    entry: &ScheduleSettings,
    settings: &'a Settings,
    stored_plan: Option<&Plan>,
) -> Result<RunProbes<'a>, PlanError> {
    let arms = vec![entry.baseline.clone(), entry.candidate.clone()];
    let options = RequestOptions { arms, ..RequestOptions::default() };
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
