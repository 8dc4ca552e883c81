//! Recording is the second stage. It writes each call to the wire log, with its lane and its spend.
//!
//! A call is logged as soon as its request has been read, and the result is an [`OpenCall`].
//! Whoever answers the request uses that to add the response to the log.

mod lanes;
mod metering;
mod prompt;
mod subagent_tools;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use canarygrid_clock::Clock;
use canarygrid_harnesses::Manifest;
use canarygrid_wire::{
    Bill, Call, CallError, CallFault, Lane, ModelAction, ModelEndpoint, Request, WireLog,
};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, StatusCode};
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::watch;

use self::lanes::LaneSorter;
use self::metering::{ResponseOrigin, is_billed, measure_call};
pub(crate) use self::prompt::Prompt;
pub(crate) use self::subagent_tools::SubagentTools;
use crate::http::{
    BufferedRequest, CREDENTIAL_HEADERS, HttpResponse, LocalResponse, path_and_query,
};
use crate::route::ProxyDestination;

/// A trial may make this many calls, so that a harness in a loop cannot fill the worker's memory.
const MAX_CALLS: usize = 20_000;
/// The requests in a log may take this much disk. What one repeats of earlier ones does not count.
const MAX_REQUESTS_MIB: usize = 512;
/// The responses in a log may take this much memory.
const MAX_RESPONSES_MIB: usize = 256;

/// A recorder writes the wire log of one trial. Clones write to the same log.
#[derive(Clone)]
pub(crate) struct Recorder {
    state: Arc<Mutex<RecorderState>>,
    /// These are the positions in the log of the calls that have an [`OpenCall`].
    open_calls: watch::Sender<BTreeSet<usize>>,
    clock: Clock,
}

/// One lock guards all the fields, so that calls are sorted into lanes in the order of the log.
struct RecorderState {
    log: WireLog,
    lanes: LaneSorter,
    response_bytes: usize,
    has_refused: bool,
}

impl RecorderState {
    /// Names the limit that the log has reached, if any.
    fn find_reached_limit(&self) -> Option<String> {
        if self.log.calls().len() >= MAX_CALLS {
            Some(format!("a trial may make {MAX_CALLS} calls"))
        } else if self.log.request_bytes() >= MAX_REQUESTS_MIB << 20 {
            Some(format!("a trial's wire log may hold {MAX_REQUESTS_MIB} MiB of requests"))
        } else if self.response_bytes >= MAX_RESPONSES_MIB << 20 {
            Some(format!("a trial's wire log may hold {MAX_RESPONSES_MIB} MiB of responses"))
        } else {
            None
        }
    }
}

impl Recorder {
    /// Creates a recorder with an empty log, for a harness that has been given `prompt`.
    pub(crate) fn new(manifest: &Manifest, prompt: &str, clock: Clock) -> Self {
        let lanes = LaneSorter::new(manifest, prompt);
        let state =
            RecorderState { log: WireLog::default(), lanes, response_bytes: 0, has_refused: false };
        Self { state: Arc::new(Mutex::new(state)), open_calls: watch::Sender::default(), clock }
    }

    /// Tells the recorder which prompts the harness is given after its first.
    pub(crate) fn with_later_prompts(self, prompts: &[String]) -> Self {
        self.lock().lanes.add_later_prompts(prompts);
        self
    }

    /// Notes the time at which a request arrives, or returns a refusal if the log is full.
    pub(crate) fn admit_request(&self, head: &Parts) -> Result<Arrival<'_>, Box<HttpResponse>> {
        let arrival = Arrival { recorder: self, time: self.clock.now() };
        let Some(reason) = self.lock().find_reached_limit() else { return Ok(arrival) };

        let refusal = LocalResponse::error(StatusCode::BAD_REQUEST, &reason);
        // Only the first refusal is logged, because the limit is there to keep the log small.
        let has_refused = std::mem::replace(&mut self.lock().has_refused, true);
        if !has_refused {
            return Err(Box::new(arrival.record_refusal(head, refusal)));
        }
        Err(Box::new(refusal.into()))
    }

    /// Returns what `inspect` finds in the calls so far.
    pub(crate) fn inspect_calls<T>(&self, inspect: impl FnOnce(&[Call]) -> T) -> T {
        inspect(self.lock().log.calls())
    }

    /// Returns the positions in the log of the calls that are still waiting for their response.
    pub(crate) fn list_open_calls(&self) -> Vec<usize> {
        self.open_calls.borrow().iter().copied().collect()
    }

    /// Waits until none of the calls at these positions in the log is open.
    pub(crate) async fn wait_until_finished(&self, calls: &[usize]) {
        let mut changes = self.open_calls.subscribe();
        changes.wait_for(|open| !calls.iter().any(|index| open.contains(index))).await.ok();
    }

    /// Returns the log, and leaves an empty one in its place.
    pub(crate) fn take_log(&self) -> WireLog {
        std::mem::take(&mut self.lock().log)
    }

    fn lock(&self) -> MutexGuard<'_, RecorderState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An arrival is a request that has reached the gateway and is not in the log yet.
