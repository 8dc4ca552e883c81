//! The queue of a coordinator that works alone.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Mutex;
use std::time::Duration;

use canarygrid_store::Halt;
use canarygrid_wire::Charge;
use tokio::time::Instant;

use super::{
    AFTERGLOW, Board, Event, Job, KEPT_EVENTS, Opening, Presence, Profile, Queue, Renewal, Result,
    SittingId, Standing,
};

use crate::grid::locked;

#[derive(Default)]
pub(crate) struct MemoryQueue {
    sittings: Mutex<HashMap<SittingId, Sitting>>,
    /// By id, each with the end of its term.
    roster: Mutex<BTreeMap<String, (Presence, Instant)>>,
}

#[derive(Default)]
struct Sitting {
    profile: Profile,
    ready: BTreeMap<String, VecDeque<Job>>,
    delayed: Vec<(Instant, Job)>,
    held: HashMap<Job, Hold>,
    charges: HashMap<Job, Charge>,
    spent: Charge,
    events: VecDeque<Event>,
    dropped_events: u64,
    halt: Option<Halt>,
    closed_at: Option<Instant>,
}

struct Hold {
    /// `None` once it has been reclaimed.
    owner: Option<String>,
    since: Instant,
}

impl Hold {
    fn by(owner: Option<&str>) -> Self {
        Self { owner: owner.map(String::from), since: Instant::now() }
    }
}

impl Sitting {
    fn push(&mut self, job: Job) {
        self.ready.entry(job.trial.arm.clone()).or_default().push_back(job);
    }

    fn charge(&mut self, job: &Job, so_far: Charge) -> bool {
        let before = self.charges.get(job).copied().unwrap_or_default();
        let rose = so_far.tokens > before.tokens;
        if rose {
            self.spent +=
                Charge { tokens: so_far.tokens - before.tokens, usd: so_far.usd - before.usd };
            self.charges.insert(job.clone(), so_far);
        }
        rose
    }

    fn standing(&mut self) -> Standing {
        let now = Instant::now();
        for (_, job) in self.delayed.extract_if(.., |(due, _)| *due <= now).collect::<Vec<_>>() {
            self.push(job);
        }
        self.ready.retain(|_, line| !line.is_empty());
        Standing {
            profile: self.profile.clone(),
            ready: self.ready.iter().map(|(arm, line)| (arm.clone(), line.len() as u32)).collect(),
            delayed: self.delayed.len() as u32,
            running: self.held.len() as u32,
            halt: self.halt.clone(),
        }
    }
}

impl MemoryQueue {
    fn with<T>(&self, id: &SittingId, work: impl FnOnce(&mut Sitting) -> T) -> Option<T> {
        let mut sittings = locked(&self.sittings);
        sittings.get_mut(id).filter(|sitting| sitting.closed_at.is_none()).map(work)
    }
}

#[tonic::async_trait]
impl Queue for MemoryQueue {
    async fn open(&self, id: &SittingId, opening: Opening) -> Result<()> {
        let Opening { profile, waiting, held, spent } = opening;
        let mut sitting = Sitting { profile, spent, ..Sitting::default() };
        for (job, owner, so_far) in held {
            sitting.charge(&job, so_far);
            sitting.held.insert(job, Hold::by(Some(&owner)));
        }
        waiting.into_iter().for_each(|job| sitting.push(job));
        locked(&self.sittings).entry(id.clone()).or_insert(sitting);
        Ok(())
    }

    async fn board(&self) -> Result<Board> {
        let mut sittings = locked(&self.sittings);
        sittings.retain(|_, sitting| sitting.closed_at.is_none_or(|at| at.elapsed() < AFTERGLOW));
        let open = sittings.iter_mut().filter(|(_, sitting)| sitting.closed_at.is_none());
        Ok(open.map(|(id, sitting)| (id.clone(), sitting.standing())).collect())
    }

    async fn lease(&self, id: &SittingId, arm: &str, owner: &str) -> Result<Option<Job>> {
        let lease = |sitting: &mut Sitting| {
            let job = sitting.ready.get_mut(arm)?.pop_front()?;
            sitting.held.insert(job.clone(), Hold::by(Some(owner)));
            Some(job)
        };
        Ok(self.with(id, lease).flatten())
    }

    async fn renew(&self, id: &SittingId, job: &Job, owner: &str) -> Result<Renewal> {
        let renew = |sitting: &mut Sitting| match sitting.held.get_mut(job) {
            Some(hold) if hold.owner.as_deref() == Some(owner) => {
                hold.since = Instant::now();
                Renewal::Held
            }
            _ => Renewal::Lost,
        };
        Ok(self.with(id, renew).unwrap_or(Renewal::Unknown))
    }

    async fn reclaim(&self, id: &SittingId, term: Duration) -> Result<Vec<Job>> {
        let reclaim = |sitting: &mut Sitting| {
            let overdue = sitting.held.iter_mut().filter(|(_, hold)| hold.since.elapsed() >= term);
            let take = |(job, hold): (&Job, &mut Hold)| {
                *hold = Hold::by(None);
                job.clone()
            };
            overdue.map(take).collect()
        };
        Ok(self.with(id, reclaim).unwrap_or_default())
    }

    async fn finish(
        &self,
        id: &SittingId,
        job: &Job,
        event: Option<Event>,
        retry: Option<Duration>,
    ) -> Result<bool> {
        let finished = self.with(id, |sitting| {
            sitting.held.remove(job)?;
            let retry = retry.filter(|_| sitting.halt.is_none());
            sitting.delayed.extend(retry.map(|wait| (Instant::now() + wait, job.next())));
            sitting.events.extend(event);
            if sitting.events.len() > KEPT_EVENTS {
                sitting.events.pop_front();
                sitting.dropped_events += 1;
            }
            Some(())
        });
        Ok(finished.flatten().is_some())
    }

    async fn charge(
        &self,
        id: &SittingId,
        job: &Job,
        so_far: Charge,
    ) -> Result<Option<(bool, Charge)>> {
        Ok(self.with(id, |sitting| (sitting.charge(job, so_far), sitting.spent)))
    }

    async fn halt(&self, id: &SittingId, halt: &Halt) -> Result<()> {
        self.with(id, |sitting| {
            sitting.halt.get_or_insert_with(|| halt.clone());
            sitting.ready.clear();
            sitting.delayed.clear();
        });
        Ok(())
    }

    async fn close(&self, id: &SittingId) -> Result<()> {
        self.with(id, |sitting| sitting.closed_at = Some(Instant::now()));
        Ok(())
    }

    async fn events(&self, id: &SittingId, cursor: u64) -> Result<(Vec<Event>, u64)> {
        Ok(locked(&self.sittings).get(id).map_or((Vec::new(), cursor), |sitting| {
            let seen = cursor.saturating_sub(sitting.dropped_events) as usize;
            let end = sitting.dropped_events + sitting.events.len() as u64;
            (sitting.events.iter().skip(seen).cloned().collect(), end)
        }))
    }

    async fn announce(&self, worker: &Presence, term: Duration) -> Result<()> {
        locked(&self.roster).insert(worker.id.clone(), (worker.clone(), Instant::now() + term));
        Ok(())
    }

    async fn roster(&self) -> Result<Vec<Presence>> {
        let (mut roster, now) = (locked(&self.roster), Instant::now());
        roster.retain(|_, (_, until)| now < *until);
        Ok(roster.values().map(|(worker, _)| worker.clone()).collect())
    }
}
