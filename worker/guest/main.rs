//! PID 1 of every sandbox. It obeys the worker over standard input and output.
//!
//! It exits when its input closes, which ends the container: a sandbox cannot outlive its worker.
//! Only the standard library is used, so that `build.rs` can compile it with one call to rustc.

mod files;
mod message;
mod process;
mod relay;

use std::io::{self, Read, Write};

use message::Message;
use relay::Relay;

fn main() -> io::Result<()> {
    let relay = Relay::default();
    let mut input = io::stdin().lock();
    loop {
        let mut length = [0; 4];
        if input.read_exact(&mut length).is_err() {
            return Ok(());
        }
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        input.read_exact(&mut frame)?;
        let order = Message::decode(&frame).ok_or(io::ErrorKind::InvalidData)?;
        if let Err(error) = obey(order, &relay) {
            send(&Message::Failed { reason: error.to_string() });
        }
    }
}

fn obey(order: Message, relay: &Relay) -> io::Result<()> {
    match order {
        Message::Folder { path, owner, mode } => files::make_folder(&path, owner, mode)?,
        Message::File { path, owner, mode, bytes } => files::write(&path, owner, mode, &bytes)?,
        Message::Symlink { path, owner, target } => files::link(&path, owner, &target)?,
        Message::Empty { path } => files::empty(&path)?,
        Message::HandOver { path, owner } => files::hand_over(&path, owner),
        Message::CutLinks { path, hidden } => files::cut_links(&path, &hidden),
        Message::Collect { path } => files::collect(&path),
        Message::Run { user, group, spare, folder, env, argv } => {
            process::start((user, group), spare != 0, &folder, &env, &argv)?
        }
        Message::Stop {} => process::kill_all(),
        Message::Listen { port } => relay.listen(port)?,
        Message::Data { channel, bytes } => relay.deliver(channel, bytes),
        Message::Close { channel } => relay.close(channel),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    }
    Ok(())
}

/// With no worker to hear it, the guest has no reason to go on.
fn send(message: &Message) {
    let mut output = io::stdout().lock();
    if output.write_all(&message.encode()).and_then(|()| output.flush()).is_err() {
        std::process::exit(1);
    }
}

/// Passes on all that `source` gives, one piece at a time.
fn drain(mut source: impl Read, mut pass: impl FnMut(Vec<u8>)) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = source.read(&mut buffer) {
        pass(buffer[..length].to_vec());
    }
}
