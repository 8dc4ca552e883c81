//! Which line a worker should take its next job from. Pure functions over the board.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::queue::{Board, Presence, SittingId, Standing};

/// What one worker has taken, by run and then by arm.
#[derive(Default)]
pub(crate) struct Tally {
    taken: HashMap<String, HashMap<String, u32>>,
    lots: RandomState,
}

impl Tally {
    pub(crate) fn count(&mut self, run: &str, arm: &str) {
        *self.taken.entry(run.to_owned()).or_default().entry(arm.to_owned()).or_default() += 1;
    }

    pub(crate) fn forget_all_but(&mut self, board: &Board) {
        self.taken.retain(|run, _| board.keys().any(|id| id.run == *run));
    }

    /// Every worker gives each arm an equal share, so a slow host slows all arms alike. Lots
    /// break ties, so that no arm is always first.
    fn next_arm<'a>(&self, run: &str, standing: &'a Standing) -> Option<&'a str> {
        let order = |(arm, waiting): &(&String, &u32)| {
            let taken = self.taken.get(run).and_then(|arms| arms.get(*arm)).map_or(0, |it| *it);
            (taken, Reverse(**waiting), self.lots.hash_one((run, arm, taken)))
        };
        standing.ready.iter().min_by_key(order).map(|(arm, _)| arm.as_str())
    }
}

/// The highest priority first. Within it, the run with the fewest trials running.
pub(crate) fn choose<'a>(
    board: &'a Board,
    roster: &[Presence],
    worker: &Presence,
    tally: &Tally,
) -> Option<(&'a SittingId, &'a str)> {
    let open = board.iter().filter(|(_, standing)| {
        !standing.ready.is_empty()
            && can_take(worker, standing)
            && !is_better_left(worker, standing, roster)
    });
    let (id, standing) = open.min_by_key(|(id, standing)| {
        let lot = tally.lots.hash_one((id, standing.queued()));
        (Reverse(standing.profile.priority), standing.running, !is_warm(worker, standing), lot)
    })?;
    Some((id, tally.next_arm(&id.run, standing)?))
}

/// A worker takes all of a run's arms or none, or the host would be confounded with the arm.
fn can_take(worker: &Presence, standing: &Standing) -> bool {
    !worker.draining && standing.profile.needs.is_subset(&worker.offers)
}

fn is_warm(worker: &Presence, standing: &Standing) -> bool {
    standing.profile.installs.is_subset(&worker.installed)
}

/// Whether workers that need install nothing have room for all that waits.
fn is_better_left(worker: &Presence, standing: &Standing, roster: &[Presence]) -> bool {
    let warm = roster.iter().filter(|other| {
        other.id != worker.id && can_take(other, standing) && is_warm(other, standing)
    });
    let room = warm.map(|other| u64::from(other.slots.saturating_sub(other.busy)));
    !is_warm(worker, standing) && room.sum::<u64>() >= standing.ready.values().sum::<u32>().into()
}

/// Why the waiting trials cannot start, by the worker that comes closest.
pub(crate) fn obstacle(standing: &Standing, roster: &[Presence]) -> Option<String> {
    if standing.queued() == 0 {
        return None;
    }
    let lacks = roster.iter().filter(|worker| !worker.draining).map(|worker| {
        let lacks = standing.profile.needs.difference(&worker.offers).map(ToString::to_string);
        (lacks.collect::<Vec<_>>(), &worker.name)
    });
    match lacks.min_by_key(|(lacks, name)| (lacks.len(), *name)) {
        None => Some("no worker is connected; start one with `canarygrid worker`".to_owned()),
        Some((lacks, _)) if lacks.is_empty() => None,
        Some((lacks, name)) => {
            Some(format!("no worker can take this run; {name} would need {}", lacks.join(", ")))
        }
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Requirement;

    use super::*;
    use crate::queue::Profile;

    fn sitting(run: &str, priority: i32, each: u32) -> (SittingId, Standing) {
        let profile =
            Profile { priority, installs: ["h@1".to_owned()].into(), ..Profile::default() };
        let ready = ["a", "b"].map(|arm| (arm.to_owned(), each)).into();
        let standing = Standing { profile, ready, delayed: 0, running: 0, halt: None };
        (SittingId { run: run.into(), number: 1 }, standing)
    }

    fn worker(name: &str, slots: u32) -> Presence {
        Presence { id: name.into(), name: name.into(), slots, ..Presence::default() }
    }

    fn take(board: &mut Board, tally: &mut Tally) -> String {
        let (id, arm) = choose(board, &[], &worker("w", 1), tally).unwrap();
        let (id, arm) = (id.clone(), arm.to_owned());
        board.get_mut(&id).unwrap().note_lease(&arm, true);
        tally.count(&id.run, &arm);
        id.run
    }

    #[test]
    fn a_gate_goes_first_and_equals_share_alike() {
        let mut board =
            [sitting("big", 0, 500), sitting("small", 0, 5), sitting("gate", 10, 1)].into();
        let mut tally = Tally::default();
        let runs: Vec<String> = (0..12).map(|_| take(&mut board, &mut tally)).collect();
        assert_eq!(runs[..2], ["gate", "gate"]);
        assert_eq!(runs.iter().filter(|run| *run == "small").count(), 5);
    }

    #[test]
    fn a_worker_that_gets_every_other_job_still_gets_both_arms() {
        let (mut board, mut tallies) =
            ([sitting("run", 0, 20)].into(), [(); 2].map(|()| Tally::default()));
        (0..40).for_each(|turn| drop(take(&mut board, &mut tallies[turn % 2])));
        for tally in tallies {
            assert_eq!(tally.taken["run"], [("a".to_owned(), 10), ("b".to_owned(), 10)].into());
        }
    }

    #[test]
    fn a_cold_worker_takes_only_what_warm_ones_have_no_room_for() {
        let board = [sitting("run", 0, 1)].into();
        let takes = |room| {
            let warm = Presence { installed: ["h@1".to_owned()].into(), ..worker("warm", room) };
            choose(&board, &[warm], &worker("cold", 1), &Tally::default()).is_some()
        };
        assert_eq!((takes(2), takes(1)), (false, true));
    }

    #[test]
    fn a_run_that_no_worker_can_take_says_why() {
        let (id, mut standing) = sitting("run", 0, 1);
        standing.profile.needs = [Requirement::Label("gpu".into()), Requirement::Root].into();
        let near = Presence { offers: [Requirement::Root].into(), ..worker("near", 1) };
        let why = obstacle(&standing, &[worker("far", 1), near.clone()]).unwrap();
        assert!(why.ends_with("near would need --label gpu"), "{why}");
        assert_eq!(choose(&[(id, standing)].into(), &[], &near, &Tally::default()), None);
    }
}
