//! The worker's end of the guest's relay: each channel becomes a connection to the gateway.

use std::collections::HashMap;

use canarygrid_gateway::Gateway;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc::{self, Sender, UnboundedSender};

use super::message::Message;

const BUFFER_BYTES: usize = 64 << 10;
/// Pieces that may wait for the gateway to read them. Past this, the connection is dropped.
const BACKLOG: usize = 4096;

pub(super) struct Relay<'a> {
    gateway: Option<&'a Gateway>,
    to_guest: UnboundedSender<Message>,
    channels: HashMap<u32, Sender<Vec<u8>>>,
}

impl<'a> Relay<'a> {
    /// With no gateway, every connection is closed at once.
    pub(super) fn new(gateway: Option<&'a Gateway>, to_guest: UnboundedSender<Message>) -> Self {
        Self { gateway, to_guest, channels: HashMap::new() }
    }

    pub(super) fn open(&mut self, channel: u32) {
        let to_guest = self.to_guest.clone();
        let Some(gateway) = self.gateway else {
            to_guest.send(Message::Close { channel }).ok();
            return;
        };
        let (ours, theirs) = tokio::io::duplex(BUFFER_BYTES);
        gateway.serve(theirs);
        let (mut responses, mut requests) = tokio::io::split(ours);
        let (sender, mut backlog) = mpsc::channel::<Vec<u8>>(BACKLOG);
        self.channels.insert(channel, sender);
        tokio::spawn(async move {
            while let Some(bytes) = backlog.recv().await
                && requests.write_all(&bytes).await.is_ok()
            {}
            requests.shutdown().await.ok();
        });
        tokio::spawn(async move {
            let mut buffer = vec![0; BUFFER_BYTES];
            while let Ok(length @ 1..) = responses.read(&mut buffer).await
                && to_guest
                    .send(Message::Data { channel, bytes: buffer[..length].to_vec() })
                    .is_ok()
            {}
            to_guest.send(Message::Close { channel }).ok();
        });
    }

    pub(super) fn deliver(&mut self, channel: u32, bytes: Vec<u8>) {
        if self.channels.get(&channel).is_some_and(|backlog| backlog.try_send(bytes).is_err()) {
            self.close(channel);
        }
    }

    pub(super) fn close(&mut self, channel: u32) {
        self.channels.remove(&channel);
    }
}
