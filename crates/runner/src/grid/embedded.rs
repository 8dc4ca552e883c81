//! This module runs a coordinator and a worker inside this process. They speak the same gRPC as a
//! remote grid, over pipes in memory.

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

use super::error::GridError;

/// Tasks that should run until they are shut down. One that ends sooner returns the reason.
#[derive(Default)]
pub(crate) struct BackgroundTasks(JoinSet<String>);

impl BackgroundTasks {
    pub(crate) fn spawn(&mut self, task: impl Future<Output = String> + Send + 'static) {
        self.0.spawn(task);
    }

    /// Waits until a task ends or panics. With no tasks, it waits for ever.
    pub(crate) async fn wait_for_failure(&mut self) -> GridError {
        match self.0.join_next().await {
            Some(Ok(reason)) => GridError::TaskEnded(reason),
            Some(Err(panic)) => GridError::TaskEnded(panic.to_string()),
            None => std::future::pending().await,
        }
    }

    pub(crate) async fn shut_down(&mut self) {
        self.0.shutdown().await;
    }
}

/// Starts a coordinator over `store` with `worker` as its only worker, and returns a link to it.
pub(crate) fn start_embedded_grid(
    store: Store,
    worker: Worker,
    tasks: &mut BackgroundTasks,
) -> Link {
    let coordinator = Coordinator::embedded(store);
    let link = serve_in_memory(coordinator.routes(), tasks);
    let working = worker.work(link.clone(), CancellationToken::new());

    tasks.spawn(async { match coordinator.run_upkeep().await {} });
    tasks.spawn(async { format!("the worker stopped: {:?}", working.await) });
    link
}

/// Serves `routes` over pipes in memory, which no other user of the machine can reach.
pub(crate) fn serve_in_memory(routes: Router, tasks: &mut BackgroundTasks) -> Link {
    let (sender, receiver) = mpsc::unbounded_channel();

    let connections = UnboundedReceiverStream::new(receiver).map(io::Result::Ok);
    let serving = Server::builder().add_routes(routes.into()).serve_with_incoming(connections);
    tasks.spawn(async { format!("the coordinator stopped: {:?}", serving.await) });

    let connector = tower::service_fn(move |_uri| {
        let (client_end, server_end) = tokio::io::duplex(CHUNK_BYTES);
        std::future::ready(match sender.send(server_end) {
            Ok(()) => Ok(TokioIo::new(client_end)),
            Err(error) => Err(io::Error::other(error)),
        })
    });
    let endpoint = Endpoint::from_static("http://coordinator");
    Link::new(endpoint.connect_with_connector_lazy(connector), Token::default())
}
