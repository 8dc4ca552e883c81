//! Serves HTTP on the connections of one trial.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use canarygrid_clock::Clock;
use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::HostRule;
use canarygrid_wire::{Endpoint, Protocol, Usage, WireLog};
use futures::channel::oneshot;
use futures::future::OptionFuture;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::answer::{Answer, Body};
use crate::lanes::LaneSorter;
use crate::recorder::{Ending, OpenCall, Recorder};
use crate::{Halt, Meter, Provider, Recording, Script, egress, live};

/// The port of the sandbox's loopback at which the gateway appears.
pub const PORT: u16 = 7411;
pub(crate) const MAX_BODY_BYTES: usize = 32 << 20;
const MAX_CALLS: usize = 20_000;
/// How long a call in flight may go on after its agent has stopped, so that it can be metered.
const DRAIN: Duration = Duration::from_secs(3);

/// Where replies come from.
pub enum Model {
    Scripted(Arc<Script>),
    Live(Provider, Arc<Meter>),
    Replay(Box<Recording>),
    /// The gateway is only a proxy.
    Absent,
}

pub struct Gateway(Arc<Shared>);

struct Shared {
    model: Model,
    hosts: Vec<HostRule>,
    recorder: Recorder,
    halt: SetOnce<Halt>,
    tasks: TaskTracker,
    /// Ends every connection.
    closed: CancellationToken,
    /// Ends every call to the provider.
    abandoned: CancellationToken,
}

impl Gateway {
    /// `hosts` are those that the proxy may connect to.
    pub fn new(manifest: &Manifest, prompt: &str, model: Model, hosts: Vec<HostRule>) -> Self {
        Self::with_clock(manifest, prompt, model, hosts, Clock::system())
    }

    /// Creates a gateway that takes the times in its wire log from `clock`.
    pub fn with_clock(
        manifest: &Manifest,
        prompt: &str,
        model: Model,
        hosts: Vec<HostRule>,
        clock: Clock,
    ) -> Self {
        Self(Arc::new(Shared {
            model,
            hosts,
            halt: SetOnce::new(),
            recorder: Recorder::new(LaneSorter::new(manifest, prompt), clock),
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
            let serving = http1::Builder::new()
                .serve_connection(TokioIo::new(connection), service)
                .with_upgrades();
            if let Some(Err(error)) = shared.closed.run_until_cancelled(serving).await {
                tracing::debug!(%error, "a connection from the sandbox ended");
            }
        });
    }

    /// Resolves once a budget has refused a call, after which the agent can only be stopped.
    pub async fn halted(&self) -> Halt {
        self.0.halt.wait().await.clone()
    }

    pub fn halt(&self) -> Option<Halt> {
        self.0.halt.get().cloned()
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
    let started_at = shared.recorder.now();
    if shared.recorder.call_count() >= MAX_CALLS {
        return Answer::error(
            StatusCode::BAD_REQUEST,
            &format!("a trial may make {MAX_CALLS} calls"),
        )
        .into();
    }
    // A client that ignores `no_proxy` asks the proxy for the gateway itself.
    match egress::destination(&request) {
        Some((host, port)) if (host.as_str(), port) != ("127.0.0.1", PORT) => {
            return proxy(shared, request, &host, port).await;
        }
        _ => {}
    }
    let (head, body) = request.into_parts();
    let Ok(body) = Limited::new(body, MAX_BODY_BYTES).collect().await.map(|body| body.to_bytes())
    else {
        let reason = format!("a request may hold {} MiB", MAX_BODY_BYTES >> 20);
        return Answer::error(StatusCode::PAYLOAD_TOO_LARGE, &reason).into();
    };
    let document: Value = serde_json::from_slice(&body).unwrap_or_default();
    let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
    let endpoint = Endpoint::of(head.method.as_str(), target);
    let call = shared.recorder.begin(&head, target.to_owned(), &document, started_at);

    let answer = match (endpoint, &shared.model, &call.turn) {
        // Some harnesses check that the host is there before they start.
        (None, ..) if head.method == Method::HEAD => Answer::ok(String::new()),
        (None, ..) | (_, Model::Absent, _) => {
            Answer::error(StatusCode::NOT_FOUND, "only model calls pass the gateway")
        }
        (Some(Endpoint::Completion(_)), _, None) => {
            Answer::error(StatusCode::BAD_REQUEST, "the request is not a JSON object")
        }
        (Some(Endpoint::Completion(spoken)), Model::Live(provider, _), _)
            if spoken.vendor() != provider.protocol().vendor() =>
        {
            let reason =
                format!("the harness speaks {spoken} and its provider {}", provider.protocol());
            Answer::error(StatusCode::NOT_FOUND, &reason)
        }
        (Some(_), Model::Live(provider, meter), _) => {
            return forward(shared, provider.clone(), Arc::clone(meter), call, (head, body)).await;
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
    shared.recorder.finish(&call, Ending::of(&answer));
    answer.into()
}

/// Runs in a task of its own, so that the call is metered even if the harness hangs up.
async fn forward(
    shared: &Arc<Shared>,
    provider: Provider,
    meter: Arc<Meter>,
    call: OpenCall,
    request: (Parts, Bytes),
) -> Response<Body> {
    let (respond, response) = oneshot::channel();
    let owner = Arc::clone(shared);
    shared.tasks.spawn(async move {
        let model = call.turn.as_ref().map(|(_, request)| request.model.as_str());
        let admission = async {
            let turn = provider.pace().turn().await;
            (turn, OptionFuture::from(model.map(|model| meter.admit(model))).await)
        };
        let Some((_turn, admitted)) = owner.closed.run_until_cancelled(admission).await else {
            return;
        };
        if let Some(Err(halt)) = admitted {
            let answer = Answer::error(StatusCode::PAYMENT_REQUIRED, &halt.to_string());
            owner.recorder.finish(&call, Ending::of(&answer));
            owner.halt.set(halt).ok();
            respond.send(answer.into()).ok();
            return;
        }
        let record = |ending| {
            if let (Some(usage), Some(model)) = (owner.recorder.finish(&call, ending), model) {
                meter.charge(model, usage);
            }
        };
        live::forward(&provider, request, respond, &owner.abandoned, record).await;
    });
    response.await.unwrap_or_else(|_| Answer::error(StatusCode::GONE, "the trial is over").into())
}

/// Records where the harness tried to go, and nothing of what it sent there.
async fn proxy(
    shared: &Arc<Shared>,
    request: Request<Incoming>,
    host: &str,
    port: u16,
) -> Response<Body> {
    let (mut bare, ()) = Request::new(()).into_parts();
    bare.method = request.method().clone();
    let call =
        shared.recorder.begin(&bare, format!("{host}:{port}"), &Value::Null, shared.recorder.now());
    let connected = egress::connect(&shared.hosts, host, port).await;
    let accepted = Answer::ok(String::new());
    shared.recorder.finish(&call, Ending::of(connected.as_ref().err().unwrap_or(&accepted)));
    let upstream = match connected {
        Ok(upstream) => upstream,
        Err(refusal) => return refusal.into(),
    };
    if request.method() == Method::CONNECT {
        shared.tasks.spawn(
            shared.closed.clone().run_until_cancelled_owned(egress::tunnel(request, upstream)),
        );
        return accepted.into();
    }
    let passed = async {
        let (response, connection) = egress::pass_on(request, upstream).await?;
        shared.tasks.spawn(shared.closed.clone().run_until_cancelled_owned(connection));
        response.await
    };
    passed
        .await
        .unwrap_or_else(|error| Answer::error(StatusCode::BAD_GATEWAY, &error.to_string()).into())
}
