//! The coordinator over real gRPC, with workers played by hand.
#![cfg(test)]

mod access;
mod leases;

use axum::Router;
use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use hyper_util::rt::TokioIo;
use tonic::transport::{Channel, Endpoint, Server};

fn serve(routes: Router) -> Channel {
    let (dial, incoming) = unbounded();
    let server = Server::builder().add_routes(routes.into());
    tokio::spawn(server.serve_with_incoming(incoming.map(std::io::Result::Ok)));
    Endpoint::from_static("http://test").connect_with_connector_lazy(tower::service_fn(move |_| {
        let (client, server) = tokio::io::duplex(4096);
        dial.unbounded_send(server).unwrap();
        async { std::io::Result::Ok(TokioIo::new(client)) }
    }))
}