pub(crate) struct Arrival<'a> {
    recorder: &'a Recorder,
    time: Timestamp,
}

impl Arrival<'_> {
    /// Logs a request to the gateway. `endpoint` is present if the request is for a provider.
    pub(crate) fn record(
        self,
        request: &BufferedRequest,
        endpoint: Option<&ModelEndpoint>,
    ) -> OpenCall {
        let mut call = self.build_call(&request.head.method, request.target().to_owned());
        call.headers = copy_headers_without_credentials(&request.head.headers);

        // Reading a long conversation takes time, so it is done before the lock is taken.
        let endpoint = endpoint
            .filter(|endpoint| endpoint.action == ModelAction::Reply && request.json.is_object());
        let model_request = endpoint.map(|endpoint| endpoint.protocol.read_request(&request.json));

        let mut state = self.recorder.lock();
        let mut completion = None;
        if let (Some(endpoint), Some(model_request)) = (endpoint.cloned(), model_request) {
            let continued_id = endpoint.protocol.find_continued_id(&request.json);
            let provider_compacts = model_request.asks_provider_to_compact(&endpoint);
            let lane = if provider_compacts {
                state.lanes.begin_compaction()
            } else {
                state.lanes.choose_lane(&model_request, continued_id)
            };
            call.lane = Some(lane);
            completion = Some(Arc::new(Completion {
                endpoint,
                lane,
                request: model_request,
                provider_compacts,
            }));
        }
        let index = state.log.push(call, &request.json);
        OpenCall::new(self.recorder, index, completion)
    }

    /// Logs where the harness asked the proxy to connect, and nothing of what it sends there.
    pub(crate) fn record_proxy_request(
        self,
        method: &Method,
        destination: &ProxyDestination,
    ) -> OpenCall {
        let call = self.build_call(method, destination.to_string());
        let index = self.recorder.lock().log.push(call, &Value::Null);
        OpenCall::new(self.recorder, index, None)
    }

    /// Logs a request whose body was not read, with its refusal, and returns that for sending.
    pub(crate) fn record_refusal(self, head: &Parts, refusal: LocalResponse) -> HttpResponse {
        let mut call = self.build_call(&head.method, path_and_query(&head.uri).to_owned());
        call.headers = copy_headers_without_credentials(&head.headers);
        let index = self.recorder.lock().log.push(call, &Value::Null);
        OpenCall::new(self.recorder, index, None).answer(refusal)
    }

    /// Builds the record of a call with no response. It stays abandoned unless it is finished.
    fn build_call(&self, method: &Method, target: String) -> Call {
        Call {
            method: method.to_string(),
            target,
            headers: BTreeMap::new(),
            lane: None,
            started_at: self.time,
            ended_at: self.time,
            status: None,
            response: String::new(),
            fault: Some(CallFault::Abandoned),
            spend: None,
        }
    }
}

fn copy_headers_without_credentials(headers: &HeaderMap) -> BTreeMap<String, String> {
    let mut copy = BTreeMap::new();
    for (name, value) in headers {
        if !CREDENTIAL_HEADERS.contains(&name.as_str()) {
            copy.insert(name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned());
        }
    }
    copy
}

/// A completion is a request for a model's reply that has been read and sorted into its lane.
pub(crate) struct Completion {
    pub(crate) endpoint: ModelEndpoint,
    pub(crate) lane: Lane,
    pub(crate) request: Request,
    /// This is true if the request asks the provider for a compaction in its own format.
    pub(crate) provider_compacts: bool,
}

/// This is as much of a response as the gateway saw.
pub(crate) struct ObservedResponse {
    pub(crate) status: Option<StatusCode>,
    pub(crate) body: String,
    pub(crate) fault: Option<CallFault>,
}

impl ObservedResponse {
    /// Describes a response of which nothing arrived, because of `fault`.
    pub(crate) fn missing(fault: CallFault) -> Self {
        Self { status: None, body: String::new(), fault: Some(fault) }
    }
}

/// An open call is in the log and still needs its response. If it is dropped, it stays abandoned.
pub(crate) struct OpenCall {
    recorder: Recorder,
    index: usize,
    completion: Option<Arc<Completion>>,
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        self.recorder.open_calls.send_if_modified(|open_calls| open_calls.remove(&self.index));
    }
}

