//! The in-memory queue and its leases. It never reads the clock; callers pass the time.

use std::collections::{BTreeMap, HashMap};

use canarygrid_proto::LEASE;
use tokio::time::Instant;

pub(crate) type LeaseId = u64;

pub(crate) struct Queue<Job> {
    /// By when each job may start, then by arrival.
    waiting: BTreeMap<(Instant, u64), Job>,
    expiries: HashMap<LeaseId, Instant>,
    serial: u64,
}

impl<Job> Queue<Job> {
    pub(crate) fn new() -> Self {
        Self { waiting: BTreeMap::new(), expiries: HashMap::new(), serial: 0 }
    }

    pub(crate) fn push(&mut self, job: Job, not_before: Instant) {
        self.serial += 1;
        self.waiting.insert((not_before, self.serial), job);
    }

    pub(crate) fn lease(&mut self, now: Instant) -> Option<(LeaseId, Job)> {
        let ((_, lease), job) =
            self.waiting.first_entry().filter(|first| first.key().0 <= now)?.remove_entry();
        self.expiries.insert(lease, now + LEASE);
        Some((lease, job))
    }

    /// An expired lease stays expired: its job may be with another worker by now.
    pub(crate) fn renew(&mut self, lease: LeaseId, now: Instant) {
        if self.is_held(lease, now) {
            self.expiries.insert(lease, now + LEASE);
        }
    }

    pub(crate) fn is_held(&self, lease: LeaseId, now: Instant) -> bool {
        self.expiries.get(&lease).is_some_and(|expiry| now < *expiry)
    }

    pub(crate) fn release(&mut self, lease: LeaseId) {
        self.expiries.remove(&lease);
    }

    /// Removes the waiting jobs that match, and counts them.
    pub(crate) fn withdraw(&mut self, matches: impl Fn(&Job) -> bool) -> usize {
        self.waiting.extract_if(.., |_, job| matches(job)).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_leave_in_order_and_not_before_their_time() {
        let (mut queue, now) = (Queue::new(), Instant::now());
        queue.push("retry", now + LEASE);
        queue.push("first", now);
        queue.push("second", now);
        let mut next = |at| queue.lease(at).map(|(_, job)| job);
        assert_eq!(
            [next(now), next(now), next(now), next(now + LEASE)],
            [Some("first"), Some("second"), None, Some("retry")]
        );
    }

    #[test]
    fn a_heartbeat_extends_a_lease_but_cannot_revive_one() {
        let (mut queue, now) = (Queue::new(), Instant::now());
        queue.push((), now);
        let (lease, ()) = queue.lease(now).unwrap();
        queue.renew(lease, now + LEASE / 2);
        assert!(queue.is_held(lease, now + LEASE));
        queue.renew(lease, now + LEASE * 2);
        assert!(!queue.is_held(lease, now + LEASE * 2));
    }
}
