//! This module listens on a loopback port, and relays each connection through the worker to the
//! gateway. It is the only way out of the sandbox.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::message::GuestMessage;
use crate::output;

const MAX_CONNECTIONS: usize = 128;

/// This maps each open channel's number to the queue of bytes that are to be written to it.
type Connections = HashMap<u32, Sender<Vec<u8>>>;

/// The guest's end of the relay. Clones share the same connections.
#[derive(Clone, Default)]
pub(crate) struct PortRelay {
    connections: Arc<Mutex<Connections>>,
}

impl PortRelay {
    /// Starts a thread that accepts connections on `port`.
    pub(crate) fn listen(&self, port: u32) -> io::Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port as u16))?;
        let relay = self.clone();
        thread::Builder::new().spawn(move || relay.accept_connections(&listener))?;
        Ok(())
    }

    /// Queues bytes from the gateway for the process that opened `channel`.
    pub(crate) fn deliver(&self, channel: u32, bytes: Vec<u8>) {
        if let Some(queue) = self.lock_connections().get(&channel) {
            queue.send(bytes).ok();
        }
    }

    /// Closes a connection once the bytes that are queued for it have been written.
    pub(crate) fn close(&self, channel: u32) {
        self.lock_connections().remove(&channel);
    }

    fn accept_connections(&self, listener: &TcpListener) {
        for (channel, socket) in (0..).zip(listener.incoming().flatten()) {
            if self.lock_connections().len() >= MAX_CONNECTIONS {
                continue;
            }
            if self.open(channel, socket).is_err() {
                self.close(channel);
            }
        }
    }

    fn open(&self, channel: u32, socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let writer = socket.try_clone()?;
        let (sender, queue) = mpsc::channel();
        self.lock_connections().insert(channel, sender);

        // Writing has its own thread, so that an agent which stops reading cannot stall the guest.
        thread::Builder::new().spawn(move || copy_to_socket(queue, writer))?;
        thread::Builder::new().spawn(move || copy_to_worker(channel, socket))?;
        Ok(())
    }

    fn lock_connections(&self) -> MutexGuard<'_, Connections> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn copy_to_socket(queue: Receiver<Vec<u8>>, mut socket: TcpStream) {
    for bytes in queue {
        if socket.write_all(&bytes).is_err() {
            break;
        }
    }
    socket.shutdown(Shutdown::Both).ok();
}

fn copy_to_worker(channel: u32, socket: TcpStream) {
    output::send(&GuestMessage::Open { channel });
    output::for_each_chunk(socket, |bytes| output::send(&GuestMessage::Data { channel, bytes }));
    output::send(&GuestMessage::Close { channel });
}
