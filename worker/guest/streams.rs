//! This module connects a command's standard streams to the worker.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::fs::fchown;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crate::message::GuestMessage;
use crate::{output, system};

/// A background process may hold the pipes open forever, so the output gets only this long to end.
const OUTPUT_TIMEOUT: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Returns a pipe for a command of `owner` to read, and the queue of bytes that are written to it.
/// The pipe ends once the queue is dropped.
pub(crate) fn open_input(owner: u32) -> io::Result<(PipeReader, Sender<Vec<u8>>)> {
    let (reader, mut writer) = io::pipe()?;
    // Only the pipe's owner can open it again as `/dev/stdin`.
    fchown(&reader, Some(owner), None)?;

    // Writing has its own thread, so that a command which does not read cannot stall the guest.
    let (sender, queue) = mpsc::channel::<Vec<u8>>();
    thread::Builder::new()
        .spawn(move || queue.iter().try_for_each(|bytes| writer.write_all(&bytes)))?;
    Ok((reader, sender))
}

/// The two threads that send a command's standard output and standard error to the worker.
pub(crate) struct OutputForwarder {
    /// Nothing is sent on this channel. It is disconnected once both threads have sent everything.
    finished: Receiver<()>,
    is_cut_off: Arc<AtomicBool>,
}

impl OutputForwarder {
    /// Starts the threads. Each sends at most `limit` bytes.
    pub(crate) fn start(stdout: PipeReader, stderr: PipeReader, limit: u32) -> io::Result<Self> {
        let (unfinished, finished) = mpsc::channel();
        let is_cut_off = Arc::new(AtomicBool::new(false));
        let open =
            |pipe| OutputPipe { pipe, is_cut_off: Arc::clone(&is_cut_off), last_bytes: None };

        forward(open(stdout), limit, unfinished.clone(), |bytes| GuestMessage::Stdout { bytes })?;
        forward(open(stderr), limit, unfinished, |bytes| GuestMessage::Stderr { bytes })?;
        Ok(Self { finished, is_cut_off })
    }

    /// Waits until all that the command wrote has been sent. What a background process writes
    /// after that is thrown away.
    pub(crate) fn finish(self) {
        self.finished.recv_timeout(OUTPUT_TIMEOUT).ok();
        self.is_cut_off.store(true, Ordering::Relaxed);
        self.finished.recv().ok();
    }
}

/// A pipe that ends, once it is cut off, after the bytes that are in it.
struct OutputPipe {
    pipe: PipeReader,
    is_cut_off: Arc<AtomicBool>,
    /// After the cut, this counts the bytes that are still to be read.
    last_bytes: Option<usize>,
}

impl Read for OutputPipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_cut_off.load(Ordering::Relaxed) {
            if system::wait_until_readable(&self.pipe, POLL_INTERVAL) {
                return self.pipe.read(buffer);
            }
        }
        let left = self.last_bytes.get_or_insert_with(|| system::count_unread_bytes(&self.pipe));
        let length = self.pipe.by_ref().take(*left as u64).read(buffer)?;
        *left -= length;
        Ok(length)
    }
}

/// Starts a thread that sends what arrives on `source`, up to the limit, and then says how much
/// more there was.
fn forward(
    mut source: OutputPipe,
    limit: u32,
    unfinished: Sender<()>,
    to_message: fn(Vec<u8>) -> GuestMessage,
) -> io::Result<()> {
    let send_chunk = move |bytes| output::send(&to_message(bytes));
    thread::Builder::new().spawn(move || {
        output::for_each_chunk(source.by_ref().take(limit.into()), send_chunk);

        let dropped = io::copy(&mut source, &mut io::sink()).unwrap_or(0);
        if dropped > 0 {
            send_chunk(format!("\n[canarygrid dropped {dropped} more bytes]\n").into_bytes());
        }
        drop(unfinished);

        // A background process would block, or be killed, if nobody read its output.
        io::copy(&mut source.pipe, &mut io::sink()).ok();
    })?;
    Ok(())
}
