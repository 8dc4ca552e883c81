//! These tests run on both queues, so that the two behave alike.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use canarygrid_store::{Halt, InfraError, Outcome, Requirement, Trial};
use canarygrid_wire::Charge;
use tempfile::TempDir;
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

use super::interface::{ChargeReceipt, MAX_EVENTS};
use super::*;

/// No test runs for this long.
const LONG: Duration = Duration::from_hours(1);
const OWNER: &str = "worker";

/// A private Redis server, which stops when this is dropped.
struct RedisServer {
    process: Child,
    folder: TempDir,
}

impl RedisServer {
    const START_TIMEOUT: Duration = Duration::from_mins(1);
    const POLL_INTERVAL: Duration = Duration::from_millis(10);

    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let process = Command::new("redis-server")
            .args(["--port", "0", "--save", "", "--unixsocket", "redis.sock"])
            .current_dir(&folder)
            .stdout(Stdio::null())
            .spawn()
            .expect("redis-server is not installed; run scripts/install-test-tools");
        Self { process, folder }
    }

    fn url(&self) -> String {
        format!("unix://{}", self.folder.path().join("redis.sock").display())
    }

    /// Runs a command behind the queue's back.
    fn query<T: ::redis::FromRedisValue>(&self, command: &str, argument: &str) -> T {
        let mut connection = ::redis::Client::open(self.url()).unwrap().get_connection().unwrap();
        ::redis::cmd(command).arg(argument).query(&mut connection).unwrap()
    }

    /// Waits until the server listens, and connects to it.
    async fn connect(&self) -> RedisQueue {
        let socket = self.folder.path().join("redis.sock");
        let is_listening = async {
            while UnixStream::connect(&socket).await.is_err() {
                sleep(Self::POLL_INTERVAL).await;
            }
        };
        timeout(Self::START_TIMEOUT, is_listening).await.expect("redis-server did not start");
        RedisQueue::connect(&self.url()).await.unwrap()
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// Makes two tests, `in_memory` and `on_redis`, from each of the named functions.
macro_rules! test_on_both_queues {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn in_memory() {
                super::$test(&super::MemoryQueue::default(), &super::submission_id()).await;
            }

            #[tokio::test]
            async fn on_redis() {
                let server = super::RedisServer::start();
                super::$test(&server.connect().await, &super::submission_id()).await;
            }
        }
    )*};
}

test_on_both_queues!(
    each_arm_has_its_own_jobs_and_a_job_is_leased_once,
    only_the_owner_renews_and_never_after_a_reclaim,
    a_lease_ends_once_and_its_retry_has_a_higher_token,
    a_halt_drops_waiting_jobs_and_keeps_running_ones,
    spending_adds_up_however_often_it_is_reported,
    a_closed_submission_keeps_its_last_events_and_stays_closed,
    a_worker_is_listed_for_the_time_that_it_announced,
);

/// Returns an id with characters that have a meaning in JSON or in Redis keys.
fn submission_id() -> SubmissionId {
    SubmissionId { run: "run \"é\":*".to_owned(), number: 1 }
}

fn job(arm: &str, round: u32) -> Job {
    Job { trial: Trial { arm: arm.into(), scenario: "scenario".into(), number: round }, attempt: 1 }
}

fn waiting(jobs: impl IntoIterator<Item = Job>) -> RemainingWork {
    RemainingWork { waiting: jobs.into_iter().collect(), ..RemainingWork::default() }
}

fn event(round: u32) -> AttemptEvent {
    let outcome = Outcome::infra_error(InfraError::Provider, "down");
    AttemptEvent { trial: job("a", round).trial, outcome, will_retry: true }
}

/// Returns a charge whose dollars a float holds exactly.
fn charge(tokens: u64) -> Charge {
    Charge { tokens, usd: tokens as f64 / 8.0 }
}

async fn read_status(queue: &dyn Queue, id: &SubmissionId) -> QueueStatus {
    queue.snapshot().await.unwrap().remove(id).unwrap()
}

