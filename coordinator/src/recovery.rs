//! Works out from the store alone what a sitting has left to do.

use std::time::Duration;

use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, InfraError, Outcome, Start, StoreError, TrialFolder};
use canarygrid_wire::Spend;
use jiff::Timestamp;

use crate::queue::{Job, Opening, Profile};
use crate::sittings::Sitting;

/// The wait before the first retry of an infrastructure error. Each is four times the last.
const FIRST_BACKOFF: Duration = Duration::from_secs(2);

pub(crate) fn opening(sitting: &Sitting) -> Result<Opening, StoreError> {
    let Sitting { id, run, plan, terms } = sitting;
    let installs = plan.arms.iter().filter_map(canarygrid_store::Arm::release).collect();
    let profile = Profile { priority: terms.priority, needs: terms.needs.clone(), installs };
    let mut opening = Opening { profile, ..Opening::default() };
    let begun = run.begun_trials(plan)?;
    for trial in plan.trials() {
        let is_wanted = terms.covers(trial.number);
        let folder = run.trial(&trial);
        let attempts = if begun.contains(&trial) { folder.attempts()? } else { Vec::new() };
        let (mut last, mut is_held) = (None, false);
        for attempt in &attempts {
            let is_latest = attempts.last().is_some_and(|latest| latest.number == attempt.number);
            let is_open = |ended: &Option<Attempt>| match ended {
                None => Ok::<_, StoreError>(true),
                Some(ended) => Ok(is_latest && is_half_stored(&folder, ended)?),
            };
            let ended = match (attempt.end()?, attempt.start()?) {
                // Its worker keeps the lease, and reports until it is answered.
                (ended, Some(start)) if start.sitting == id.number && is_open(&ended)? => {
                    let job = Job { trial: trial.clone(), attempt: attempt.number };
                    let spent = ended.map_or_else(|| attempt.spent(), |it| Ok(it.charged))?;
                    opening.held.push((job, start.worker_id, spent));
                    is_held = true;
                    continue;
                }
                (Some(ended), _) => ended,
                (None, Some(start)) => give_up(&folder, attempt.number, start.sitting)?,
                // A folder whose first file was being written.
                (None, None) => continue,
            };
            opening.spent += ended.charged;
            last = Some(ended);
        }
        let attempt = match last {
            Some(last) => retry_after(&folder, &last, id.number)?.map(|_| last.number + 1),
            None => Some(1),
        };
        if let Some(attempt) = attempt.filter(|_| is_wanted && !is_held) {
            opening.waiting.push(Job { trial, attempt });
        }
    }
    Ok(opening)
}

/// A scored attempt is recorded before its files, and becomes the result after them.
fn is_half_stored(trial: &TrialFolder, ended: &Attempt) -> Result<bool, StoreError> {
    Ok(ended.outcome.breakdown().is_none() && trial.result()?.is_none())
}

/// Ends an attempt whose worker is gone, unless it has ended. Gives the ending that stands.
pub(crate) fn give_up(
    trial: &TrialFolder,
    number: u32,
    sitting: u32,
) -> Result<Attempt, StoreError> {
    let folder = trial.attempt(number);
    let nobody = "no worker".to_owned();
    folder.begin(&Start {
        sitting,
        worker: nobody,
        worker_id: String::new(),
        at: Timestamp::now(),
    })?;
    let worker = folder.start()?.map(|start| start.worker).unwrap_or_default();
    let detail = format!("its lease, held by {worker}, ran out");
    let mut lost = Attempt::new(Outcome::broke(InfraError::WorkerLost, detail));
    (lost.number, lost.worker) = (number, worker);
    (lost.spend, lost.charged) = (Spend::UNKNOWN, folder.spent()?);
    trial.record(&lost, &Tree::default())
}

/// How long until the trial's next attempt, if it gets one in this sitting.
pub(crate) fn retry_after(
    trial: &TrialFolder,
    last: &Attempt,
    sitting: u32,
) -> Result<Option<Duration>, StoreError> {
    if trial.result()?.is_some() {
        return Ok(None);
    }
    let mut used = 0;
    for attempt in trial.attempts()? {
        used += usize::from(attempt.start()?.is_some_and(|start| start.sitting == sitting));
    }
    // A scored attempt with no result was cut off while it was being stored.
    let reason = last.outcome.breakdown().unwrap_or(InfraError::WorkerLost);
    Ok((used < reason.attempts_allowed()).then(|| match reason {
        InfraError::WorkerLost | InfraError::Cancelled => Duration::ZERO,
        _ => FIRST_BACKOFF * 4_u32.pow(used.saturating_sub(1) as u32),
    }))
}
