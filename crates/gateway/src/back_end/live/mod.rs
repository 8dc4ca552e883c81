//! The live back end forwards each call to a provider, within the rate limit and the budget.
//!
//! Each call runs in a task of its own, so that it is metered even if the harness disconnects.

mod relay;

use std::sync::Arc;

use canarygrid_clock::Clock;
use canarygrid_wire::CallFault;
use futures::channel::oneshot;
use futures::future::BoxFuture;
use hyper::StatusCode;
use tokio::sync::SetOnce;

use self::relay::ResponseRelay;
use super::responder::Responder;
use crate::budget::{Halt, Meter};
use crate::http::{BufferedRequest, HttpResponse, LocalResponse};
use crate::provider::{Provider, describe_root_cause};
use crate::record::{Completion, ObservedResponse, OpenCall};
use crate::route::ProviderQuery;
use crate::tasks::TaskGroup;

/// This back end forwards the calls of one trial to a provider.
#[derive(Clone)]
pub(super) struct LiveBackEnd {
    pub(super) provider: Provider,
    pub(super) meter: Arc<Meter>,
    pub(super) tasks: TaskGroup,
    /// This is set when the budget first refuses a call, which tells the worker to stop the agent.
    pub(super) halt: Arc<SetOnce<Halt>>,
    pub(super) clock: Clock,
}

impl Responder for LiveBackEnd {
    fn answer_completion(
        &self,
        completion: Arc<Completion>,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        Box::pin(async move {
            let harness_protocol = completion.api.protocol();
            let provider_protocol = self.provider.protocol();
            if harness_protocol.vendor() != provider_protocol.vendor() {
                let reason = format!(
                    "the harness speaks {harness_protocol} and its provider {provider_protocol}"
                );
                return call.refuse(StatusCode::NOT_FOUND, &reason);
            }
            self.forward_in_background(request, call).await
        })
    }

    fn answer_query(
        &self,
        _query: ProviderQuery,
        request: BufferedRequest,
        call: OpenCall,
    ) -> BoxFuture<'_, HttpResponse> {
        Box::pin(self.forward_in_background(request, call))
    }
}

impl LiveBackEnd {
    /// Starts a task that forwards the call, and returns the response as soon as it has begun.
    async fn forward_in_background(
        &self,
        request: BufferedRequest,
        call: OpenCall,
    ) -> HttpResponse {
        let (response_sender, response) = oneshot::channel();
        self.tasks.spawn(self.clone().admit_and_forward(request, call, response_sender));

        match response.await {
            Ok(response) => response,
            Err(oneshot::Canceled) => {
                LocalResponse::error(StatusCode::GONE, "the trial is over").into()
            }
        }
    }

    /// Waits for the rate limiter, and then forwards the call if the budget allows it.
    async fn admit_and_forward(
        self,
        request: BufferedRequest,
        call: OpenCall,
        response_sender: oneshot::Sender<HttpResponse>,
    ) {
        let waiting_for_slot = self.provider.rate_limiter().acquire_slot();
        let Some(_slot) = self.tasks.run_until_closed(waiting_for_slot).await else { return };
        let Some(admission) = self.tasks.run_until_closed(self.check_budget(&call)).await else {
            return;
        };

        match admission {
            Ok(()) => self.forward(request, call, response_sender).await,
            Err(halt) => {
                let refusal = call.refuse(StatusCode::PAYMENT_REQUIRED, &halt.to_string());
                self.halt.set(halt).ok();
                response_sender.send(refusal).ok();
            }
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
        request: BufferedRequest,
        call: OpenCall,
        response_sender: oneshot::Sender<HttpResponse>,
    ) {
        let upstream = match self.tasks.run_until_abandoned(self.provider.forward(request)).await {
            Some(Ok(upstream)) => upstream,
            Some(Err(error)) => {
                let cause = format!("cannot reach the provider: {}", describe_root_cause(&error));
                let response = LocalResponse::error(StatusCode::BAD_GATEWAY, &cause);
                self.record_and_charge(call, ObservedResponse::missing(CallFault::Provider(cause)));
                response_sender.send(response.into()).ok();
                return;
            }
            None => {
                self.record_and_charge(call, ObservedResponse::missing(CallFault::Abandoned));
                return;
            }
        };
        if !upstream.status().is_success() {
            self.provider.rate_limiter().honor_retry_after(upstream.headers(), self.clock.now());
        }

        let (mut relay, response) = ResponseRelay::start(&self.provider, upstream);
        response_sender.send(response).ok();
        let fault = match self.tasks.run_until_abandoned(relay.copy_body()).await {
            Some(result) => result.err(),
            None => Some(CallFault::Abandoned),
        };

        // The harness sees the body end only when `relay` is dropped or aborted. Recording before
        // that means that the harness's next request finds the log and the meter up to date.
        let has_fault = fault.is_some();
        self.record_and_charge(call, relay.take_observed_response(fault));
        if has_fault {
            self.tasks.run_until_abandoned(relay.abort()).await;
        }
    }

    fn record_and_charge(&self, call: OpenCall, response: ObservedResponse) {
        let completion = call.completion();
        let bill = call.finish_forwarded(response);
        if let (Some(completion), Some(bill)) = (completion, bill) {
            self.meter.charge_bill(&completion.request.model, &bill);
        }
    }
}
