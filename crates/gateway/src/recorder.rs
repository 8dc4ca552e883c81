//! Writes each call to the wire log, and meters it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use canarygrid_clock::Clock;
use canarygrid_wire::{Call, Fault, Lane, Request, Source, Spend, Usage, WireLog};
use hyper::http::request::Parts;
use jiff::Timestamp;
use serde_json::Value;

use crate::answer::Answer;
use crate::lanes::LaneSorter;

/// Headers that carry a credential. They are neither recorded nor forwarded.
pub(crate) const CREDENTIAL_HEADERS: [&str; 5] =
    ["authorization", "x-api-key", "api-key", "cookie", "proxy-authorization"];

pub(crate) struct Recorder(Mutex<State>, Clock);

struct State {
    log: WireLog,
    sorter: LaneSorter,
}

/// A call that has been logged and still needs its response.
pub(crate) struct OpenCall {
    pub(crate) index: usize,
    /// Present for a model call.
    pub(crate) turn: Option<(Lane, Request)>,
}

#[derive(Default)]
pub(crate) struct Ending {
    pub(crate) status: Option<u16>,
    pub(crate) response: String,
    pub(crate) fault: Option<Fault>,
    /// Whether we made the response, so that its usage is no provider's count of this request.
    pub(crate) estimated: bool,
}

impl Ending {
    pub(crate) fn of(answer: &Answer) -> Self {
        Self {
            status: Some(answer.status.as_u16()),
            response: answer.body.clone(),
            fault: None,
            estimated: true,
        }
    }
}

impl Recorder {
    pub(crate) fn new(sorter: LaneSorter, clock: Clock) -> Self {
        Self(Mutex::new(State { log: WireLog::default(), sorter }), clock)
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.1.now()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn begin(
        &self,
        head: &Parts,
        target: String,
        body: &Value,
        started_at: Timestamp,
    ) -> OpenCall {
        let headers =
            head.headers.iter().filter(|(name, _)| !CREDENTIAL_HEADERS.contains(&name.as_str()));
        let mut call = Call {
            method: head.method.to_string(),
            target,
            headers: headers
                .map(|(name, value)| {
                    (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
                })
                .collect(),
            lane: None,
            started_at,
            ended_at: started_at,
            status: None,
            response: String::new(),
            fault: Some(Fault::Abandoned),
            spend: None,
        };
        let request = call
            .protocol()
            .filter(|_| body.is_object())
            .map(|protocol| protocol.read_request(body));
        let mut state = self.state();
        let turn = request.map(|request| (state.sorter.sort(&request), request));
        call.lane = turn.as_ref().map(|(lane, _)| *lane);
        OpenCall { index: state.log.push(call, body), turn }
    }

    /// Gives what to charge for the call, which is an estimate if nothing better is known.
    pub(crate) fn finish(&self, open: &OpenCall, ending: Ending) -> Option<Usage> {
        let mut state = self.state();
        let State { log, sorter } = &mut *state;
        let call = log.call_mut(open.index)?;
        call.ended_at = self.now();
        (call.status, call.response, call.fault) = (ending.status, ending.response, ending.fault);

        let (protocol, (_, request)) = (call.protocol()?, open.turn.as_ref()?);
        let billed = match call.status {
            Some(status) => (200..300).contains(&status),
            None => call.fault == Some(Fault::Abandoned),
        };
        if !billed {
            return None;
        }
        let reply = protocol.read_reply(&call.response);
        sorter.note(&reply);
        if reply.complete {
            // A client may hang up the moment it has the last event.
            call.fault = None;
        } else {
            call.fault.get_or_insert_with(|| {
                Fault::Provider("the reply ended before it was complete".to_owned())
            });
        }
        call.spend = Some(match reply.usage {
            _ if ending.estimated => {
                Spend { usage: Usage::estimate(request, &reply.parts), source: Source::Estimated }
            }
            Some(usage) if reply.complete => Spend { usage, source: Source::Wire },
            None if reply.complete => Spend::UNKNOWN,
            // A call that was cut short still cost money, so count what is known of it.
            counted => {
                let estimate = Usage::estimate(request, &reply.parts);
                let usage = counted.map_or(estimate, |usage| Usage {
                    output: usage.output.max(estimate.output),
                    ..usage
                });
                Spend { usage, source: Source::Estimated }
            }
        });
        call.spend?.known().or_else(|| Some(Usage::estimate(request, &reply.parts)))
    }

    pub(crate) fn call_count(&self) -> usize {
        self.state().log.calls().len()
    }

    pub(crate) fn take_log(&self) -> WireLog {
        std::mem::take(&mut self.state().log)
    }
}
