//! This module removes the runs that ended longer ago than the retention period, and the notes that
//! are no longer needed.

use std::time::Duration;

use canarygrid_store::{RunFolder, Store, StoreError};
use jiff::Timestamp;

use super::notes::{Firing, ScheduleNotes};
use super::timing::CATCH_UP_PERIOD;

/// Removes every run that ended more than `retention` ago, unless it has yet to be announced.
pub(super) fn remove_old_runs(
    store: &Store,
    retention: Duration,
    now: Timestamp,
) -> Result<(), StoreError> {
    let notes = ScheduleNotes::new(store);
    let scheduled = notes.firings.names()?;
    let announced = notes.notices.names()?;

    for name in store.run_names()? {
        let folder = store.run(&name)?;
        let is_old = read_end_time(&folder).is_some_and(|end| age_of(end, now) > retention);
        let awaits_notice =
            scheduled.binary_search(&name).is_ok() && announced.binary_search(&name).is_err();
        if is_old && !awaits_notice {
            folder.remove()?;
            tracing::info!(run = name, "removed, being past retention");
        }
    }

    // A run whose notes were deleted too soon would be taken for a missed one, and started again.
    let note_retention = retention.max(2 * CATCH_UP_PERIOD.unsigned_abs());
    let unposted = notes.notices.list_unposted()?;
    for name in announced.into_iter().filter(|name| unposted.iter().all(|(run, _)| run != name)) {
        // A release would be new again without its notes, so those stay for ever.
        let due = notes.firings.read::<Firing>(&name)?;
        if due.is_none_or(|due| due.release.is_none() && age_of(due.at, now) > note_retention) {
            notes.waits.remove(&name)?;
            notes.firings.remove(&name)?;
            notes.turns.remove(&name)?;
            notes.notices.remove(&name)?;
        }
    }
    Ok(())
}

/// Returns when the run ended, or `None` if it has not ended or cannot be read.
fn read_end_time(folder: &RunFolder) -> Option<Timestamp> {
    let submission = folder.last_submission().ok()??;
    let end = submission.end().ok()??;
    Some(end.at)
}

/// Returns how long ago `time` was. A time in the future has an age of zero.
fn age_of(time: Timestamp, now: Timestamp) -> Duration {
    Duration::try_from(now.duration_since(time)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use canarygrid_store::RunOptions;

    use super::*;
    use crate::notices::Notice;
    use crate::test_support::Project;

    const MINUTE: Duration = Duration::from_mins(1);

    /// Stores a run that has ended, and returns when it did.
    fn store_ended_run(store: &Store, name: &str) -> Timestamp {
        let folder = store.run(name).unwrap();
        folder.submission(1).begin(&RunOptions::default()).unwrap();
        folder.submission(1).close_at(None, Timestamp::UNIX_EPOCH).unwrap();
        Timestamp::UNIX_EPOCH
    }

    #[test]
    fn only_a_run_that_ended_before_the_period_is_removed() {
        let project = Project::new();
        let store = Store::at(project.path());
        let ended_at = store_ended_run(&store, "ended");
        store.run("running").unwrap().submission(1).begin(&RunOptions::default()).unwrap();

        remove_old_runs(&store, MINUTE, ended_at + MINUTE).unwrap();
        assert_eq!(store.run_names().unwrap(), ["ended", "running"]);

        remove_old_runs(&store, MINUTE, ended_at + 2 * MINUTE).unwrap();
        assert_eq!(store.run_names().unwrap(), ["running"]);
    }

    #[test]
    fn a_scheduled_run_stays_until_it_is_announced_and_its_notes_stay_longer() {
        let project = Project::new();
        let store = Store::at(project.path());
        let notes = ScheduleNotes::new(&store);
        let at = store_ended_run(&store, "nightly");
        notes.firings.create("nightly", &Firing { at, release: None }).unwrap();

        remove_old_runs(&store, MINUTE, at + 30 * MINUTE).unwrap();
        assert_eq!(store.run_names().unwrap(), ["nightly"]);

        notes.notices.add("nightly", &Notice::for_error("nightly", "why")).unwrap();
        remove_old_runs(&store, MINUTE, at + 30 * MINUTE).unwrap();
        assert!(store.run_names().unwrap().is_empty());
        assert_eq!(notes.firings.names().unwrap(), ["nightly"]);

        remove_old_runs(&store, MINUTE, at + 121 * MINUTE).unwrap();
        assert!(notes.firings.names().unwrap().is_empty());
        assert!(notes.notices.names().unwrap().is_empty());
    }
}
