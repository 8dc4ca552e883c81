//! The live back end forwards each call to a provider, within the rate limit and the budget.
//!
//! Each call runs in a task of its own, so that it is metered even if the harness disconnects.

mod agent_time;
mod masked_body;
mod relay;
mod silence;

use std::sync::Arc;
use std::time::Duration;

use canarygrid_wire::{CallError, CallFault, ErrorCause, Lane, ModelEndpoint, remove_web_tools};
use futures::channel::oneshot;
use futures::future::BoxFuture;
use hyper::{HeaderMap, StatusCode};
use tokio::sync::SemaphorePermit;

use self::agent_time::AgentTime;
use self::relay::ResponseRelay;
use self::silence::SilenceTimer;
use super::responder::Responder;
use crate::budget::{Halt, Meter};
use crate::context::GatewayContext;
use crate::http::{BufferedRequest, HttpResponse, LocalResponse};
use crate::provider::{Provider, SendError};
use crate::record::{Completion, ObservedResponse, OpenCall};
use crate::stopwatch::Stopwatch;

/// If a harness leaves a call that was held for less than this, the holding was not the reason.
const SHORTEST_HARMFUL_HOLD: Duration = Duration::from_secs(1);

/// This back end forwards the calls of one trial to a provider.
#[derive(Clone)]
pub(super) struct LiveBackEnd {
    provider: Provider,
    meter: Arc<Meter>,
    context: Arc<GatewayContext>,
    agent_time: Arc<AgentTime>,
}

/// This is how the wait of a call for its turn has ended.
enum Admission<'a> {
    /// The call may go to the provider, and keeps its slot for as long as this value exists.
    Admitted(Option<SemaphorePermit<'a>>),
    /// The budget does not allow the call.
    Refused(Halt),
    /// The harness stopped waiting, after the call had been held for this long.
    Abandoned(Duration),
}

impl Responder for LiveBackEnd {
    fn answer_completion(
        &self,
        completion: Arc<Completion>,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        Box::pin(async move {
            let spoken = completion.endpoint.protocol;
            let served = self.provider.model_protocol();
            if spoken.vendor() != served.vendor() {
                let reason = format!("the harness speaks {spoken} and its provider {served}");
                return call.refuse(StatusCode::NOT_FOUND, &reason);
            }
            self.forward_in_background(completion.endpoint.clone(), request, call).await
        })
    }

    fn answer_query(
        &self,
        endpoint: ModelEndpoint,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        Box::pin(self.forward_in_background(endpoint, request, call))
    }
}

impl LiveBackEnd {
    /// Creates a back end that forwards each call to `provider`, and charges it to `meter`.
    pub(super) fn new(provider: Provider, meter: Arc<Meter>, context: Arc<GatewayContext>) -> Self {
        let agent_time = AgentTime::new(context.stopwatch.clone(), context.options.agent_timeout);
        Self { provider, meter, context, agent_time: Arc::new(agent_time) }
    }

    /// Starts a task that forwards the call, and returns the response as soon as it has begun.
    async fn forward_in_background(
        &self,
        endpoint: ModelEndpoint,
        mut request: BufferedRequest,
        call: OpenCall,
    ) -> HttpResponse {
        if let Some(platform) = endpoint.platform
            && self.provider.platform() != Some(platform)
        {
            let reason = format!("the harness calls {platform}; give its provider that `platform`");
            return call.refuse(StatusCode::NOT_FOUND, &reason);
        }
        // The call is in the log already, so the log keeps the request as the harness sent it.
        if !self.context.options.allows_web_tools && remove_web_tools(&mut request.json) {
            request.body = request.json.to_string().into();
        }

        let (response_sender, response) = oneshot::channel();
        self.context.tasks.spawn(self.clone().admit_and_forward(
            endpoint,
            request,
            call,
            response_sender,
        ));

        match response.await {
            Ok(response) => response,
            Err(oneshot::Canceled) => {
                LocalResponse::error(StatusCode::GONE, "the trial is over").into()
            }
        }
    }

    /// Holds the call until its turn, and then forwards it if the budget allows that.
    async fn admit_and_forward(
        self,
        endpoint: ModelEndpoint,
        request: BufferedRequest,
        call: OpenCall,
        mut response_sender: oneshot::Sender<HttpResponse>,
    ) {
        match self.hold(&call, &mut response_sender).await {
            Admission::Admitted(_slot) => {
                self.forward(&endpoint, request, call, response_sender).await
            }
            Admission::Refused(halt) => {
                let refusal = call.refuse(StatusCode::PAYMENT_REQUIRED, &halt.to_string());
                self.context.halt.set(halt).ok();
                response_sender.send(refusal).ok();
            }
            Admission::Abandoned(held_for) if held_for >= SHORTEST_HARMFUL_HOLD => {
                let cause = format!(
                    "the agent gave up on a call that had waited {}s for its turn at the provider; \
                     raise `max_concurrent_calls`, or run fewer trials at once",
                    held_for.as_secs()
                );
                call.finish_forwarded(ObservedResponse::missing(CallFault::Provider(cause)));
            }
            Admission::Abandoned(_) => {}
        }
    }

    /// Waits for the rate limiter and for the budget. That time is not the agent's.
    async fn hold(
        &self,
        call: &OpenCall,
        response_sender: &mut oneshot::Sender<HttpResponse>,
    ) -> Admission<'_> {
        let _pause = self.agent_time.pause();
        let held = Stopwatch::start();
        let admission = async {
            let slot = self.provider.rate_limiter().acquire_slot().await;
            match self.check_budget(call).await {
                Ok(()) => Admission::Admitted(slot),
                Err(halt) => Admission::Refused(halt),
            }
        };

