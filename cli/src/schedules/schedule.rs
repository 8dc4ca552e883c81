//! One entry under `schedules`. Field comments become the descriptions in the JSON Schema.

use canarygrid_analysis::Look;
use canarygrid_wire::Mode;
use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arms::choose_arms;
use crate::config::Config;
use crate::exit::Result;
use crate::planning::Request;
use crate::selection::choose_scenarios_in;

/// A comparison that a coordinator runs by the clock.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schedule {
    /// Minute, hour, day, month and weekday, such as `0 2 * * *`.
    pub(crate) cron: String,
    /// Such as `Europe/Berlin`. The default is UTC.
    pub(super) timezone: Option<String>,
    /// The pinned arm. It runs alongside, so that a change in the model is not laid to the harness.
    pub(crate) baseline: String,
    /// Usually a harness at `latest`.
    pub(crate) candidate: String,
    /// These three default to the settings of the same name.
    mode: Option<Mode>,
    trials: Option<u32>,
    #[serde(default)]
    scenarios: Vec<String>,
    /// Use only workers with these labels.
    #[serde(default)]
    pub(super) labels: Vec<String>,
    /// The variable that holds a Slack-compatible webhook's URL.
    pub(super) webhook_env: Option<String>,
    /// Post nothing for a pass with no drift.
    #[serde(default)]
    pub(super) alerts_only: bool,
}

pub(crate) struct Clock {
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    pub(crate) fn clock(&self) -> std::result::Result<Clock, String> {
        let cron = self
            .cron
            .parse()
            .map_err(|error| format!("`cron`: {error}; write it as \"0 2 * * *\""))?;
        let zone = self.timezone.as_deref().map_or(Ok(TimeZone::UTC), TimeZone::get);
        let zone =
            zone.map_err(|_| "`timezone` is unknown here; write it as Europe/Berlin".to_owned())?;
        let clock = Clock { cron, zone };
        clock
            .next_after(Timestamp::now())
            .map(|_| clock)
            .ok_or_else(|| "`cron` never comes; check its day".to_owned())
    }

    pub(super) fn request<'a>(&self, config: &'a Config) -> Result<Request<'a>> {
        let mode = self.mode.unwrap_or(config.mode);
        let arms =
            choose_arms(&[self.baseline.clone(), self.candidate.clone()], None, mode, config)?;
        let enough = if mode == Mode::Live { Look::DEFAULT_MAX_TRIALS } else { 1 };
        let specs = if self.scenarios.is_empty() { &config.scenarios } else { &self.scenarios };
        Request::new(mode, self.trials.or(config.trials).unwrap_or(enough), config, arms)
            .with_scenarios(&choose_scenarios_in(specs, config.folder())?)
    }
}

impl Clock {
    pub(crate) fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        self.cron.find_next_occurrence(&self.local(time)?, false).ok().map(|next| next.timestamp())
    }

    pub(super) fn last_by(&self, time: Timestamp) -> Option<Timestamp> {
        self.cron
            .find_previous_occurrence(&self.local(time)?, true)
            .ok()
            .map(|last| last.timestamp())
    }

    /// In whole seconds, so that every coordinator arrives at the same instant.
    fn local(&self, time: Timestamp) -> Option<ZonedDateTime> {
        Some(Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(self.zone.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_night_fires_once_when_the_clocks_change() {
        let clock = Clock {
            cron: "30 2 * * *".parse().unwrap(),
            zone: TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap(),
        };
        for day in ["2026-03-29", "2026-10-25"] {
            let midnight: Timestamp = format!("{day}T00:00:00Z").parse().unwrap();
            let minutes = (0..300).map(|minute| midnight + jiff::SignedDuration::from_mins(minute));
            let mut due: Vec<_> = minutes.filter_map(|now| clock.last_by(now)).collect();
            due.retain(|due| *due >= midnight);
            due.dedup();
            assert_eq!(due.len(), 1, "{due:?}");
        }
    }
}