async fn count_queued_and_running(queue: &dyn Queue, id: &SubmissionId) -> (u32, u32) {
    let status = read_status(queue, id).await;
    (status.queued(), status.running)
}

async fn each_arm_has_its_own_jobs_and_a_job_is_leased_once(queue: &dyn Queue, id: &SubmissionId) {
    let profile = SchedulingProfile {
        priority: -3,
        requirements: [Requirement::Root].into(),
        features: ["time-travel"].into_iter().collect(),
        ..SchedulingProfile::default()
    };
    let jobs = waiting([job("a", 1), job("b", 1), job("a", 2)]);
    queue.open(id, RemainingWork { profile: profile.clone(), ..jobs }).await.unwrap();
    // Opening the submission again must change nothing.
    queue.open(id, waiting([job("a", 9)])).await.unwrap();

    assert_eq!(queue.lease(id, "a", OWNER).await.unwrap(), Some(job("a", 1)));
    assert_eq!(queue.lease(id, "a", OWNER).await.unwrap(), Some(job("a", 2)));
    assert_eq!(queue.lease(id, "a", OWNER).await.unwrap(), None);
    assert_eq!(queue.lease(id, "unknown arm", OWNER).await.unwrap(), None);

    let ready = [("b".to_owned(), 1)].into();
    let status = QueueStatus { profile, ready, delayed: 0, running: 2, halt: None };
    assert_eq!(queue.snapshot().await.unwrap(), [(id.clone(), status)].into());
}

async fn only_the_owner_renews_and_never_after_a_reclaim(queue: &dyn Queue, id: &SubmissionId) {
    let leased = job("a", 1);
    assert_eq!(queue.renew(id, &leased, OWNER).await.unwrap(), Renewal::UnknownSubmission);

    let running = vec![RunningJob { job: leased.clone(), owner: OWNER.into(), spent: charge(0) }];
    queue.open(id, RemainingWork { running, ..waiting([job("a", 2)]) }).await.unwrap();
    assert_eq!(queue.renew(id, &leased, "another worker").await.unwrap(), Renewal::Lost);
    assert_eq!(queue.renew(id, &leased.next_attempt(), OWNER).await.unwrap(), Renewal::Lost);
    assert_eq!(queue.renew(id, &leased, OWNER).await.unwrap(), Renewal::Renewed);

    assert_eq!(queue.reclaim(id, LONG).await.unwrap(), []);
    // A lease is reclaimed twice if the first coordinator to reclaim it dies.
    for _ in 0..2 {
        assert_eq!(queue.reclaim(id, Duration::ZERO).await.unwrap(), [job("a", 1)]);
    }
    assert_eq!(queue.renew(id, &leased, OWNER).await.unwrap(), Renewal::Lost);
    assert_eq!(count_queued_and_running(queue, id).await, (1, 1));
}

async fn a_lease_ends_once_and_its_retry_has_a_higher_token(queue: &dyn Queue, id: &SubmissionId) {
    queue.open(id, waiting([job("a", 1), job("a", 2)])).await.unwrap();
    for (round, retry_delay) in [(1, Some(LONG)), (2, Some(Duration::ZERO))] {
        let leased = queue.lease(id, "a", OWNER).await.unwrap().unwrap();
        assert!(queue.finish(id, &leased, Some(event(round)), retry_delay).await.unwrap());
        assert!(!queue.finish(id, &leased, Some(event(round)), retry_delay).await.unwrap());
    }

    assert_eq!(count_queued_and_running(queue, id).await, (2, 0));
    assert_eq!(queue.lease(id, "a", OWNER).await.unwrap(), Some(job("a", 2).next_attempt()));
    assert_eq!(queue.lease(id, "a", OWNER).await.unwrap(), None);

    assert_eq!(queue.events(id, 0).await.unwrap(), (vec![event(1), event(2)], 2));
    assert_eq!(queue.events(id, 1).await.unwrap(), (vec![event(2)], 2));
    // A client's cursor can be ahead of the queue, if the queue has been emptied.
    assert_eq!(queue.events(id, 7).await.unwrap(), (vec![], 2));
}

