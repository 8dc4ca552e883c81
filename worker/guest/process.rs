//! Runs one command at a time, and as a rule leaves no process behind it.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::message::{MAX_OUTPUT_BYTES, Message};
use crate::{drain, send};

const EVERY_PROCESS: i32 = -1;
const SIGKILL: i32 = 9;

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

pub(crate) fn start(
    (user, group): (u32, u32),
    spare: bool,
    folder: &Path,
    env: &[String],
    argv: &[String],
) -> io::Result<()> {
    let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    // Threads first: once the command runs, it may use up every process slot.
    let (stdout, stdout_end) = io::pipe()?;
    let (stderr, stderr_end) = io::pipe()?;
    let heard = Arc::new(AtomicBool::new(true));
    let readers = [
        forward(stdout, &heard, |bytes| Message::Stdout { bytes })?,
        forward(stderr, &heard, |bytes| Message::Stderr { bytes })?,
    ];
    let (started, pid) = mpsc::channel();
    let earlier_oom_kills = oom_kills();
    thread::Builder::new().spawn(move || {
        let Ok(pid) = pid.recv() else { return };
        let status = wait_for(pid);
        if spare {
            // A survivor may hold the pipes open for good, so its output gets only a moment.
            let deadline = Instant::now() + Duration::from_millis(200);
            while Instant::now() < deadline && !readers.iter().all(thread::JoinHandle::is_finished)
            {
                thread::sleep(Duration::from_millis(2));
            }
            heard.store(false, Ordering::Relaxed);
        } else {
            clear();
            readers.into_iter().for_each(|reader| drop(reader.join()));
        }
        send(&Message::Exited { status, oom_kills: oom_kills().saturating_sub(earlier_oom_kills) });
    })?;

    // Leaving root clears every capability.
    let child = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(env.iter().filter_map(|pair| pair.split_once('=')))
        .current_dir(folder)
        .uid(user)
        .gid(group)
        .stdin(Stdio::null())
        .stdout(stdout_end)
        .stderr(stderr_end)
        .spawn();
    match child {
        Ok(child) => {
            // When memory runs out, the kernel should take the command and spare the guest.
            fs::write(format!("/proc/{}/oom_score_adj", child.id()), "1000").ok();
            started.send(child.id() as i32).ok();
        }
        Err(error) => {
            send(&Message::Unstartable { reason: format!("cannot start {program}: {error}") })
        }
    }
    Ok(())
}

/// Sent by PID 1, this reaches every process in the container but itself.
pub(crate) fn kill_all() {
    libc::kill(EVERY_PROCESS, SIGKILL);
}

fn wait_for(pid: i32) -> u32 {
    let mut status = 0;
    while ![pid, -1].contains(&libc::waitpid(EVERY_PROCESS, &mut status, 0)) {}
    status as u32
}

/// Orphans become our children, so when we have none, nothing else is alive.
fn clear() {
    kill_all();
    while libc::waitpid(EVERY_PROCESS, &mut 0, 0) != -1 {
        kill_all();
    }
}

fn forward(
    mut stream: io::PipeReader,
    heard: &Arc<AtomicBool>,
    wrap: fn(Vec<u8>) -> Message,
) -> io::Result<thread::JoinHandle<()>> {
    let heard = Arc::clone(heard);
    let pass = move |bytes| {
        if heard.load(Ordering::Relaxed) {
            send(&wrap(bytes));
        }
    };
    thread::Builder::new().spawn(move || {
        drain(stream.by_ref().take(MAX_OUTPUT_BYTES as u64), &pass);
        if let Ok(dropped @ 1..) = io::copy(&mut stream, &mut io::sink()) {
            pass(format!("\n[canarygrid dropped {dropped} more bytes]\n").into_bytes());
        }
    })
}

fn oom_kills() -> u32 {
    let events = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];
    let text = events.iter().find_map(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    text.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
}
