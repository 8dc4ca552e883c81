//! This module holds the entries of a simulated cache, and lets them expire.

use std::collections::HashMap;

use jiff::SignedDuration;

use super::block::Digest;

/// These are the prefixes that have been written, by their digests.
#[derive(Default)]
pub(super) struct Entries {
    by_prefix: HashMap<Digest, Entry>,
    now: SignedDuration,
}

struct Entry {
    lifetime: SignedDuration,
    last_used: SignedDuration,
}

impl Entries {
    /// Moves the clock to `now`, and drops the entries that have expired by then.
    pub(super) fn set_time(&mut self, now: SignedDuration) {
        if now != self.now {
            self.now = now;
            self.by_prefix.retain(|_, entry| now - entry.last_used < entry.lifetime);
        }
    }

    /// Returns whether `prefix` has an entry, whose lifetime then starts again.
    pub(super) fn read(&mut self, prefix: Digest) -> bool {
        let Some(entry) = self.by_prefix.get_mut(&prefix) else { return false };
        entry.last_used = self.now;
        true
    }

    /// Stores `prefix`. An entry that exists keeps the lifetime that was paid for.
    pub(super) fn write(&mut self, prefix: Digest, lifetime: SignedDuration) {
        self.by_prefix.entry(prefix).or_insert(Entry { lifetime, last_used: self.now });
    }
}