impl OpenCall {
    fn new(recorder: &Recorder, index: usize, completion: Option<Arc<Completion>>) -> Self {
        recorder.open_calls.send_if_modified(|open_calls| open_calls.insert(index));
        Self { recorder: recorder.clone(), index, completion }
    }

    /// Returns the call's position in the log, which no other call of the trial has.
    pub(crate) fn index(&self) -> usize {
        self.index
    }

    /// Returns what the call asks of a model, unless it asks for no reply or could not be read.
    pub(crate) fn completion(&self) -> Option<Arc<Completion>> {
        self.completion.clone()
    }

    /// Notes that the response starts a subagent with `prompt`, in a way that its tool calls may not
    /// show.
    pub(crate) fn remember_subagent(&self, prompt: &str) {
        self.recorder.lock().lanes.remember_subagent(prompt);
    }

    /// Finishes the call with a response of the gateway's own, and returns that response for
    /// sending.
    pub(crate) fn answer(self, response: LocalResponse) -> HttpResponse {
        let observed = ObservedResponse {
            status: Some(response.status),
            body: response.body.clone(),
            fault: None,
        };
        self.finish(observed, ResponseOrigin::Gateway);
        response.into()
    }

    /// Finishes the call with an error of the gateway's own, and returns that error for sending.
    pub(crate) fn refuse(self, status: StatusCode, reason: &str) -> HttpResponse {
        self.answer(LocalResponse::error(status, reason))
    }

    /// Finishes the call with what a provider sent.
    ///
    /// Returns the bill to charge to the budget, which is an estimate if nothing better is known.
    /// Returns `None` if the provider does not bill for the call.
    pub(crate) fn finish_forwarded(self, response: ObservedResponse) -> Option<Bill> {
        self.finish(response, ResponseOrigin::Provider)
    }

    fn finish(self, response: ObservedResponse, origin: ResponseOrigin) -> Option<Bill> {
        let mut state = self.recorder.lock();
        let RecorderState { log, lanes, response_bytes, .. } = &mut *state;
        *response_bytes += response.body.len();

        let call = log.call_mut(self.index)?;
        call.ended_at = self.recorder.clock.now();
        call.status = response.status.map(|status| status.as_u16());
        call.response = response.body;
        call.fault = response.fault;

        let completion = self.completion.as_ref()?;
        if !is_billed(response.status, call.fault.as_ref()) {
            return None;
        }

        let reply = completion.endpoint.protocol.read_reply(&call.response);
        let summary = completion.endpoint.protocol.read_summary(&call.response);
        lanes.remember_subagents(&reply);
        let reported_error =
            call.status.and_then(|status| CallError::find_in_response(status, &call.response));
        if let Some(error) = reported_error {
            call.fault = Some(CallFault::Provider(error.to_string()));
            // The same error with a status would not be billed either.
            if summary.bill.is_none() && reply.parts.is_empty() {
                return None;
            }
        } else if reply.complete {
            // A client may disconnect as soon as it has the last event, and that is no fault.
            call.fault = None;
        } else if call.fault.is_none() {
            let cause = "the provider's reply ended before it was complete".to_owned();
            call.fault = Some(CallFault::Provider(cause));
        }

        if let Some(id) = summary.id {
            lanes.remember_id(id, completion.lane);
        }
        let measured = measure_call(&completion.request, &reply, summary.bill, origin);
        call.spend = Some(measured.spend);
        Some(measured.bill)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_call_over_the_limit_is_logged() {
        let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
        let recorder = Recorder::new(&manifest, "", Clock::system());
        let (head, ()) = hyper::Request::new(()).into_parts();

        for _ in 0..MAX_CALLS + 2 {
            if let Ok(arrival) = recorder.admit_request(&head) {
                arrival.record_refusal(&head, LocalResponse::empty());
            }
        }

        let log = recorder.take_log();
        assert_eq!(log.calls().len(), MAX_CALLS + 1);
        assert!(log.calls()[MAX_CALLS].response.contains("a trial may make 20000 calls"));
    }

    #[test]
    fn a_log_of_few_calls_is_full_once_it_is_too_large() {
        let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
        let recorder = Recorder::new(&manifest, "", Clock::system());
        let (head, ()) = hyper::Request::new(()).into_parts();

        while let Ok(arrival) = recorder.admit_request(&head) {
            let mut large = LocalResponse::empty();
            large.body = " ".repeat(32 << 20);
            arrival.record_refusal(&head, large);
        }

        let log = recorder.take_log();
        assert_eq!(log.calls().len(), MAX_RESPONSES_MIB / 32 + 1);
        assert!(log.calls().last().unwrap().response.contains("may hold 256 MiB"));
    }
}
