//! Serves HTTP on the connections of one trial.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use canarygrid_harnesses::Manifest;
use canarygrid_wire::{Endpoint, Protocol, Usage, WireLog};
use futures::channel::oneshot;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::answer::{Answer, Body};
use crate::lanes::LaneSorter;
use crate::recorder::{Ending, OpenCall, Recorder};
use crate::{Provider, Recording, Script, live};

pub(crate) const MAX_BODY_BYTES: usize = 32 << 20;
const MAX_CALLS: usize = 20_000;
/// How long a call in flight may go on after its agent has stopped, so that it can be metered.
const DRAIN: Duration = Duration::from_secs(3);

/// Where replies come from.
pub enum Model {
    Scripted(Arc<Script>),
    Live(Provider),
    Replay(Box<Recording>),
}

pub struct Gateway(Arc<Shared>);

struct Shared {
    model: Model,
    recorder: Recorder,
    tasks: TaskTracker,
    /// Ends every connection.
    closed: CancellationToken,
    /// Ends every call to the provider.
    abandoned: CancellationToken,
}

impl Gateway {
    pub fn new(manifest: &Manifest, prompt: &str, model: Model) -> Self {
        Self(Arc::new(Shared {
            model,
            recorder: Recorder::new(LaneSorter::new(manifest, prompt)),
            tasks: TaskTracker::new(),
            closed: CancellationToken::new(),
            abandoned: CancellationToken::new(),
        }))
    }

    pub fn serve(&self, connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) {
        let shared = Arc::clone(&self.0);
        self.0.tasks.spawn(async move {
            let service =
                service_fn(|request| async { Ok::<_, Infallible>(handle(&shared, request).await) });
            let serving = http1::Builder::new().serve_connection(TokioIo::new(connection), service);
            if let Some(Err(error)) = shared.closed.run_until_cancelled(serving).await {
                tracing::debug!(%error, "a connection from the sandbox ended");
            }
        });
    }

    /// Takes no more calls, meters those in flight, and gives up the record.
    pub async fn close(self) -> WireLog {
        let shared = &self.0;
        shared.closed.cancel();
        shared.tasks.close();
        tokio::time::timeout(DRAIN, shared.tasks.wait()).await.ok();
        shared.abandoned.cancel();
        shared.tasks.wait().await;
        shared.recorder.take_log()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.0.closed.cancel();
        self.0.abandoned.cancel();
    }
}

async fn handle(shared: &Arc<Shared>, request: Request<Incoming>) -> Response<Body> {
    let started_at = Timestamp::now();
    let (head, body) = request.into_parts();
    let Ok(body) = Limited::new(body, MAX_BODY_BYTES).collect().await.map(|body| body.to_bytes())
    else {
        let reason = format!("a request may hold {} MiB", MAX_BODY_BYTES >> 20);
        return Answer::error(StatusCode::PAYLOAD_TOO_LARGE, &reason).into();
    };
    if shared.recorder.call_count() >= MAX_CALLS {
        return Answer::error(
            StatusCode::BAD_REQUEST,
            &format!("a trial may make {MAX_CALLS} calls"),
        )
        .into();
    }
    let document: Value = serde_json::from_slice(&body).unwrap_or_default();
    let call = shared.recorder.begin(&head, &document, started_at);

    let endpoint = Endpoint::of(head.method.as_str(), &head.uri.to_string());
    let answer = match (endpoint, &shared.model, &call.turn) {
        // Some harnesses check that the host is there before they start.
        (None, ..) if head.method == Method::HEAD => Answer::ok(String::new()),
        (None, ..) => Answer::error(StatusCode::NOT_FOUND, "only model calls pass the gateway"),
        (Some(Endpoint::Completion(_)), _, None) => {
            Answer::error(StatusCode::BAD_REQUEST, "the request is not a JSON object")
        }
        (Some(Endpoint::Completion(spoken)), Model::Live(provider), _)
            if spoken != provider.protocol() =>
        {
            let reason =
                format!("the harness speaks {spoken} and its provider {}", provider.protocol());
            Answer::error(StatusCode::NOT_FOUND, &reason)
        }
        (Some(_), Model::Live(provider), _) => {
            return forward(shared, provider.clone(), call, (head, body)).await;
        }
        (Some(Endpoint::Completion(protocol)), Model::Scripted(script), Some((lane, request))) => {
            script.answer(protocol, *lane, request, call.index).await
        }
        (Some(Endpoint::Completion(protocol)), Model::Replay(recording), Some((lane, request))) => {
            Answer::reply(protocol, request, recording.reply(*lane, request), call.index)
        }
        (Some(Endpoint::CountTokens), ..) => {
            let request = Protocol::AnthropicMessages.read_request(&document);
            Answer::ok(json!({"input_tokens": Usage::estimate(&request, &[]).input()}).to_string())
        }
        (Some(Endpoint::Models), ..) => {
            Answer::ok(json!({"object": "list", "data": []}).to_string())
        }
    };
    let status = Some(answer.status.as_u16());
    shared.recorder.finish(
        &call,
        Ending { status, response: answer.body.clone(), fault: None, estimated: true },
    );
    answer.into()
}

/// Runs in a task of its own, so that the call is metered even if the harness hangs up.
async fn forward(
    shared: &Arc<Shared>,
    provider: Provider,
    call: OpenCall,
    request: (Parts, Bytes),
) -> Response<Body> {
    let (respond, response) = oneshot::channel();
    let owner = Arc::clone(shared);
    shared.tasks.spawn(async move {
        let record = |ending| owner.recorder.finish(&call, ending);
        live::forward(&provider, request, respond, &owner.abandoned, record).await;
    });
    response.await.unwrap_or_else(|_| Answer::error(StatusCode::GONE, "the trial is over").into())
}
