//! One suite for both queues.

use std::process::{Child, Command, Stdio};

use canarygrid_store::InfraError;

use super::*;

const LONG: Duration = Duration::from_hours(1);

struct Redis(Child, tempfile::TempDir);

impl Redis {
    async fn start() -> (Self, RedisQueue) {
        let folder = tempfile::tempdir().unwrap();
        let server = Command::new("redis-server")
            .args(["--port", "0", "--save", "", "--unixsocket", "redis.sock"])
            .current_dir(&folder)
            .stdout(Stdio::null())
            .spawn()
            .expect("redis-server is not installed; run scripts/install-test-tools");
        let redis = Self(server, folder);
        let url = format!("unix://{}/redis.sock", redis.1.path().display());
        (redis, RedisQueue::connect(&url).await.unwrap())
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

macro_rules! on_both_queues {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn in_memory() {
                super::$test(&super::MemoryQueue::default(), &super::id("run")).await;
            }

            #[tokio::test]
            async fn on_redis() {
                let (_server, queue) = super::Redis::start().await;
                super::$test(&queue, &super::id("run")).await;
            }
        }
    )*};
}

on_both_queues!(
    each_arm_is_a_line_and_a_job_is_leased_once,
    only_the_owner_renews_and_never_after_a_reclaim,
    a_lease_ends_once_and_its_retry_has_a_higher_token,
    a_halt_drops_what_waits_and_keeps_what_runs,
    spending_adds_up_however_often_it_is_reported,
    a_closed_sitting_keeps_its_last_news_and_stays_closed,
    a_worker_is_listed_for_its_term,
);

fn id(run: &str) -> SittingId {
    SittingId { run: format!("{run} \"é\":*"), number: 1 }
}

fn job(arm: &str, number: u32) -> Job {
    Job { trial: Trial { arm: arm.into(), scenario: "s".into(), number }, attempt: 1 }
}

fn waiting(jobs: impl IntoIterator<Item = Job>) -> Opening {
    Opening { waiting: jobs.into_iter().collect(), ..Opening::default() }
}

fn event(number: u32) -> Event {
    let outcome = Outcome::broke(InfraError::Provider, "down");
    Event { trial: job("a", number).trial, outcome, will_retry: true }
}

/// Queued and running.
async fn counts(queue: &dyn Queue, id: &SittingId) -> (u32, u32) {
    let standing = &queue.board().await.unwrap()[id];
    (standing.queued(), standing.running)
}

async fn each_arm_is_a_line_and_a_job_is_leased_once(queue: &dyn Queue, id: &SittingId) {
    let profile = Profile { priority: -3, needs: [Requirement::Root].into(), ..Profile::default() };
    let jobs = waiting([job("a", 1), job("b", 1), job("a", 2)]);
    queue.open(id, Opening { profile: profile.clone(), ..jobs }).await.unwrap();
    queue.open(id, waiting([job("a", 9)])).await.unwrap();
    let mut leased = Vec::new();
    for arm in ["a", "a", "a", "c"] {
        leased.push(queue.lease(id, arm, "w").await.unwrap());
    }
    assert_eq!(leased, [Some(job("a", 1)), Some(job("a", 2)), None, None]);
    let ready = [("b".to_owned(), 1)].into();
    let standing = Standing { profile, ready, delayed: 0, running: 2, halt: None };
    assert_eq!(queue.board().await.unwrap(), [(id.clone(), standing)].into());
}

async fn only_the_owner_renews_and_never_after_a_reclaim(queue: &dyn Queue, id: &SittingId) {
    let held = job("a", 1);
    let renew = async |job: &Job, owner| queue.renew(id, job, owner).await.unwrap();
    assert_eq!(renew(&held, "w").await, Renewal::Unknown);
    let restored = vec![(held.clone(), "w".to_owned(), Charge::default())];
    queue.open(id, Opening { held: restored, ..waiting([job("a", 2)]) }).await.unwrap();
    assert_eq!(renew(&held, "thief").await, Renewal::Lost);
    assert_eq!(renew(&held.next(), "w").await, Renewal::Lost);
    assert_eq!(renew(&held, "w").await, Renewal::Held);

    assert_eq!(queue.reclaim(id, LONG).await.unwrap(), []);
    // Twice, as when the first coordinator to reclaim it dies.
    for _ in 0..2 {
        assert_eq!(queue.reclaim(id, Duration::ZERO).await.unwrap(), [job("a", 1)]);
    }
    assert_eq!(renew(&held, "w").await, Renewal::Lost);
    assert_eq!(counts(queue, id).await, (1, 1));
}

