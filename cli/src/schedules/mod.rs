//! What a coordinator does by the clock: scheduled runs, their verdicts, and retention.
//!
//! There is no leader. Every coordinator looks at the same notes in the store, and the first to
//! write one has that turn.

mod firing;
mod notice;
mod overview;
mod retention;
mod schedule;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use canarygrid_store::Store;
use canarygrid_worker::from_env;
use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use self::firing::{FIRINGS, Firing, NOTICES};
pub(crate) use self::overview::overview;
use self::schedule::Clock;
pub(crate) use self::schedule::Schedule;
use crate::config::Config;
use crate::exit::Result;
use crate::grid::Client;

/// A firing that was missed, with every coordinator down, is made up for within this long.
const CATCH_UP: SignedDuration = SignedDuration::from_hours(1);

pub(crate) struct Timetable<'a> {
    config: &'a Config,
    store: Store,
    client: Client,
    /// Sets the pace, as it says how quickly the operator wants a death noticed.
    lease: Duration,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    name: &'a str,
    schedule: &'a Schedule,
    clock: Clock,
    webhook: Option<reqwest::Url>,
}

impl<'a> Timetable<'a> {
    /// Refuses now whatever would otherwise fail in the night.
    pub(crate) fn new(
        config: &'a Config,
        store: Store,
        client: Client,
        lease: Duration,
    ) -> Result<Self> {
        let entry = |(name, schedule): (&'a String, &'a Schedule)| {
            let invalid = |problem: String| config.invalid(format!("schedule `{name}`: {problem}"));
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
            if !(1..=60).contains(&name.len()) || !name.chars().all(is_plain) {
                return Err(invalid("name it with up to 60 letters, digits, - and _".to_owned()));
            }
            schedule.request(config).map_err(|failure| invalid(failure.message))?;
            // The URL is a secret, and may have been pasted here by mistake.
            let webhook = schedule.webhook_env.as_deref().map(|variable| {
                let unset =
                    || invalid("`webhook_env` must name a variable that holds a URL".to_owned());
                from_env(variable).and_then(|url| url.trim().parse().ok()).ok_or_else(unset)
            });
            Ok(Entry {
                name,
                schedule,
                clock: schedule.clock().map_err(invalid)?,
                webhook: webhook.transpose()?,
            })
        };
        let entries = config.schedules.iter().map(entry).collect::<Result<_>>()?;
        Ok(Self { config, store, client, lease, entries })
    }

    /// Blocks on the store, so it must have a thread to itself.
    pub(crate) async fn keep(&self) -> Infallible {
        let mut next_sweep = Instant::now();
        loop {
            let mut pause = self.lease;
            for entry in &self.entries {
                match self.attend(entry).await {
                    Ok(true) => pause = pause.min(self.lease / 12),
                    Ok(false) => {}
                    Err(failure) => {
                        tracing::warn!(schedule = entry.name, cause = failure.message, "held up")
                    }
                }
                let now = Timestamp::now();
                let until_next =
                    entry.clock.next_after(now).map(|next| next.duration_since(now).unsigned_abs());
                pause = pause.min(until_next.unwrap_or(pause));
            }
            if let Some(kept_for) = self.config.retention.filter(|_| next_sweep <= Instant::now()) {
                next_sweep = Instant::now() + kept_for.min(Duration::from_hours(1));
                if let Err(error) = retention::sweep(&self.store, kept_for) {
                    tracing::warn!(cause = %error, "old runs were not removed");
                }
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// Moves each of the entry's firings on by a step. Gives whether any has yet to be announced.
    async fn attend(&self, entry: &Entry<'_>) -> Result<bool> {
        let (firings, now) = (self.store.notes(FIRINGS), Timestamp::now());
        let is_ours = |run: &String| firing::schedule_of(run) == Some(entry.name);
        let mut fired: BTreeSet<String> = firings.names()?.into_iter().filter(is_ours).collect();
        if let Some(due) =
            entry.clock.last_by(now).filter(|due| now.duration_since(*due) < CATCH_UP)
        {
            let run = firing::run_name(entry.name, due);
            if fired.insert(run.clone()) {
                firings.create(&run, &firing::Moment { at: due })?;
            }
        }
        let announced = BTreeSet::from_iter(self.store.notes(NOTICES).names()?);
        let mut earlier = None;
        for run in fired.difference(&announced) {
            if !(Firing { timetable: self, entry, run }).advance(earlier).await? {
                earlier = earlier.or(Some(run.as_str()));
            }
        }
        Ok(earlier.is_some())
    }
}