async fn a_halt_drops_waiting_jobs_and_keeps_running_ones(queue: &dyn Queue, id: &SubmissionId) {
    queue.open(id, waiting([job("a", 1), job("a", 2)])).await.unwrap();
    let leased = queue.lease(id, "a", OWNER).await.unwrap().unwrap();

    queue.halt(id, &Halt::BudgetSpent).await.unwrap();
    queue.halt(id, &Halt::Cancelled).await.unwrap();
    assert_eq!(queue.lease(id, "a", OWNER).await.unwrap(), None);
    assert_eq!(queue.renew(id, &leased, OWNER).await.unwrap(), Renewal::Renewed);
    assert_eq!(count_queued_and_running(queue, id).await, (0, 1));

    queue.finish(id, &leased, None, Some(Duration::ZERO)).await.unwrap();
    let status = read_status(queue, id).await;
    assert!(status.is_over());
    assert_eq!(status.halt, Some(Halt::BudgetSpent));
}

async fn spending_adds_up_however_often_it_is_reported(queue: &dyn Queue, id: &SubmissionId) {
    const EARLIER: u64 = 5_000_000_000;
    let first = job("a", 1);
    let second = job("a", 2);
    let receipt = |has_increased, tokens| {
        Some(ChargeReceipt { has_increased, run_total: charge(EARLIER + tokens) })
    };
    assert_eq!(queue.charge(id, &first, charge(1)).await.unwrap(), None);

    let running = vec![RunningJob { job: first.clone(), owner: OWNER.into(), spent: charge(10) }];
    let work = RemainingWork { running, spent: charge(EARLIER), ..RemainingWork::default() };
    queue.open(id, work).await.unwrap();

    assert_eq!(queue.charge(id, &first, charge(10)).await.unwrap(), receipt(false, 10));
    assert_eq!(queue.charge(id, &first, charge(15)).await.unwrap(), receipt(true, 15));
    assert_eq!(queue.charge(id, &second, charge(3)).await.unwrap(), receipt(true, 18));
    assert_eq!(queue.charge(id, &first, charge(12)).await.unwrap(), receipt(false, 18));
}

async fn a_closed_submission_keeps_its_last_events_and_stays_closed(
    queue: &dyn Queue,
    id: &SubmissionId,
) {
    let rounds = MAX_EVENTS as u32 + 1;
    queue.open(id, waiting((1..=rounds).map(|round| job("a", round)))).await.unwrap();
    while let Some(leased) = queue.lease(id, "a", OWNER).await.unwrap() {
        queue.finish(id, &leased, Some(event(leased.trial.number)), None).await.unwrap();
    }

    queue.close(id).await.unwrap();
    queue.open(id, waiting([job("a", 1)])).await.unwrap();

    assert_eq!(queue.snapshot().await.unwrap(), QueueSnapshot::new());
    let all_but_the_first = (2..=rounds).map(event).collect();
    assert_eq!(queue.events(id, 0).await.unwrap(), (all_but_the_first, rounds.into()));
}

async fn a_worker_is_listed_for_the_time_that_it_announced(queue: &dyn Queue, _: &SubmissionId) {
    let features = ["time-travel"].into_iter().collect();
    let stays = WorkerInfo { id: "stays".into(), slots: 2, features, ..WorkerInfo::default() };
    let leaves = WorkerInfo { id: "leaves".into(), slots: 2, ..WorkerInfo::default() };

    queue.announce_worker(&stays, LONG).await.unwrap();
    queue.announce_worker(&leaves, LONG).await.unwrap();
    queue.announce_worker(&leaves, Duration::ZERO).await.unwrap();

    assert_eq!(queue.list_workers().await.unwrap(), [stays]);
}