async fn a_lease_ends_once_and_its_retry_has_a_higher_token(queue: &dyn Queue, id: &SittingId) {
    queue.open(id, waiting([job("a", 1), job("a", 2)])).await.unwrap();
    for (number, wait) in [(1, LONG), (2, Duration::ZERO)] {
        let job = queue.lease(id, "a", "w").await.unwrap().unwrap();
        for is_first in [true, false] {
            let finished = queue.finish(id, &job, Some(event(number)), Some(wait)).await;
            assert_eq!(finished.unwrap(), is_first);
        }
    }
    assert_eq!(counts(queue, id).await, (2, 0));
    assert_eq!(queue.lease(id, "a", "w").await.unwrap(), Some(job("a", 2).next()));
    assert_eq!(queue.lease(id, "a", "w").await.unwrap(), None);
    assert_eq!(queue.events(id, 0).await.unwrap(), (vec![event(1), event(2)], 2));
    assert_eq!(queue.events(id, 1).await.unwrap(), (vec![event(2)], 2));
    // A cursor from before the queue was emptied is ahead of it.
    assert_eq!(queue.events(id, 7).await.unwrap(), (vec![], 2));
}

async fn a_halt_drops_what_waits_and_keeps_what_runs(queue: &dyn Queue, id: &SittingId) {
    queue.open(id, waiting([job("a", 1), job("a", 2)])).await.unwrap();
    let held = queue.lease(id, "a", "w").await.unwrap().unwrap();
    queue.halt(id, &Halt::BudgetSpent).await.unwrap();
    queue.halt(id, &Halt::Cancelled).await.unwrap();
    assert_eq!(queue.lease(id, "a", "w").await.unwrap(), None);
    assert_eq!(queue.renew(id, &held, "w").await.unwrap(), Renewal::Held);
    assert_eq!(counts(queue, id).await, (0, 1));
    queue.finish(id, &held, None, Some(Duration::ZERO)).await.unwrap();
    let standing = &queue.board().await.unwrap()[id];
    assert_eq!((standing.is_over(), &standing.halt), (true, &Some(Halt::BudgetSpent)));
}

async fn spending_adds_up_however_often_it_is_reported(queue: &dyn Queue, id: &SittingId) {
    let charge = |tokens: u64| Charge { tokens, usd: tokens as f64 / 8.0 };
    let report = async |number, tokens| queue.charge(id, &job("a", number), charge(tokens)).await;
    assert_eq!(report(1, 1).await.unwrap(), None);
    let held = vec![(job("a", 1), "w".to_owned(), charge(10))];
    let earlier = 5_000_000_000;
    queue.open(id, Opening { held, spent: charge(earlier), ..Opening::default() }).await.unwrap();
    for (number, tokens, rose, total) in
        [(1, 10, false, 10), (1, 15, true, 15), (2, 3, true, 18), (1, 12, false, 18)]
    {
        assert_eq!(report(number, tokens).await.unwrap(), Some((rose, charge(earlier + total))));
    }
}

async fn a_closed_sitting_keeps_its_last_news_and_stays_closed(queue: &dyn Queue, id: &SittingId) {
    let count = KEPT_EVENTS as u32 + 1;
    queue.open(id, waiting((1..=count).map(|number| job("a", number)))).await.unwrap();
    while let Some(job) = queue.lease(id, "a", "w").await.unwrap() {
        queue.finish(id, &job, Some(event(job.trial.number)), None).await.unwrap();
    }
    queue.close(id).await.unwrap();
    queue.open(id, waiting([job("a", 1)])).await.unwrap();
    assert_eq!(queue.board().await.unwrap(), Board::new());
    let kept = (2..=count).map(event).collect();
    assert_eq!(queue.events(id, 0).await.unwrap(), (kept, count.into()));
}

async fn a_worker_is_listed_for_its_term(queue: &dyn Queue, _: &SittingId) {
    let worker = |id: &str| Presence { id: id.into(), slots: 2, ..Presence::default() };
    for (id, term) in [("stays", LONG), ("leaves", LONG), ("leaves", Duration::ZERO)] {
        queue.announce(&worker(id), term).await.unwrap();
    }
    assert_eq!(queue.roster().await.unwrap(), [worker("stays")]);
}
