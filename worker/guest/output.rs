//! This module sends messages to the worker, over the guest's standard output.

use std::io::{self, Read, Write};

use crate::message::GuestMessage;

const CHUNK_BYTES: usize = 64 * 1024;

/// Sends one message. If the worker is gone, the guest has no reason to go on, so it exits.
pub(crate) fn send(message: &GuestMessage) {
    let mut output = io::stdout().lock();
    if output.write_all(&message.encode()).is_err() || output.flush().is_err() {
        std::process::exit(1);
    }
}

/// Reads `source` until it ends or fails, and calls `handle_chunk` with each chunk as it arrives.
pub(crate) fn for_each_chunk(mut source: impl Read, mut handle_chunk: impl FnMut(Vec<u8>)) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        match source.read(&mut buffer) {
            Ok(0) | Err(_) => return,
            Ok(length) => handle_chunk(buffer[..length].to_vec()),
        }
    }
}