        // Closing the gateway ends every connection, so it cancels the response too.
        tokio::select! {
            biased;
            () = response_sender.cancellation() => Admission::Abandoned(held.elapsed()),
            admission = admission => admission,
        }
    }

    /// Checks that the budget allows `call`. A call that asks no model for a reply is always
    /// allowed.
    async fn check_budget(&self, call: &OpenCall) -> Result<(), Halt> {
        match call.completion() {
            Some(completion) => self.meter.admit_call(&completion.request.model).await,
            None => Ok(()),
        }
    }

    /// Sends the request to the provider, and relays the response to the harness.
    async fn forward(
        &self,
        endpoint: &ModelEndpoint,
        request: BufferedRequest,
        call: OpenCall,
        response_sender: oneshot::Sender<HttpResponse>,
    ) {
        let GatewayContext { tasks, options, .. } = &*self.context;
        let arrival = self.agent_time.elapsed();
        let mut silence = SilenceTimer::start(options.agent_timeout, tasks.clone());

        let sending = silence.wait_for(self.provider.forward(endpoint, request), || false);
        let sent = tasks.run_until_abandoned(Box::pin(sending)).await;
        let (upstream, secrets) = match sent.unwrap_or(Err(CallFault::Abandoned)) {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => {
                let (observed, response) = explain_send_error(&error);
                self.finish_call(call, arrival, observed);
                response_sender.send(response.into()).ok();
                return;
            }
            Err(fault) => {
                self.finish_call(call, arrival, ObservedResponse::missing(fault.clone()));
                if let CallFault::Provider(cause) = fault {
                    let response = LocalResponse::error(StatusCode::BAD_GATEWAY, &cause);
                    response_sender.send(response.into()).ok();
                }
                return;
            }
        };

        if !upstream.status().is_success() {
            self.honor_retry_after(upstream.headers());
        }

        let protocol = call.completion().map(|completion| completion.endpoint.protocol);
        let (mut relay, response) = ResponseRelay::start(upstream, &secrets, protocol, silence);
        response_sender.send(response).ok();
        let fault = match tasks.run_until_abandoned(relay.copy_body()).await {
            Some(result) => result.err(),
            None => Some(CallFault::Abandoned),
        };

        // The harness sees the body end only when `relay` is dropped or aborted. Recording before
        // that means that the harness's next request finds the log and the meter up to date.
        let has_fault = fault.is_some();
        self.finish_call(call, arrival, relay.observe_response(fault));
        if has_fault {
            tasks.run_until_abandoned(relay.abort()).await;
        }
    }

    /// Holds all calls for as long as a refusal asks. The agent's stopwatch is paused for that time
    /// too, because a harness may wait by itself instead of being held.
    fn honor_retry_after(&self, refusal_headers: &HeaderMap) {
        let now = self.context.options.clock.now();
        if let Some(wait) = self.provider.rate_limiter().honor_retry_after(refusal_headers, now) {
            let pause = self.agent_time.pause();
            self.context.tasks.spawn_until_closed(async move {
                tokio::time::sleep(wait).await;
                drop(pause);
            });
        }
    }

    /// Records and charges a call that arrived when the agent's stopwatch showed `arrival`.
    fn finish_call(&self, call: OpenCall, arrival: Duration, response: ObservedResponse) {
        let index = call.index();
        let completion = call.completion();
        let bill = call.finish_forwarded(response);

        let Some(completion) = completion else { return };
        if let Some(bill) = bill {
            self.meter.charge_bill(&completion.request.model, &bill);
        }
        self.react_to_ending(index, completion.lane, arrival);
    }

    /// Adjusts the agent's stopwatch after the call at `index`, and notes a refusal of the key.
    fn react_to_ending(&self, index: usize, lane: Lane, arrival: Duration) {
        let recorder = &self.context.recorder;
        let error = recorder.inspect_calls(|calls| CallError::find_in_call(calls.get(index)?));
        match error {
            Some(error) if error.cause != ErrorCause::Request => {
                self.agent_time.note_failure(lane, arrival);
            }
            _ => return self.agent_time.note_answer(lane, arrival),
        }

        // A key may be good for the main model and not for the smaller one that other lanes use.
        if lane == Lane::Main
            && let Some(error) = recorder.inspect_calls(CallError::find_at_end_of)
            && error.cause == ErrorCause::Key
        {
            self.context.key_refusal.set(error).ok();
        }
    }
}

/// Returns what the log shows, and what the harness is told, of a request that could not be sent.
fn explain_send_error(error: &SendError) -> (ObservedResponse, LocalResponse) {
    let status = match error {
        SendError::NotServed => StatusCode::NOT_FOUND,
        // No trial can work without credentials, just as with a wrong key.
        SendError::Credentials { .. } => StatusCode::UNAUTHORIZED,
        SendError::Renewal { .. } => StatusCode::SERVICE_UNAVAILABLE,
        SendError::Unreachable(_) => {
            let cause = format!("cannot reach the provider: {error}");
            let response = LocalResponse::error(StatusCode::BAD_GATEWAY, &cause);
            return (ObservedResponse::missing(CallFault::Provider(cause)), response);
        }
    };
    let response = LocalResponse::error(status, &error.to_string());
    (ObservedResponse { status: Some(status), body: response.body.clone(), fault: None }, response)
}
