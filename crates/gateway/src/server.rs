//! This module serves HTTP on the connections of one trial.
//!
//! [`Stages::handle`] takes each request through routing, recording and the back end. [`Gateway`]
//! is the worker's handle on all of it.

use std::convert::Infallible;
use std::sync::Arc;

use canarygrid_clock::Clock;
use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::HostRule;
use canarygrid_wire::WireLog;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::SetOnce;

use crate::back_end::{BackEnd, Responder};
use crate::budget::Halt;
use crate::http::{BufferedRequest, HttpResponse, LocalResponse};
use crate::proxy::Proxy;
use crate::record::Recorder;
use crate::route::{Purpose, Route, choose_route};
use crate::tasks::TaskGroup;

/// These are the parts that a request passes through. All connections of a trial share them.
struct Stages {
    recorder: Recorder,
    back_end: Option<Arc<dyn Responder>>,
    proxy: Proxy,
}

impl Stages {
    /// Answers one request. An `Err` is a refusal that is not recorded.
    async fn handle(&self, request: Request<Incoming>) -> Result<HttpResponse, LocalResponse> {
        let arrival = self.recorder.admit_request()?;

        // Stage 1 decides what the request is for.
        let purpose = match choose_route(&request) {
            Route::Gateway(purpose) => purpose,
            Route::Proxy(destination) => {
                let call = arrival.record_proxy_request(request.method(), &destination);
                return Ok(self.proxy.serve(request, &destination, call).await);
            }
        };

        // Stage 2 adds it to the wire log. Whoever answers it then finishes the open call.
        let request = BufferedRequest::read(request).await?;
        let call = arrival.record(&request, purpose.model_api());

        // Stage 3 lets the back end answer it.
        let response = match (purpose, &self.back_end) {
            (Purpose::HostCheck, _) => call.answer(LocalResponse::empty()),
            (Purpose::Refused, _) | (_, None) => {
                call.refuse(StatusCode::NOT_FOUND, "only model calls pass the gateway")
            }
            (Purpose::Query(query), Some(back_end)) => {
                back_end.answer_query(query, request, call).await
            }
            (Purpose::Completion(_), Some(back_end)) => match call.completion() {
                Some(completion) => back_end.answer_completion(completion, request, call).await,
                None => call.refuse(StatusCode::BAD_REQUEST, "the request is not a JSON object"),
            },
        };
        Ok(response)
    }
}

/// A gateway serves and records the model calls of one trial. Dropping it ends every connection.
pub struct Gateway {
    stages: Arc<Stages>,
    tasks: TaskGroup,
    halt: Arc<SetOnce<Halt>>,
}

impl Gateway {
    /// Creates a gateway that uses the system's clock. See [`Self::with_clock`].
    pub fn new(manifest: &Manifest, prompt: &str, back_end: BackEnd, hosts: Vec<HostRule>) -> Self {
        Self::with_clock(manifest, prompt, back_end, hosts, Clock::system())
    }

    /// Creates a gateway that takes the times in its wire log from `clock`.
    ///
    /// The harness's `manifest` and the scenario's `prompt` are used to sort calls into lanes.
    /// The proxy connects only to `hosts`.
    pub fn with_clock(
        manifest: &Manifest,
        prompt: &str,
        back_end: BackEnd,
        hosts: Vec<HostRule>,
        clock: Clock,
    ) -> Self {
        let tasks = TaskGroup::default();
        let halt = Arc::new(SetOnce::new());
        let stages = Stages {
            recorder: Recorder::new(manifest, prompt, clock.clone()),
            back_end: back_end.into_responder(&tasks, &halt, clock),
            proxy: Proxy::new(hosts, tasks.clone()),
        };
        Self { stages: Arc::new(stages), tasks, halt }
    }

    /// Serves HTTP on `connection` in the background, until it ends or the gateway closes.
    pub fn serve(&self, connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) {
        let stages = Arc::clone(&self.stages);
        self.tasks.spawn_until_closed(async move {
            let service = service_fn(|request| async {
                let response = stages.handle(request).await.unwrap_or_else(HttpResponse::from);
                Ok::<_, Infallible>(response)
            });
            let result = http1::Builder::new()
                .serve_connection(TokioIo::new(connection), service)
                .with_upgrades()
                .await;
            if let Err(error) = result {
                tracing::debug!(%error, "a connection from the sandbox ended");
            }
        });
    }

    /// Waits until a budget refuses a call. After that, the agent can only be stopped.
    pub async fn halted(&self) -> Halt {
        self.halt.wait().await.clone()
    }

    /// Returns why a budget refused a call, if one has.
    pub fn halt_reason(&self) -> Option<Halt> {
        self.halt.get().cloned()
    }

    /// Stops taking calls, waits briefly to meter those in flight, and returns the wire log.
    pub async fn close(self) -> WireLog {
        self.tasks.shut_down().await;
        self.stages.recorder.take_log()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.tasks.cancel_all();
    }
}
