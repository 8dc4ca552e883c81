//! One firing of a schedule: its run is started, and in the end announced, by one coordinator each.

use canarygrid_store::{Requirement, RunFolder, RunOptions};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::notice::Notice;
use super::{Entry, Timetable};
use crate::exit::{Exit, Result};

/// The kinds of note. Each is named for its run.
pub(super) const FIRINGS: &str = "firings";
pub(super) const NOTICES: &str = "notices";
pub(super) const TURNS: &str = "turns";

const PRIORITY: i32 = -10;
/// A turn whose taker has not finished after this many leases passes to another.
const LEASES_PER_TURN: u32 = 5;
const LAST_TURN: u32 = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Moment {
    pub(super) at: Timestamp,
}

pub(super) struct Firing<'a> {
    pub(super) timetable: &'a Timetable<'a>,
    pub(super) entry: &'a Entry<'a>,
    pub(super) run: &'a str,
}

pub(super) fn run_name(schedule: &str, due: Timestamp) -> String {
    format!("{schedule}-{}", due.strftime("%Y%m%dT%H%M%SZ"))
}

pub(super) fn schedule_of(run: &str) -> Option<&str> {
    run.rsplit_once('-').map(|(schedule, _)| schedule)
}

impl Firing<'_> {
    /// Gives whether the firing is over. `earlier` is one of the same schedule that is not.
    pub(super) async fn advance(&self, earlier: Option<&str>) -> Result<bool> {
        let folder = self.timetable.store.run(self.run)?;
        let sitting = folder.last_sitting()?;
        if let Some(sitting) = &sitting
            && sitting.end()?.is_none()
        {
            return Ok(false);
        }
        let Some(turn) = self.take_turn(if sitting.is_some() { "announce" } else { "start" })?
        else {
            return Ok(false);
        };
        let notice = match (sitting, earlier) {
            (Some(_), _) => Notice::of_run(self.run, folder, self.timetable.config),
            // Runs would otherwise pile up behind a missing worker, and all be paid for on its return.
            (None, Some(earlier)) if self.is_under_way(earlier)? => Notice::of_trouble(
                self.run,
                &format!(
                    "it was skipped, as {earlier} has not ended; `canarygrid runs list` says why"
                ),
            ),
            (None, _) => match self.start(&folder).await {
                Ok(()) => return Ok(false),
                Err(failure) if failure.exit == Exit::Infrastructure && turn < LAST_TURN => {
                    return Err(failure);
                }
                Err(failure) => Notice::of_trouble(self.run, &failure.message),
            },
        };
        self.announce(&notice, turn).await.map(|()| true)
    }

    fn is_under_way(&self, run: &str) -> Result<bool> {
        let sitting = self.timetable.store.run(run)?.last_sitting()?;
        Ok(sitting.map(|sitting| sitting.end()).transpose()?.is_some_and(|end| end.is_none()))
    }

    /// Gives the turn's number, if it is this coordinator's.
    fn take_turn(&self, step: &str) -> Result<Option<u32>> {
        let Timetable { store, lease, .. } = self.timetable;
        let (turns, now) = (store.notes(TURNS), Timestamp::now());
        for turn in 1.. {
            let name = format!("{}/{step}-{turn}", self.run);
            match turns.read::<Moment>(&name)? {
                None => return Ok(turns.create(&name, &Moment { at: now })?.then_some(turn)),
                Some(taken) if taken.at + *lease * LEASES_PER_TURN > now => break,
                Some(_) => {}
            }
        }
        Ok(None)
    }

    async fn start(&self, folder: &RunFolder) -> Result<()> {
        let (Timetable { config, client, .. }, Entry { name, schedule, .. }) =
            (self.timetable, self.entry);
        let request = schedule.request(config)?;
        let needs = schedule.labels.iter().cloned().map(Requirement::Label).collect();
        let terms =
            request.terms(RunOptions { priority: PRIORITY, needs, ..RunOptions::default() });
        let (mut plan, inputs) = request.prepare(None, folder.plan()?.as_ref()).await?;
        (plan.name, plan.schedule) = (Some(self.run.to_owned()), Some((*name).to_owned()));
        client.upload(self.run, inputs).await?;
        client.submit(self.run, Some(&plan), Some(&terms)).await.map(drop)
    }

    async fn announce(&self, notice: &Notice, turn: u32) -> Result<()> {
        let Entry { webhook, schedule, .. } = self.entry;
        tracing::info!(
            run = self.run,
            verdict = notice.verdict,
            alert = notice.alert,
            "a scheduled run ended"
        );
        if let Some(webhook) = webhook.as_ref().filter(|_| notice.alert || !schedule.alerts_only) {
            match notice.post(webhook).await {
                Err(failure) if turn < LAST_TURN => return Err(failure),
                Err(failure) => {
                    tracing::error!(run = self.run, cause = failure.message, "not announced")
                }
                Ok(()) => {}
            }
        }
        Ok(self.timetable.store.notes(NOTICES).create(self.run, notice).map(drop)?)
    }
}
