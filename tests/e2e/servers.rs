//! The parts of a grid, each a process of its own that dies with its test.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU16, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::project::{Project, eventually};

pub(crate) struct Server {
    pub(crate) process: Child,
    log: PathBuf,
    /// Its port, or a worker's name.
    pub(crate) name: String,
}

/// Below the range that the kernel hands out, so it stays free while its server restarts.
pub(crate) fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 11_000 + (std::process::id() % 100) as u16 * 100;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

impl Server {
    /// Its output is added to `<name>.log`, after that of any earlier server of that name.
    pub(crate) fn start(project: &Project, name: &str, command: &mut Command) -> Self {
        let log = project.path(&format!("{name}.log"));
        let file = File::options().create(true).append(true).open(&log).unwrap();
        let command =
            command.current_dir(project.path("")).stdout(file.try_clone().unwrap()).stderr(file);
        let process = command
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}; see the Makefile"));
        Self { process, log, name: name.to_owned() }
    }

    pub(crate) fn listening(project: &Project, port: u16, command: &mut Command) -> Self {
        let mut server = Self::start(project, &port.to_string(), command);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(server.process.try_wait().unwrap().is_none(), "{}", server.log());
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        server
    }

    pub(crate) fn redis(project: &Project, port: u16) -> Self {
        let arguments = ["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()];
        Self::listening(project, port, Command::new("redis-server").args(arguments))
    }

    pub(crate) fn coordinator(project: &Project, port: u16, flags: &str) -> Self {
        let arguments = format!("coordinator --listen 127.0.0.1:{port} --log-format json {flags}");
        Self::listening(project, port, &mut project.command(&arguments))
    }

    /// Its name gets a suffix, as other tests' workers share the engine.
    pub(crate) fn worker(project: &Project, name: &str, flags: &str) -> Self {
        let name = format!("{name}{}", project.path("").file_name().unwrap().display());
        Self::start(
            project,
            &name,
            &mut project.command(&format!("worker --name {name} --log-format json {flags}")),
        )
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.name)
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub(crate) fn kill(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub(crate) fn events(&self, message: &str) -> Vec<Value> {
        let log = self.log();
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"] == message).collect()
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, message: &str) -> Value {
        eventually(|| !self.events(message).is_empty());
        self.events(message).remove(0)
    }

    pub(crate) fn containers(&self) -> Vec<String> {
        crate::project::containers_of(format!("worker:{}", self.name))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let last: Vec<&str> = log.lines().rev().take(30).collect();
            eprintln!("--- {}, latest first\n{}", self.name, last.join("\n"));
        }
    }
}

impl Project {
    /// Starts a coordinator on `store`, and points every later command at it.
    pub(crate) fn join_a_grid(&mut self, flags: &str) -> Server {
        let coordinator = Server::coordinator(self, free_port(), &format!("--store store {flags}"));
        self.env.push(("CANARYGRID_COORDINATOR", coordinator.url()));
        coordinator
    }

    pub(crate) fn newest_run(&self) -> Value {
        self.run("runs list --format json").exits(0).json()["runs"][0].clone()
    }
}
