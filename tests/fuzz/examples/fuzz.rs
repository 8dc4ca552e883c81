//! Feeds each parser, and what uses its result. FUZZ_TARGET names one.
#![no_main]

#[path = "../../../worker/guest/message.rs"]
#[expect(dead_code, reason = "only its codec is fuzzed")]
mod message;

use std::sync::LazyLock;

use canarygrid_analysis::{Fingerprint, Mask, Prices, extract, read_table, write_table};
use canarygrid_scenarios::{Tree, is_plain_relative};
use canarygrid_transcript::{Agent, ToolFamilies, from_wire, read_capture};
use canarygrid_wire::{Mode, Protocol, Usage, WireLog};

use self::message::Message;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("logs") => logs,
        Ok("replies") => replies,
        Ok("wire") => wire,
        Ok("archives") => archives,
        Ok("tables") => tables,
        other => panic!("FUZZ_TARGET is {other:?}; use scripts/fuzz"),
    });

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET(data));

fn logs(data: &[u8]) {
    let capture = read_capture(&String::from_utf8_lossy(data));
    for session in capture.map(|capture| capture.sessions).unwrap_or_default() {
        extract(&session.trajectory, &Prices::default());
    }
}

fn replies(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let body = serde_json::from_str(&text).unwrap_or_default();
    for protocol in Protocol::ALL {
        let (request, reply) = (protocol.read_request(&body), protocol.read_reply(&text));
        Usage::estimate(&request, &reply.parts);
        protocol.write_reply(&request, &reply, 0);
    }
}

fn wire(data: &[u8]) {
    let Ok(log) = WireLog::from_jsonl(&String::from_utf8_lossy(data)) else { return };
    let transcript = from_wire(&Agent::default(), "task", &log, &ToolFamilies::default());
    extract(&transcript, &Prices::default());
    Fingerprint::take(&log, "task", Mode::Scripted, &Mask::default());
}

/// What a worker uploads, and what a sandbox says to its worker.
fn archives(data: &[u8]) {
    if let Ok(tree) = Tree::unpack(data) {
        assert!(tree.below("").all(|(path, _)| is_plain_relative(path)));
    }
    if let Some(message) = Message::decode(data) {
        assert_eq!(Message::decode(&message.encode()[4..]), Some(message));
    }
}

fn tables(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    canarygrid_analysis::read_baseline(&text).ok();
    read_table(&text).map(|rows| write_table(&rows)).ok();
}
