//! This module defines the notes through which coordinators share the work of the schedules. Every
//! note is named after its run, and only the first writer of a name succeeds.

use std::time::Duration;

use canarygrid_store::{Notes, Store, StoreError};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::experiments::release_series::to_file_name;
use crate::notices::Outbox;

/// A turn that is not finished after this many leases passes to whichever coordinator asks next.
const LEASES_PER_TURN: u32 = 5;
/// A turn at a post lasts at most this many times as long as any other.
const MAX_POST_TURN_STRETCH: u32 = 12;
/// A submission that fails on this turn is not tried again.
const LAST_TURN: u32 = 3;

/// The kinds of note.
#[derive(Clone)]
pub(super) struct ScheduleNotes {
    /// Each of these says that a run became due, and holds the time at which it did.
    pub(super) firings: Notes,
    /// Each of these gives one coordinator a try at one step of a run, and holds when it began.
    pub(super) turns: Notes,
    /// Each of these holds what was announced about a run, which is the run's last step.
    pub(super) notices: Outbox,
    /// Each of these says that a run is waiting, because no worker can take it.
    pub(super) waits: Outbox,
}

/// The note that says that a run became due.
#[derive(Serialize, Deserialize)]
pub(super) struct Firing {
    pub(super) at: Timestamp,
    /// A schedule that watches has a run for each release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) release: Option<FoundRelease>,
}

/// A release that is newer than a schedule's baseline.
#[derive(Serialize, Deserialize)]
pub(super) struct FoundRelease {
    pub(super) version: String,
    pub(super) previous: String,
}

/// A note that holds only a time.
#[derive(Serialize, Deserialize)]
pub(super) struct TimeNote {
    pub(super) at: Timestamp,
}

/// A step of a scheduled run, which only one coordinator at a time may carry out.
#[derive(Clone, Copy)]
pub(super) enum RunStep {
    Start,
    /// The gate wants more rounds after the submission with this number.
    Continue {
        after_submission: u32,
    },
    Probe,
    Announce,
    Post,
    /// The run is waiting for a worker, and its team is told so.
    PostWait,
}

/// One try at one step. Turns are counted from 1.
#[derive(Clone, Copy)]
pub(super) struct StepTurn(u32);

impl StepTurn {
    pub(super) fn is_last(self) -> bool {
        self.0 >= LAST_TURN
    }
}

impl ScheduleNotes {
    pub(super) fn new(store: &Store) -> Self {
        Self {
            firings: store.notes("firings"),
            turns: store.notes("turns"),
            notices: Outbox::new(store, "notices"),
            waits: Outbox::new(store, "waits"),
        }
    }

    /// Returns the next turn at `step`, or `None` while an earlier turn may still be in progress.
    pub(super) fn find_free_turn(
        &self,
        run: &str,
        step: RunStep,
        lease: Duration,
        now: Timestamp,
    ) -> Result<Option<StepTurn>, StoreError> {
        let mut turn = StepTurn(1);
        while let Some(taken) = self.turns.read::<TimeNote>(&name_turn(run, step, turn))? {
            // A post is tried for ever, so its turns get longer.
            let is_post = matches!(step, RunStep::Post | RunStep::PostWait);
            let stretch = if is_post { turn.0.min(MAX_POST_TURN_STRETCH) } else { 1 };
            if taken.at + lease * LEASES_PER_TURN * stretch > now {
                return Ok(None);
            }
            turn.0 += 1;
        }
        Ok(Some(turn))
    }

    /// Takes the next turn at `step`. Returns `None` if it is not free, or another took it first.
    pub(super) fn take_turn(
        &self,
        run: &str,
        step: RunStep,
        lease: Duration,
        now: Timestamp,
    ) -> Result<Option<StepTurn>, StoreError> {
        let Some(turn) = self.find_free_turn(run, step, lease, now)? else { return Ok(None) };
        let is_ours = self.turns.create(&name_turn(run, step, turn), &TimeNote { at: now })?;
        Ok(is_ours.then_some(turn))
    }

    /// Makes the turn at `step` last longer, for the coordinator that has it.
    pub(super) fn renew_turn(
        &self,
        run: &str,
        step: RunStep,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        // A note cannot be changed, so the holder takes the next turn before anyone else may.
        let mut turn = StepTurn(1);
        while self.turns.read::<TimeNote>(&name_turn(run, step, turn))?.is_some() {
            turn.0 += 1;
        }
        self.turns.create(&name_turn(run, step, turn), &TimeNote { at: now })?;
        Ok(())
    }

    /// Returns whether any coordinator has ever taken a turn at `step`.
    pub(super) fn has_begun(&self, run: &str, step: RunStep) -> Result<bool, StoreError> {
        Ok(self.turns.read::<TimeNote>(&name_turn(run, step, StepTurn(1)))?.is_some())
    }
}

fn name_turn(run: &str, step: RunStep, StepTurn(turn): StepTurn) -> String {
    match step {
        RunStep::Start => format!("{run}/start-{turn}"),
        RunStep::Continue { after_submission } => format!("{run}/after-{after_submission}-{turn}"),
        RunStep::Probe => format!("{run}/probe-{turn}"),
        RunStep::Announce => format!("{run}/announce-{turn}"),
        RunStep::Post => format!("{run}/post-{turn}"),
        RunStep::PostWait => format!("{run}/post-wait-{turn}"),
    }
}

/// Returns the name of the schedule's run that is due at `due`.
pub(super) fn name_run(schedule: &str, due: Timestamp) -> String {
    format!("{schedule}-{}", due.strftime("%Y%m%dT%H%M%SZ"))
}

/// Returns the name of the run in which a schedule that watches gates `version`.
pub(super) fn name_release_run(schedule: &str, version: &str) -> String {
    format!("{schedule}-v{}", to_file_name(version).replace('-', "_"))
}

/// Returns whether `run` is the name of a run of `schedule`.
pub(super) fn belongs_to(run: &str, schedule: &str) -> bool {
    run.rsplit_once('-').is_some_and(|(name, _time)| name == schedule)
}
