//! A coordinator and a worker in this process.

use std::io;

use axum::Router;
use canarygrid_coordinator::Coordinator;
use canarygrid_proto::{CHUNK_BYTES, Link, Token};
use canarygrid_store::Store;
use canarygrid_worker::Worker;
use futures::StreamExt;
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Endpoint, Server};

/// Each of the tasks gives the reason that it ended, which it should not do.
pub(crate) fn embed(store: Store, worker: Worker, tasks: &mut JoinSet<String>) -> Link {
    let coordinator = Coordinator::embedded(store);
    let link = pipe_to(coordinator.routes(), tasks);
    let working = worker.work(link.clone(), CancellationToken::new());
    tasks.spawn(async { match coordinator.keep_up().await {} });
    tasks.spawn(async { format!("the worker stopped: {:?}", working.await) });
    link
}

/// Serves `routes` over in-memory pipes, which no other user of the machine can reach.
pub(crate) fn pipe_to(routes: Router, tasks: &mut JoinSet<String>) -> Link {
    let (dial, incoming) = mpsc::unbounded_channel();
    let connector = tower::service_fn(move |_| {
        let (client, server) = tokio::io::duplex(CHUNK_BYTES);
        std::future::ready(
            dial.send(server).map(|()| TokioIo::new(client)).map_err(io::Error::other),
        )
    });
    let incoming = UnboundedReceiverStream::new(incoming).map(io::Result::Ok);
    let serving = Server::builder().add_routes(routes.into()).serve_with_incoming(incoming);
    tasks.spawn(async { format!("the coordinator stopped: {:?}", serving.await) });
    let channel =
        Endpoint::from_static("http://coordinator").connect_with_connector_lazy(connector);
    Link::new(channel, Token::default())
}
