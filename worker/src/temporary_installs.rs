//! This module decides when a worker removes the harnesses that it installed for a history.
//!
//! A history goes through dozens of releases of some 250 MB each, and needs two at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

/// This many of the most recently used releases stay.
const KEPT_RELEASES: usize = 2;
/// A trial that was given a release this recently may be about to start a container with it.
const MIN_IDLE_TIME: Duration = Duration::from_secs(30);

/// The temporary releases, each as `harness@version`, with the time of its last use.
#[derive(Default)]
pub(crate) struct TemporaryInstalls(BTreeMap<String, Instant>);

impl TemporaryInstalls {
    /// Notes that a trial uses `release`. It is temporary if a plan with temporary installs was the
    /// first to need it, and no other kind of plan has needed it since.
    pub(crate) fn note_use(
        &mut self,
        release: &str,
        is_temporary: bool,
        is_new: bool,
        now: Instant,
    ) {
        if !is_temporary {
            self.0.remove(release);
        } else if is_new || self.0.contains_key(release) {
            self.0.insert(release.to_owned(), now);
        }
    }

    /// Returns the releases to remove, and forgets them.
    pub(crate) fn take_unwanted(&mut self, now: Instant) -> Vec<String> {
        let mut uses: Vec<Instant> = self.0.values().copied().collect();
        uses.sort();
        let Some(&oldest_kept) = uses.iter().nth_back(KEPT_RELEASES - 1) else { return Vec::new() };
        let is_unwanted = |used: &Instant| *used < oldest_kept && now - *used >= MIN_IDLE_TIME;
        self.0.extract_if(.., |_, used| is_unwanted(used)).map(|(release, _)| release).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_idle_release_that_nothing_else_needed_is_removed() {
        let start = Instant::now();
        let mut installs = TemporaryInstalls::default();
        let uses = [
            ("earlier", true, false),
            ("shared", true, true),
            ("1", true, true),
            ("shared", false, false),
            ("2", true, true),
            ("3", true, true),
        ];
        for (second, (release, is_temporary, is_new)) in (0..).zip(uses) {
            installs.note_use(release, is_temporary, is_new, start + Duration::from_secs(second));
        }

        assert!(installs.take_unwanted(start + Duration::from_secs(6)).is_empty());
        assert_eq!(installs.take_unwanted(start + Duration::from_hours(1)), ["1"]);
    }
}
