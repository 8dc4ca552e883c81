//! This module runs one command at a time, and sends its output and its exit status to the worker.
//!
//! When the command ends, every process that it started is killed, unless the worker asked to keep
//! them.

use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::message::GuestMessage;
use crate::output;

/// As a process id, this means every process to `kill`, and any child to `waitpid`.
const EVERY_PROCESS: i32 = -1;
/// `waitpid` returns this when the guest has no child left.
const NO_CHILDREN: i32 = -1;
const SIGKILL: i32 = 9;

/// A background process may hold the pipes open forever, so the output gets only this long to end.
const OUTPUT_TIMEOUT: Duration = Duration::from_millis(200);
const OUTPUT_POLL_INTERVAL: Duration = Duration::from_millis(2);

/// When memory runs out, the kernel kills a process with this score first.
const HIGHEST_OOM_SCORE: &str = "1000";
/// The kernel counts out-of-memory kills in the first file with cgroup v2, and the second with v1.
const MEMORY_EVENT_FILES: [&str; 2] =
    ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];

#[allow(
    unsafe_code,
    reason = "the standard library can neither reap orphans nor signal every process"
)]
mod libc {
    unsafe extern "C" {
        pub(super) safe fn kill(pid: i32, signal: i32) -> i32;
        pub(super) safe fn waitpid(pid: i32, status: &mut i32, options: i32) -> i32;
    }
}

/// The fields of a `Run` request, which say what to run and how.
pub(crate) struct ProcessOptions {
    pub(crate) user: u32,
    pub(crate) group: u32,
    pub(crate) keeps_background: bool,
    pub(crate) output_limit: u32,
    pub(crate) folder: PathBuf,
    pub(crate) env: Vec<String>,
    pub(crate) argv: Vec<String>,
}

/// Starts a command and returns at once. Other threads send its output and its exit status.
pub(crate) fn start(options: ProcessOptions) -> io::Result<()> {
    let (program, arguments) = options.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;

    // The threads start first, because the command may use up every process slot once it runs.
    let (stdout_reader, stdout_writer) = io::pipe()?;
    let (stderr_reader, stderr_writer) = io::pipe()?;
    let forwarder = OutputForwarder::start(stdout_reader, stderr_reader, options.output_limit)?;
    let pid_sender = start_exit_reporter(forwarder, options.keeps_background)?;

    // A process that stops being root loses every Linux capability.
    let spawned = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(options.env.iter().filter_map(|variable| variable.split_once('=')))
        .current_dir(&options.folder)
        .uid(options.user)
        .gid(options.group)
        .stdin(Stdio::null())
        .stdout(stdout_writer)
        .stderr(stderr_writer)
        .spawn();

    match spawned {
        Ok(child) => {
            // When memory runs out, the kernel should kill the command and not the guest.
            fs::write(format!("/proc/{}/oom_score_adj", child.id()), HIGHEST_OOM_SCORE).ok();
            pid_sender.send(child.id() as i32).ok();
        }
        Err(error) => {
            let reason = format!("cannot start {program}: {error}");
            output::send(&GuestMessage::FailedToStart { reason });
        }
    }
    Ok(())
}

/// Kills every process in the container except the guest, which the kernel exempts as PID 1.
pub(crate) fn kill_all() {
    libc::kill(EVERY_PROCESS, SIGKILL);
}

/// Starts the thread that waits for the command and then sends `Exited`.
///
/// The caller sends it the command's process id through the returned channel.
fn start_exit_reporter(
    forwarder: OutputForwarder,
    keeps_background: bool,
) -> io::Result<mpsc::Sender<i32>> {
    let (pid_sender, pid_receiver) = mpsc::channel();
    let earlier_oom_kills = count_oom_kills();

    thread::Builder::new().spawn(move || {
        let Ok(pid) = pid_receiver.recv() else {
            return;
        };
        let status = wait_for_exit(pid);

        if keeps_background {
            forwarder.wait_briefly_and_mute();
        } else {
            kill_all_and_wait();
            forwarder.wait_until_finished();
        }

        let oom_kills = count_oom_kills().saturating_sub(earlier_oom_kills);
        output::send(&GuestMessage::Exited { status, oom_kills });
    })?;
    Ok(pid_sender)
}

/// Returns the wait status of the process `pid`, and reaps any orphan that ends before it.
fn wait_for_exit(pid: i32) -> u32 {
    let mut status = 0;
    loop {
        let ended = libc::waitpid(EVERY_PROCESS, &mut status, 0);
        if ended == pid || ended == NO_CHILDREN {
            return status as u32;
        }
    }
}

/// Every orphan becomes a child of the guest. So when the guest has no child, nothing else is
/// alive.
fn kill_all_and_wait() {
    kill_all();
    while libc::waitpid(EVERY_PROCESS, &mut 0, 0) != NO_CHILDREN {
        kill_all();
    }
}

/// Returns how many processes of this container the kernel has killed for lack of memory.
fn count_oom_kills() -> u32 {
    let events = MEMORY_EVENT_FILES.iter().find_map(|path| fs::read_to_string(path).ok());
    let events = events.unwrap_or_default();
    events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
}

/// The two threads that send a command's standard output and standard error to the worker.
struct OutputForwarder {
    threads: [JoinHandle<()>; 2],
    /// Once this is set, the threads still read their pipes, but they send nothing more.
    is_muted: Arc<AtomicBool>,
}

impl OutputForwarder {
    fn start(stdout: PipeReader, stderr: PipeReader, limit: u32) -> io::Result<Self> {
        let is_muted = Arc::new(AtomicBool::new(false));
        let threads = [
            forward_pipe(stdout, limit, Arc::clone(&is_muted), |bytes| GuestMessage::Stdout {
                bytes,
            })?,
            forward_pipe(stderr, limit, Arc::clone(&is_muted), |bytes| GuestMessage::Stderr {
                bytes,
            })?,
        ];
        Ok(Self { threads, is_muted })
    }

    fn wait_until_finished(self) {
        for thread in self.threads {
            thread.join().ok();
        }
    }

    fn wait_briefly_and_mute(self) {
        let deadline = Instant::now() + OUTPUT_TIMEOUT;
        while Instant::now() < deadline && !self.threads.iter().all(JoinHandle::is_finished) {
            thread::sleep(OUTPUT_POLL_INTERVAL);
        }
        self.is_muted.store(true, Ordering::Relaxed);
    }
}

/// Starts a thread that sends what arrives on `pipe`, up to the limit, and then says how much more
/// there was.
fn forward_pipe(
    mut pipe: PipeReader,
    limit: u32,
    is_muted: Arc<AtomicBool>,
    to_message: fn(Vec<u8>) -> GuestMessage,
) -> io::Result<JoinHandle<()>> {
    let send_chunk = move |bytes| {
        if !is_muted.load(Ordering::Relaxed) {
            output::send(&to_message(bytes));
        }
    };
    thread::Builder::new().spawn(move || {
        output::for_each_chunk(pipe.by_ref().take(limit.into()), &send_chunk);

        let dropped = io::copy(&mut pipe, &mut io::sink()).unwrap_or(0);
        if dropped > 0 {
            send_chunk(format!("\n[canarygrid dropped {dropped} more bytes]\n").into_bytes());
        }
    })
}
