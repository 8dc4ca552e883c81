//! A run goes on while every part of its grid is killed, frozen, cut off or emptied.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{sleep, spawn};
use std::time::Duration;

use rustix::process::Signal;

use crate::project::{Project, Ran, eventually};
use crate::servers::{Server, free_port};

const LEASE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy)]
enum Blow {
    KillWorker,
    KillCoordinator,
    KillBothCoordinators,
    FreezeWorker,
    CutWorkerOff,
    RestartRedis,
    EmptyRedis,
    /// Restarts it from a snapshot that is a moment old.
    RewindRedis,
}

const BLOWS: [Blow; 8] = {
    use Blow::*;
    [
        KillWorker,
        KillCoordinator,
        KillBothCoordinators,
        FreezeWorker,
        CutWorkerOff,
        RestartRedis,
        EmptyRedis,
        RewindRedis,
    ]
};

struct Grid {
    redis: Server,
    coordinators: [Server; 2],
    /// The last reaches its coordinator through a relay.
    workers: [Server; 3],
    worker_flags: [String; 3],
    is_cut: Arc<AtomicBool>,
    /// Last, so that the servers' logs outlive them.
    project: Project,
}

/// Passes bytes on to `port`. While it is cut it passes none, and tells neither side.
fn relay(port: u16, is_cut: Arc<AtomicBool>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { continue };
            for (mut from, mut to) in
                [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)]
            {
                let is_cut = Arc::clone(&is_cut);
                spawn(move || {
                    let mut buffer = [0; 1 << 14];
                    while let Ok(length @ 1..) = from.read(&mut buffer) {
                        while is_cut.load(SeqCst) {
                            sleep(Duration::from_millis(20));
                        }
                        to.write_all(&buffer[..length]).ok();
                    }
                    to.shutdown(Shutdown::Both).ok();
                });
            }
        }
    });
    url
}

fn coordinator(project: &Project, redis: &Server, port: u16) -> Server {
    let flags = format!(
        "--store store --lease {}s --redis redis://127.0.0.1:{}",
        LEASE.as_secs(),
        redis.name
    );
    Server::coordinator(project, port, &flags)
}

impl Grid {
    fn start() -> Self {
        let mut project =
            Project::with_agent("cat /proc/sys/kernel/random/uuid; sleep 0.5", "true");
        let (redis, ports) = (Server::redis(&project, free_port()), [free_port(), free_port()]);
        let coordinators = ports.map(|port| coordinator(&project, &redis, port));
        let (both, is_cut) = (coordinators.each_ref().map(Server::url).join(","), Arc::default());
        let urls = [both.clone(), coordinators[0].url(), relay(ports[1], Arc::clone(&is_cut))];
        let worker_flags = urls.map(|url| format!("--jobs 2 --coordinator {url}"));
        let workers =
            [0, 1, 2].map(|it| Server::worker(&project, &format!("w{it}"), &worker_flags[it]));
        project.env.push(("CANARYGRID_COORDINATOR", both));
        Self { project, redis, coordinators, workers, worker_flags, is_cut }
    }

