//! This module runs the long-lived processes of a test: coordinators, workers, dashboards, Redis
//! and other programs that listen on a port. Each is killed when its test ends.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::Value;

use crate::support::docker::list_containers;
use crate::support::http::{self, HttpReply};
use crate::support::process::Process;
use crate::support::project::Project;
use crate::support::wait::wait_until;

/// The kernel does not hand out ports this low, so a port stays free while its server restarts.
const FIRST_PORT: u16 = 11_000;

/// Each test process takes its ports from one block, so that two processes rarely compete.
const PORT_BLOCKS: u32 = 100;
const PORTS_PER_BLOCK: u16 = 100;

/// A process that listens on a loopback port.
pub(crate) struct Server {
    pub(crate) process: Process,
    pub(crate) port: u16,
}

/// A `canarygrid worker` process.
pub(crate) struct Worker {
    pub(crate) process: Process,
    pub(crate) name: String,
}

/// Returns a loopback port that is free, and that no other test of this process has been given.
pub(crate) fn find_free_port() -> u16 {
    static PORTS_TRIED: AtomicU16 = AtomicU16::new(0);

    let block = (std::process::id() % PORT_BLOCKS) as u16;
    loop {
        let offset = PORTS_TRIED.fetch_add(1, Ordering::Relaxed);
        let port = FIRST_PORT + block * PORTS_PER_BLOCK + offset;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

impl Server {
    /// Starts `command` in the project's folder, and waits until it listens on `port`.
    ///
    /// Its log continues the log of any earlier server on that port.
    pub(crate) fn start(project: &Project, port: u16, command: &mut Command) -> Self {
        let log = project.path(&format!("{port}.log"));
        let mut process = Process::start_with_log(command.current_dir(project.folder()), &log);
        wait_until("the server listens", || {
            assert!(process.is_running(), "the server ended before it listened");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self { process, port }
    }

    /// Starts a Redis server that saves a snapshot only when it is told to.
    pub(crate) fn start_redis(project: &Project, port: u16) -> Self {
        let mut redis = Command::new("redis-server");
        redis.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
        Self::start(project, port, &mut redis)
    }

    /// Starts a coordinator that logs in JSON.
    pub(crate) fn start_coordinator(project: &Project, port: u16, flags: &str) -> Self {
        let arguments = format!("coordinator --listen 127.0.0.1:{port} --log-format json {flags}");
        Self::start(project, port, &mut project.build_command(&arguments))
    }

    /// Starts a coordinator on the folder `store`, and points the project's later commands at it.
    pub(crate) fn start_default_coordinator(project: &mut Project, flags: &str) -> Self {
        let flags = format!("--store store {flags}");
        let coordinator = Self::start_coordinator(project, find_free_port(), &flags);
        project.set_env("CANARYGRID_COORDINATOR", coordinator.url());
        coordinator
    }

    /// Starts `canarygrid view` on one of the project's folders.
    pub(crate) fn start_dashboard(project: &Project, folder: &str) -> Self {
        let port = find_free_port();
        let arguments = format!("view {folder} --listen 127.0.0.1:{port}");
        Self::start(project, port, &mut project.build_command(&arguments))
    }

    /// Returns the server's address as an HTTP URL.
    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Returns the flag that tells a coordinator to use this server as its Redis.
    pub(crate) fn redis_flag(&self) -> String {
        format!("--redis redis://127.0.0.1:{}", self.port)
    }

    /// Fetches a page. `address` is its path and query, without the first slash.
    pub(crate) fn get(&self, address: &str) -> HttpReply {
        http::get(&format!("{}/{address}", self.url()))
    }

    /// Fetches the data of a dashboard page.
    #[track_caller]
    pub(crate) fn get_json(&self, address: &str) -> Value {
        let separator = if address.contains('?') { '&' } else { '?' };
        self.get(&format!("{address}{separator}format=json")).expect_json()
    }
}

impl Worker {
    /// Starts a worker that logs in JSON. Its log continues that of any earlier worker of its name.
    ///
    /// The name gets a suffix, because the workers of other tests share the Docker engine.
    pub(crate) fn start(project: &Project, name: &str, flags: &str) -> Self {
        let name = format!("{name}{}", project.folder().file_name().unwrap().display());
        let arguments = format!("worker --name {name} --log-format json {flags}");
        let log = project.path(&format!("{name}.log"));
        let process = Process::start_with_log(&mut project.build_command(&arguments), &log);
        Self { process, name }
    }

    /// Returns the IDs of the containers that carry this worker's name.
    pub(crate) fn list_containers(&self) -> Vec<String> {
        list_containers(format!("worker:{}", self.name))
    }

    /// Returns whether the worker has started any trial.
    pub(crate) fn has_started_a_trial(&self) -> bool {
        !self.find_events("started").is_empty()
    }
}

/// The log of a coordinator or a worker, which has one JSON event on each line.
pub(crate) trait EventLog {
    /// Returns the whole log so far.
    fn read_log(&self) -> String;

    /// Returns the events so far whose message is `message`, oldest first.
    fn find_events(&self, message: &str) -> Vec<Value> {
        let log = self.read_log();
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"] == message).collect()
    }

    /// Waits for an event whose message is `message`, and returns the first one.
    #[track_caller]
    fn wait_for_event(&self, message: &str) -> Value {
        wait_until(&format!("{message:?} is logged"), || !self.find_events(message).is_empty());
        self.find_events(message).remove(0)
    }
}

impl EventLog for Server {
    fn read_log(&self) -> String {
        self.process.read_stdout()
    }
}

impl EventLog for Worker {
    fn read_log(&self) -> String {
        self.process.read_stdout()
    }
}
