//! This module stands in for the network between a worker and its coordinator.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, RwLock};
use std::thread;
use std::time::Duration;

const BUFFER_BYTES: usize = 16 * 1024;

/// A TCP relay on loopback that can stop passing bytes without telling either side.
pub(super) struct Relay {
    pub(super) url: String,
    /// Each copy waits for a read lock first, so holding the write lock cuts every connection.
    traffic: Arc<RwLock<()>>,
}

impl Relay {
    /// Starts a relay to the server on `target_port`.
    pub(super) fn start(target_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let relay = Self { url, traffic: Arc::default() };

        let traffic = Arc::clone(&relay.traffic);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                // The target is down at times, and then the client's connection just closes.
                if let Ok(server) = TcpStream::connect(("127.0.0.1", target_port)) {
                    start_copying(&client, &server, Arc::clone(&traffic));
                    start_copying(&server, &client, Arc::clone(&traffic));
                }
            }
        });
        relay
    }

    /// Passes no bytes for `duration`.
    pub(super) fn cut_for(&self, duration: Duration) {
        let _cut = self.traffic.write().unwrap();
        thread::sleep(duration);
    }
}

fn start_copying(source: &TcpStream, destination: &TcpStream, traffic: Arc<RwLock<()>>) {
    let mut source = source.try_clone().unwrap();
    let mut destination = destination.try_clone().unwrap();
    thread::spawn(move || {
        let mut buffer = [0; BUFFER_BYTES];
        while let Ok(length @ 1..) = source.read(&mut buffer) {
            // The lock is released before the write, so a frozen reader cannot delay a cut.
            drop(traffic.read());
            destination.write_all(&buffer[..length]).ok();
        }
        destination.shutdown(Shutdown::Both).ok();
    });
}