/// Opens a submission that uses every kind of key, on an empty Redis.
async fn fill_every_key(server: &RedisServer, queue: &RedisQueue, id: &SubmissionId) {
    server.query::<()>("FLUSHALL", "SYNC");
    queue.open(id, waiting([job("a", 1), job("a", 2), job("a", 3), job("b", 1)])).await.unwrap();

    let retried = queue.lease(id, "a", OWNER).await.unwrap().unwrap();
    queue.finish(id, &retried, Some(event(1)), Some(LONG)).await.unwrap();
    let running = queue.lease(id, "a", OWNER).await.unwrap().unwrap();
    queue.charge(id, &running, charge(10)).await.unwrap();
}

#[tokio::test]
async fn a_submission_that_loses_any_key_is_unknown_and_can_be_opened_again() {
    let server = RedisServer::start();
    let queue = server.connect().await;
    let id = &submission_id();
    fill_every_key(&server, &queue, id).await;
    assert_eq!(count_queued_and_running(&queue, id).await, (3, 1));

    let mut keys: Vec<String> = server.query("KEYS", "*");
    keys.retain(|key| !key.ends_with(":events"));
    assert_eq!(keys.len(), 8, "{keys:?}");

    let mut evictions: Vec<Vec<&String>> = keys.iter().map(|key| vec![key]).collect();
    // Without both of these keys, nothing says which streams the submission has.
    evictions.push(
        keys.iter().filter(|key| key.ends_with(":state") || key.ends_with(":arms")).collect(),
    );

    for evicted in &evictions {
        for first_operation in ["snapshot", "renew", "charge", "finish"] {
            fill_every_key(&server, &queue, id).await;
            for key in evicted {
                server.query::<()>("DEL", key);
            }

            let leased = job("a", 2);
            let is_unknown = match first_operation {
                "snapshot" => queue.snapshot().await.unwrap().is_empty(),
                "renew" => {
                    queue.renew(id, &leased, OWNER).await.unwrap() == Renewal::UnknownSubmission
                }
                "charge" => queue.charge(id, &leased, charge(11)).await.unwrap().is_none(),
                _ => !queue.finish(id, &leased, None, Some(LONG)).await.unwrap(),
            };
            assert!(is_unknown, "{first_operation} without {evicted:?}");

            let running =
                vec![RunningJob { job: leased.clone(), owner: OWNER.into(), spent: charge(10) }];
            let rebuilt = RemainingWork { running, ..waiting([job("a", 3), job("b", 1)]) };
            queue.open(id, rebuilt).await.unwrap();
            assert_eq!(count_queued_and_running(&queue, id).await, (2, 1), "{evicted:?}");
            let receipt = queue.charge(id, &leased, charge(12)).await.unwrap().unwrap();
            assert_eq!(receipt.run_total, charge(12), "{evicted:?}");
        }
    }
}

#[tokio::test]
async fn a_submission_goes_on_without_its_events() {
    let server = RedisServer::start();
    let queue = server.connect().await;
    let id = &submission_id();
    fill_every_key(&server, &queue, id).await;

    let [events]: [String; 1] = server.query("KEYS", "*:events");
    server.query::<()>("DEL", &events);

    assert_eq!(queue.events(id, 0).await.unwrap(), (vec![], 1));
    assert_eq!(count_queued_and_running(&queue, id).await, (3, 1));
}

#[tokio::test]
async fn after_an_eviction_only_the_workers_that_announce_themselves_again_are_listed() {
    let server = RedisServer::start();
    let queue = server.connect().await;
    let dead = WorkerInfo { id: "dead".into(), ..WorkerInfo::default() };
    let alive = WorkerInfo { id: "alive".into(), ..WorkerInfo::default() };

    for pattern in ["*:workers", "*:workers:until"] {
        queue.announce_worker(&dead, LONG).await.unwrap();
        let [key]: [String; 1] = server.query("KEYS", pattern);
        server.query::<()>("DEL", &key);

        queue.announce_worker(&alive, LONG).await.unwrap();
        assert_eq!(queue.list_workers().await.unwrap(), std::slice::from_ref(&alive));
    }
}
