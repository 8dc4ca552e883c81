//! Joins a loopback port to the gateway outside: the sandbox's only way out.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::message::Message;
use crate::{drain, send};

const MAX_CONNECTIONS: usize = 128;

/// The way in to each open connection. Dropping one closes it once its backlog is written.
#[derive(Clone, Default)]
pub(crate) struct Relay(Arc<Mutex<HashMap<u32, Sender<Vec<u8>>>>>);

impl Relay {
    pub(crate) fn listen(&self, port: u32) -> io::Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port as u16))?;
        let relay = self.clone();
        thread::Builder::new().spawn(move || {
            for (channel, connection) in (0..).zip(listener.incoming().flatten()) {
                if relay.connections().len() < MAX_CONNECTIONS
                    && relay.open(channel, connection).is_err()
                {
                    relay.close(channel);
                }
            }
        })?;
        Ok(())
    }

    pub(crate) fn deliver(&self, channel: u32, bytes: Vec<u8>) {
        if let Some(connection) = self.connections().get(&channel) {
            connection.send(bytes).ok();
        }
    }

    pub(crate) fn close(&self, channel: u32) {
        self.connections().remove(&channel);
    }

    fn open(&self, channel: u32, reader: TcpStream) -> io::Result<()> {
        reader.set_nodelay(true)?;
        let mut writer = reader.try_clone()?;
        let (sender, backlog) = mpsc::channel::<Vec<u8>>();
        self.connections().insert(channel, sender);
        // Its own thread, so that an agent which stops reading cannot stall the guest.
        thread::Builder::new().spawn(move || {
            backlog.iter().try_for_each(|bytes| writer.write_all(&bytes)).ok();
            writer.shutdown(Shutdown::Both).ok();
        })?;
        thread::Builder::new().spawn(move || {
            send(&Message::Open { channel });
            drain(reader, |bytes| send(&Message::Data { channel, bytes }));
            send(&Message::Close { channel });
        })?;
        Ok(())
    }

    fn connections(&self) -> MutexGuard<'_, HashMap<u32, Sender<Vec<u8>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
