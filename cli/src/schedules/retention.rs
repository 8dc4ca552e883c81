//! Removes the runs that ended long ago.

use std::time::Duration;

use canarygrid_store::{Store, StoreError};
use jiff::Timestamp;

use super::CATCH_UP;
use super::firing::{FIRINGS, Moment, NOTICES, TURNS};

pub(super) fn sweep(store: &Store, kept_for: Duration) -> Result<(), StoreError> {
    let age = |time: Timestamp| {
        Duration::try_from(Timestamp::now().duration_since(time)).unwrap_or_default()
    };
    let (firings, notices) = (store.notes(FIRINGS), store.notes(NOTICES));
    let (fired, announced) = (firings.names()?, notices.names()?);
    for name in store.run_names()? {
        let run = store.run(&name)?;
        let end = run.last_sitting().and_then(|last| last.map_or(Ok(None), |last| last.end()));
        let awaits_notice =
            fired.binary_search(&name).is_ok() && announced.binary_search(&name).is_err();
        if end.is_ok_and(|end| end.is_some_and(|end| age(end.at) > kept_for)) && !awaits_notice {
            run.remove()?;
            tracing::info!(run = name, "removed, being past retention");
        }
    }
    // A firing is remembered for as long as it could be taken for one that was missed.
    let remembered_for = kept_for.max(2 * CATCH_UP.unsigned_abs());
    for name in announced {
        if firings.read::<Moment>(&name)?.is_none_or(|due| age(due.at) > remembered_for) {
            [&firings, &store.notes(TURNS), &notices]
                .iter()
                .try_for_each(|notes| notes.remove(&name))?;
        }
    }
    Ok(())
}
