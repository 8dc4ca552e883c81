//! This program feeds random input to one of the parsers, and to the code that uses its result.
//!
//! A target fails if it panics. `scripts/fuzz` runs each in turn, and names it in `FUZZ_TARGET`.
#![no_main]

#[path = "../../../worker/guest/message.rs"]
#[expect(dead_code, reason = "only its codec is fuzzed")]
mod message;

use std::sync::LazyLock;

use canarygrid_analysis::{Fingerprint, Mask, Prices, extract, read_table, write_table};
use canarygrid_scenarios::{Tree, is_plain_relative};
use canarygrid_transcript::{Agent, ToolFamilies, from_wire, read_capture};
use canarygrid_wire::{Mode, ModelProtocol, Usage, WireLog};

use self::message::GuestMessage;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("logs") => fuzz_logs,
        Ok("replies") => fuzz_replies,
        Ok("wire") => fuzz_wire,
        Ok("archives") => fuzz_archives,
        Ok("tables") => fuzz_tables,
        other => panic!("FUZZ_TARGET is {other:?}; use scripts/fuzz"),
    });

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET(data));

fn fuzz_logs(data: &[u8]) {
    let Ok(capture) = read_capture(&String::from_utf8_lossy(data)) else { return };
    for session in capture.sessions {
        extract(&session.trajectory, &Prices::default());
    }
}

fn fuzz_replies(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let body = serde_json::from_str(&text).unwrap_or_default();
    for &protocol in ModelProtocol::ALL {
        let request = protocol.read_request(&body);
        let reply = protocol.read_reply(&text);
        Usage::estimate(&request, &reply.parts);
        protocol.write_reply(&request, &reply, 0);
    }
}

fn fuzz_wire(data: &[u8]) {
    let Ok(log) = WireLog::from_jsonl(&String::from_utf8_lossy(data)) else { return };
    let transcript = from_wire(&Agent::default(), "task", &log, &ToolFamilies::default());
    extract(&transcript, &Prices::default());
    Fingerprint::take(&log, "task", Mode::Scripted, &Mask::default());
}

/// Covers the archives that a worker uploads, and the messages that a sandbox sends to its worker.
fn fuzz_archives(data: &[u8]) {
    if let Ok(tree) = Tree::unpack(data) {
        assert!(tree.below("").all(|(path, _)| is_plain_relative(path)));
    }
    if let Some(message) = GuestMessage::decode(data) {
        // The first four bytes hold the message's length, which `decode` does not take.
        assert_eq!(GuestMessage::decode(&message.encode()[4..]), Some(message));
    }
}

fn fuzz_tables(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    canarygrid_analysis::read_baseline(&text).ok();
    if let Ok(rows) = read_table(&text) {
        write_table(&rows).expect("a table that was read can be written");
    }
}
