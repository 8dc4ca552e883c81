//! This module runs a grid of Redis, two coordinators and three workers, and injects faults into it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;

use super::relay::Relay;
use crate::support::checkpoint::ALLOW_CHECKPOINT;
use crate::support::project::Project;
use crate::support::servers::{Server, Worker, find_free_port};
use crate::support::wait::WAIT_TIMEOUT;

const LEASE: Duration = Duration::from_secs(3);

/// A worker that is silent for this long loses its trials to other workers.
const LONG_SILENCE: Duration = LEASE.saturating_mul(2);

/// A restarted server stays down for this long, so that its clients notice.
const SHORT_OUTAGE: Duration = Duration::from_secs(1);

/// A rewound Redis loses what happened during this time.
const SNAPSHOT_AGE: Duration = Duration::from_secs(2);

/// Something that goes wrong in a grid.
#[derive(Debug, Clone, Copy)]
pub(super) enum GridFault {
    KillWorker,
    KillCoordinator,
    KillBothCoordinators,
    FreezeWorker,
    CutWorkerOff,
    RestartRedis,
    EmptyRedis,
    /// Redis restarts from a snapshot that is slightly out of date.
    RewindRedis,
}

impl GridFault {
    pub(super) const ALL: [Self; 8] = [
        Self::KillWorker,
        Self::KillCoordinator,
        Self::KillBothCoordinators,
        Self::FreezeWorker,
        Self::CutWorkerOff,
        Self::RestartRedis,
        Self::EmptyRedis,
        Self::RewindRedis,
    ];
}

/// The processes of the grid under test.
pub(super) struct ChaosGrid {
    redis: Server,
    coordinators: [Server; 2],
    pub(super) workers: [Worker; 3],
    /// The first worker knows both coordinators, and the second knows only one. The third reaches
    /// the other one through the relay.
    worker_urls: [String; 3],
    relay: Relay,
    /// This field is last, so that the folder is removed after the processes have been killed.
    pub(super) project: Project,
}

impl ChaosGrid {
    /// Starts the grid, and points the project's later commands at both coordinators.
    pub(super) fn start(mut project: Project) -> Self {
        let redis = Server::start_redis(&project, find_free_port());
        let coordinators = [
            start_coordinator(&project, &redis, find_free_port()),
            start_coordinator(&project, &redis, find_free_port()),
        ];
        let both_urls = format!("{},{}", coordinators[0].url(), coordinators[1].url());

        let relay = Relay::start(coordinators[1].port);
        let worker_urls = [both_urls.clone(), coordinators[0].url(), relay.url.clone()];
        let workers =
            std::array::from_fn(|index| start_worker(&project, index, &worker_urls[index]));

        project.set_env("CANARYGRID_COORDINATOR", both_urls);
        Self { redis, coordinators, workers, worker_urls, relay, project }
    }

    /// Causes `fault`, and returns when it is over. `random` picks the worker or the coordinator.
    pub(super) fn inject(&mut self, fault: GridFault, random: usize) {
        let worker = random % self.workers.len();
        let coordinator = random % self.coordinators.len();
        match fault {
            GridFault::KillWorker => {
                self.workers[worker].process.kill();
                self.workers[worker] =
                    start_worker(&self.project, worker, &self.worker_urls[worker]);
            }
            GridFault::KillCoordinator => self.restart_coordinators(&[coordinator], SHORT_OUTAGE),
            GridFault::KillBothCoordinators => self.restart_coordinators(&[0, 1], LEASE),
            GridFault::FreezeWorker => {
                self.workers[worker].process.send(Signal::STOP);
                sleep(LONG_SILENCE);
                self.workers[worker].process.send(Signal::CONT);
            }
            GridFault::CutWorkerOff => self.relay.cut_for(LONG_SILENCE),
            GridFault::RestartRedis => self.restart_redis(),
            GridFault::EmptyRedis => self.send_to_redis("FLUSHALL"),
            GridFault::RewindRedis => {
                self.send_to_redis("SAVE");
                sleep(SNAPSHOT_AGE);
                self.restart_redis();
                std::fs::remove_file(self.project.path("dump.rdb")).unwrap();
            }
        }
    }

    fn restart_coordinators(&mut self, indexes: &[usize], outage: Duration) {
        for &index in indexes {
            self.coordinators[index].process.kill();
        }
        sleep(outage);
        for &index in indexes {
            let port = self.coordinators[index].port;
            self.coordinators[index] = start_coordinator(&self.project, &self.redis, port);
        }
    }

    fn restart_redis(&mut self) {
        self.redis.process.kill();
        sleep(SHORT_OUTAGE);
        self.redis = Server::start_redis(&self.project, self.redis.port);
    }

    fn send_to_redis(&self, command: &str) {
        let mut connection = TcpStream::connect(("127.0.0.1", self.redis.port)).unwrap();
        connection.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();
        write!(connection, "{command}\r\n").unwrap();

        let mut answer = [0; 3];
        connection.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"+OK");
    }
}

fn start_coordinator(project: &Project, redis: &Server, port: u16) -> Server {
    let flags = format!("--store store --lease {}s {}", LEASE.as_secs(), redis.redis_flag());
    Server::start_coordinator(project, port, &flags)
}

fn start_worker(project: &Project, index: usize, coordinator_urls: &str) -> Worker {
    let flags = format!("--jobs 2 --coordinator {coordinator_urls} {ALLOW_CHECKPOINT}");
    Worker::start(project, &format!("w{index}"), &flags)
}
