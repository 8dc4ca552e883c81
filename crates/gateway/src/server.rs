//! This module serves HTTP on the connections of one trial.
//!
//! [`Stages::handle`] takes each request through routing, recording and the back end. [`Gateway`]
//! is the worker's handle on all of it.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_clock::Clock;
use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::HostRule;
use canarygrid_wire::{Call, CallError, ModelAction, Platform, WireLog};
use futures::FutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::SetOnce;

use crate::back_end::{BackEnd, Responder};
use crate::budget::Halt;
use crate::context::GatewayContext;
use crate::event_stream::to_binary_stream;
use crate::http::{BufferedRequest, HttpResponse, LocalResponse};
use crate::last_calls::find_final_error;
use crate::options::GatewayOptions;
use crate::proxy::Proxy;
use crate::record::Recorder;
use crate::route::{ProxyDestination, Purpose, Recipient, find_recipient};
use crate::stopwatch::Stopwatch;
use crate::tasks::TaskGroup;
use crate::vendor_identity::VendorIdentity;
use crate::wire_clock::WireClock;

/// These are the parts that a request passes through. All connections of a trial share them.
struct Stages {
    recorder: Recorder,
    back_end: Option<Arc<dyn Responder>>,
    proxy: Proxy,
    context: Arc<GatewayContext>,
}

impl Stages {
    /// Answers a request that came straight from the sandbox, and so may ask for the vendor's host.
    async fn handle_from_sandbox(self: &Arc<Self>, request: Request<Incoming>) -> HttpResponse {
        if request.method() == Method::CONNECT
            && let Some(vendor) = &self.context.options.vendor
            && let Recipient::Proxy(destination) = find_recipient(&request)
            && vendor.answers_for(&destination)
        {
            let serving = Arc::clone(self).serve_as_vendor(vendor.clone(), request, destination);
            self.context.tasks.spawn_until_closed(Box::pin(serving));
            return LocalResponse::empty().into();
        }
        self.handle(request).await
    }

    /// Answers the requests inside a tunnel to the vendor. The tunnel itself is logged only if its
    /// handshake fails, so that the wire log reads the same on both routes.
    async fn serve_as_vendor(
        self: Arc<Self>,
        vendor: VendorIdentity,
        mut request: Request<Incoming>,
        destination: ProxyDestination,
    ) {
        let Ok(tunnel) = hyper::upgrade::on(&mut request).await else { return };
        match vendor.accept(TokioIo::new(tunnel)).await {
            Ok(connection) => serve_http(connection, |request| self.handle(request)).await,
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let (head, _) = request.into_parts();
                let Ok(arrival) = self.recorder.admit_request(&head) else { return };
                let reason = format!(
                    "the TLS handshake failed ({error}); check `direct.certificate_env` in the manifest"
                );
                let call = arrival.record_proxy_request(&head.method, &destination);
                call.refuse(StatusCode::BAD_GATEWAY, &reason);
            }
            // Harnesses open connections ahead of need, and drop them when they exit.
            Err(error) => tracing::debug!(%error, "a tunnel to the vendor ended in its handshake"),
        }
    }

    /// Answers one request.
    async fn handle(&self, request: Request<Incoming>) -> HttpResponse {
        // Stage 1 decides what the request is for.
        let recipient = find_recipient(&request);
        let (head, body) = request.into_parts();
        let arrival = match self.recorder.admit_request(&head) {
            Ok(arrival) => arrival,
            Err(refusal) => return *refusal,
        };
        let purpose = match recipient {
            Recipient::Gateway(purpose) => purpose,
            Recipient::Proxy(destination) => {
                let call = arrival.record_proxy_request(&head.method, &destination);
                return self.proxy.serve(Request::from_parts(head, body), &destination, call).await;
            }
        };

        // Stage 2 adds it to the wire log. Whoever answers it then finishes the open call.
        let mut request = match BufferedRequest::read(head.clone(), body).await {
            Ok(request) => request,
            Err(refusal) => return arrival.record_refusal(&head, refusal),
        };
        if let Some(endpoint) = purpose.endpoint() {
            endpoint.complete_body(&mut request.json);
        }
        let call = arrival.record(&request, purpose.endpoint());

        // Stage 3 lets the back end answer it.
        match (purpose, &self.back_end) {
            (Purpose::HostCheck, _) => call.answer(LocalResponse::empty()),
            // Clients take this status as the sign to fall back to HTTP at once.
            (Purpose::WebSocket, _) => {
                call.refuse(StatusCode::UPGRADE_REQUIRED, "the gateway serves no websockets")
            }
            (Purpose::Refused, _) | (_, None) => {
                call.refuse(StatusCode::NOT_FOUND, "only model calls pass the gateway")
            }
            (Purpose::Provider(endpoint), Some(back_end)) => match call.completion() {
                Some(completion) => {
                    let response = back_end.answer_completion(completion, request, call).await;
                    let is_binary = endpoint.platform == Some(Platform::Bedrock);
                    if is_binary { to_binary_stream(response) } else { response }
                }
                None if endpoint.action == ModelAction::Reply => {
                    call.refuse(StatusCode::BAD_REQUEST, "the request is not a JSON object")
                }
                None => back_end.answer_query(endpoint, request, call).await,
            },
        }
    }
}