    fn tell_redis(&self, command: &str) {
        let mut redis = TcpStream::connect(format!("127.0.0.1:{}", self.redis.name)).unwrap();
        write!(redis, "{command}\r\n").unwrap();
        let mut answer = [0; 3];
        redis.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"+OK");
    }

    fn restart_redis(&mut self) {
        self.redis.kill();
        sleep(Duration::from_secs(1));
        self.redis = Server::redis(&self.project, self.redis.name.parse().unwrap());
    }

    fn restart_coordinators(&mut self, which: &[usize], after: Duration) {
        which.iter().for_each(|it| self.coordinators[*it].kill());
        sleep(after);
        for &it in which {
            self.coordinators[it] = coordinator(
                &self.project,
                &self.redis,
                self.coordinators[it].name.parse().unwrap(),
            );
        }
    }

    fn strike(&mut self, blow: Blow, lot: usize) {
        let worker = lot % 3;
        match blow {
            Blow::KillWorker => {
                self.workers[worker].kill();
                self.workers[worker] = Server::worker(
                    &self.project,
                    &format!("w{worker}"),
                    &self.worker_flags[worker],
                );
            }
            Blow::KillCoordinator => self.restart_coordinators(&[lot % 2], Duration::from_secs(1)),
            Blow::KillBothCoordinators => self.restart_coordinators(&[0, 1], LEASE),
            Blow::FreezeWorker => {
                self.workers[worker].signal(Signal::STOP);
                sleep(2 * LEASE);
                self.workers[worker].signal(Signal::CONT);
            }
            Blow::CutWorkerOff => {
                self.is_cut.store(true, SeqCst);
                sleep(2 * LEASE);
                self.is_cut.store(false, SeqCst);
            }
            Blow::RestartRedis => self.restart_redis(),
            Blow::EmptyRedis => self.tell_redis("FLUSHALL"),
            Blow::RewindRedis => {
                self.tell_redis("SAVE");
                sleep(Duration::from_secs(2));
                self.restart_redis();
                std::fs::remove_file(self.project.path("dump.rdb")).unwrap();
            }
        }
    }

    fn results(&self) -> BTreeMap<PathBuf, String> {
        let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
        self.project.files("store", "result.json").into_iter().map(read).collect()
    }
}

/// Deals every blow `passes` times, in an order that `seed` fixes, spread over the run.
fn survive(trials: usize, passes: usize, seed: u64) {
    let lot = |number: usize| {
        let digest = canarygrid_scenarios::Digest::of(format!("{seed} {number}").as_bytes());
        usize::from_str_radix(&format!("{digest:.8}"), 16).unwrap()
    };
    let mut blows: Vec<(usize, Blow)> = (0..).map(lot).zip(BLOWS.repeat(passes)).collect();
    blows.sort_by_key(|(lot, _)| *lot);

    let mut grid = Grid::start();
    let run = format!(
        "run --arm agent.yaml agent.yaml --scenario task --trials {} --out run",
        trials / 2
    );
    let client = grid.project.start(&run);
    let client = spawn(|| Ran::of(client));
    let (mut seen, mut while_running) = (BTreeMap::new(), 0);
    for (number, (lot, blow)) in blows.iter().enumerate() {
        eventually(|| grid.results().len() > number * trials / blows.len() / 2);
        for (path, result) in grid.results() {
            seen.entry(path).or_insert(result);
        }
        while_running += usize::from(seen.len() < trials);
        eprintln!("{blow:?} with {} results", seen.len());
        grid.strike(*blow, *lot);
    }
    client.join().unwrap().exits(0).prints(&format!("{trials} trials: {trials} passed"));
    assert_eq!(while_running, blows.len(), "the run ended before the blows did");

    let results = grid.results();
    assert_eq!((results.len(), grid.project.files("run", "result.json").len()), (trials, trials));
    assert!(seen.iter().all(|(path, result)| results[path] == *result));
    let acknowledged = grid.workers.iter().flat_map(|worker| worker.events("acknowledged"));
    for event in
        acknowledged.filter(|event| event["status"] == "passed").map(|it| it["span"].clone())
    {
        let trial = grid.project.path(&format!(
            "store/{}/trials/{}",
            event["run"].as_str().unwrap(),
            event["trial"].as_str().unwrap()
        ));
        let attempt = trial.join(format!("attempt-{}", event["attempt"]));
        assert_eq!(
            std::fs::read_to_string(attempt.join("attempt.json")).unwrap(),
            results[&trial.join("result.json")],
            "{attempt:?}"
        );
        assert_eq!(std::fs::read(attempt.join("stdout.log")).unwrap().len(), 37);
    }
    let attempts = grid.project.files("store", "attempt.json").len();
    eprintln!("{trials} trials took {attempts} attempts");
    assert!(attempts > trials, "no blow landed");
    eventually(|| grid.workers.iter().all(|worker| worker.containers().is_empty()));
}

#[test]
fn a_short_run_survives_every_kind_of_blow() {
    survive(160, 1, 1);
}

#[test]
#[ignore = "600 trials"]
fn a_long_run_survives_them_again_and_again() {
    survive(600, 3, std::env::var("CHAOS_SEED").map_or(2, |seed| seed.parse().unwrap()));
}
