//! This module connects a test to a server through in-memory pipes, so that no port is opened.

use std::io;

use axum::Router;
use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use hyper_util::rt::TokioIo;
use tonic::transport::{Channel, Endpoint, Server};

const PIPE_BUFFER_BYTES: usize = 4096;

/// Serves `routes` in the background, and returns a channel to them.
pub(crate) fn serve(routes: Router) -> Channel {
    let (connections, incoming) = unbounded();
    let server = Server::builder().add_routes(routes.into());
    tokio::spawn(server.serve_with_incoming(incoming.map(io::Result::Ok)));

    let connector = tower::service_fn(move |_| {
        let (client_end, server_end) = tokio::io::duplex(PIPE_BUFFER_BYTES);
        connections.unbounded_send(server_end).unwrap();
        async { io::Result::Ok(TokioIo::new(client_end)) }
    });
    Endpoint::from_static("http://test").connect_with_connector_lazy(connector)
}