/// Answers each request on `connection` with `handle`, until the connection ends.
async fn serve_http<Answer: Future<Output = HttpResponse>>(
    connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handle: impl Fn(Request<Incoming>) -> Answer,
) {
    let service = service_fn(|request| handle(request).map(Ok::<_, Infallible>));
    let serving = http1::Builder::new().serve_connection(TokioIo::new(connection), service);
    if let Err(error) = serving.with_upgrades().await {
        tracing::debug!(%error, "a connection from the sandbox ended");
    }
}

/// A gateway serves and records the model calls of one trial. Dropping it ends every connection.
pub struct Gateway {
    stages: Arc<Stages>,
    context: Arc<GatewayContext>,
    clock: WireClock,
}

impl Gateway {
    /// Creates a gateway that has the default options. See [`Self::with_options`].
    pub fn new(manifest: &Manifest, prompt: &str, back_end: BackEnd, hosts: Vec<HostRule>) -> Self {
        Self::with_clock(manifest, prompt, back_end, hosts, Clock::system())
    }

    /// Creates a gateway that takes the times in its wire log from `clock`.
    pub fn with_clock(
        manifest: &Manifest,
        prompt: &str,
        back_end: BackEnd,
        hosts: Vec<HostRule>,
        clock: Clock,
    ) -> Self {
        let options = GatewayOptions { clock, ..GatewayOptions::default() };
        Self::with_options(manifest, prompt, back_end, hosts, options)
    }

    /// Creates a gateway.
    ///
    /// The harness's `manifest` and the scenario's `prompt` are used to sort calls into lanes.
    /// The proxy connects only to `hosts`.
    pub fn with_options(
        manifest: &Manifest,
        prompt: &str,
        back_end: BackEnd,
        hosts: Vec<HostRule>,
        options: GatewayOptions,
    ) -> Self {
        let clock = WireClock::new(options.clock.clone());
        let context = Arc::new(GatewayContext {
            recorder: Recorder::new(manifest, prompt, clock.to_clock())
                .with_later_prompts(&options.later_prompts),
            options,
            tasks: TaskGroup::default(),
            stopwatch: Stopwatch::start(),
            halt: SetOnce::new(),
            key_refusal: SetOnce::new(),
        });
        let stages = Stages {
            recorder: context.recorder.clone(),
            back_end: back_end.into_responder(&context),
            proxy: Proxy::new(hosts, context.tasks.clone()),
            context: Arc::clone(&context),
        };
        Self { stages: Arc::new(stages), context, clock }
    }

    /// Serves HTTP on `connection` in the background, until it ends or the gateway closes.
    pub fn serve(&self, connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) {
        let stages = Arc::clone(&self.stages);
        self.context.tasks.spawn_until_closed(async move {
            serve_http(connection, |request| stages.handle_from_sandbox(request)).await;
        });
    }

    /// Waits until a budget refuses a call. After that, the agent can only be stopped.
    pub async fn halted(&self) -> Halt {
        self.context.halt.wait().await.clone()
    }

    /// Returns why a budget refused a call, if one has.
    pub fn halt_reason(&self) -> Option<Halt> {
        self.context.halt.get().cloned()
    }

    /// Waits until the agent can get no further, because a budget has refused a call or the
    /// provider has refused its key.
    pub async fn wait_until_blocked(&self) {
        tokio::select! {
            _ = self.context.halt.wait() => {}
            _ = self.context.key_refusal.wait() => {}
        }
    }

    /// Returns the agent's stopwatch, which is paused while the gateway holds one of its calls.
    pub fn stopwatch(&self) -> Stopwatch {
        self.context.stopwatch.clone()
    }

    /// Returns the time by the wire log's clock.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Moves the wire log's clock ahead, as if the agent had been idle for `time`.
    pub fn skip_time(&self, time: Duration) {
        self.clock.skip(time);
    }

    /// Returns what `inspect` finds in the calls so far.
    pub fn inspect_calls<T>(&self, inspect: impl FnOnce(&[Call]) -> T) -> T {
        self.context.recorder.inspect_calls(inspect)
    }

    /// Stops taking calls, and returns the error that ended the agent's conversation, if one did.
    ///
    /// If the agent was waiting for the provider, this waits to see whether the provider answers.
    pub async fn find_final_error(&self, agent_timed_out: bool) -> Option<CallError> {
        find_final_error(&self.context, agent_timed_out).await
    }

    /// Stops taking calls, waits briefly to meter those in flight, and returns the wire log.
    pub async fn close(self) -> WireLog {
        self.context.tasks.shut_down().await;
        self.stages.recorder.take_log()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.context.tasks.cancel_all();
    }
}
