//! This module is the worker's end of the guest's relay. Each connection that a process opens
//! inside the sandbox arrives as a numbered channel, and becomes a connection to the gateway.

use std::collections::HashMap;

use canarygrid_gateway::Gateway;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, ReadHalf, WriteHalf};
use tokio::sync::mpsc::{self, Receiver, Sender, UnboundedSender};

use super::message::GuestMessage;

const BUFFER_BYTES: usize = 64 * 1024;
/// If more chunks than this are waiting for the gateway to read them, the connection is closed.
const MAX_QUEUED_CHUNKS: usize = 4096;

/// The open connections between one command and its gateway.
pub(super) struct GatewayRelay<'a> {
    gateway: Option<&'a Gateway>,
    to_guest: UnboundedSender<GuestMessage>,
    /// This maps each open channel's number to the queue of chunks for the gateway.
    queues: HashMap<u32, Sender<Vec<u8>>>,
}

impl<'a> GatewayRelay<'a> {
    /// Returns a relay to `gateway`. If there is no gateway, every connection is closed at once.
    pub(super) fn new(
        gateway: Option<&'a Gateway>,
        to_guest: UnboundedSender<GuestMessage>,
    ) -> Self {
        Self { gateway, to_guest, queues: HashMap::new() }
    }

    /// Connects a new channel to the gateway.
    pub(super) fn open(&mut self, channel: u32) {
        let Some(gateway) = self.gateway else {
            self.to_guest.send(GuestMessage::Close { channel }).ok();
            return;
        };

        let (relay_end, gateway_end) = tokio::io::duplex(BUFFER_BYTES);
        gateway.serve(gateway_end);

        let (responses, requests) = tokio::io::split(relay_end);
        let (sender, queue) = mpsc::channel(MAX_QUEUED_CHUNKS);
        self.queues.insert(channel, sender);
        tokio::spawn(copy_to_gateway(queue, requests));
        tokio::spawn(copy_to_guest(channel, responses, self.to_guest.clone()));
    }

    /// Queues bytes from the sandbox for the gateway.
    pub(super) fn deliver(&mut self, channel: u32, bytes: Vec<u8>) {
        if let Some(queue) = self.queues.get(&channel)
            && queue.try_send(bytes).is_err()
        {
            self.close(channel);
        }
    }

    /// Closes a channel once the gateway has read what is queued for it.
    pub(super) fn close(&mut self, channel: u32) {
        self.queues.remove(&channel);
    }
}

async fn copy_to_gateway(mut queue: Receiver<Vec<u8>>, mut requests: WriteHalf<DuplexStream>) {
    while let Some(bytes) = queue.recv().await {
        if requests.write_all(&bytes).await.is_err() {
            break;
        }
    }
    requests.shutdown().await.ok();
}

async fn copy_to_guest(
    channel: u32,
    mut responses: ReadHalf<DuplexStream>,
    to_guest: UnboundedSender<GuestMessage>,
) {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let bytes = match responses.read(&mut buffer).await {
            Ok(0) | Err(_) => break,
            Ok(length) => buffer[..length].to_vec(),
        };
        if to_guest.send(GuestMessage::Data { channel, bytes }).is_err() {
            break;
        }
    }
    to_guest.send(GuestMessage::Close { channel }).ok();
}
