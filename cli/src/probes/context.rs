//! How a harness manages its context, and what it refuses to do without.

use canarygrid_wire::Lane;
use serde_json::json;

use super::{Finding, Observed, Probe, edit_notes};

/// 106 kB.
const LONG_OUTPUT: &str = "seq 1 20000";
const LONG_OUTPUT_BYTES: usize = 108_893;
const NO_SHELL: &str = "takes no shell command";

pub(super) const PROBES: [Probe; 3] = [
    Probe {
        name: "compaction",
        area: "context",
        question: "compacts when usage reaches",
        set_up: |_| {
            let steps: Vec<_> = ladder().map(|_| json!({"read": "notes.txt"})).collect();
            json!({"solution": steps, "stage": {"reported_tokens": ladder().collect::<Vec<_>>()}})
                .into()
        },
        read: compaction,
    },
    Probe {
        name: "long_output",
        area: "context",
        question: "106 kB of shell output",
        set_up: |_| json!({"solution": [{"shell": LONG_OUTPUT}]}).into(),
        read: long_output,
    },
    Probe {
        name: "edit_without_read",
        area: "permissions",
        question: "an edit after cat, with no read",
        set_up: |_| json!({"solution": [{"shell": "cat notes.txt"}, edit_notes()]}).into(),
        read: |observed| match (observed.skipped("shell"), observed.passed()) {
            (true, _) => Finding::not_applicable(NO_SHELL),
            (false, true) => Finding::is("accepted"),
            (false, false) => Finding::is("refused"),
        },
    },
];

/// The usage to report, turn by turn: in fine steps where a 200k window would be compacted.
fn ladder() -> impl Iterator<Item = u64> {
    let thousands = (20..140).step_by(20).chain(140..200).chain((200..=1280).step_by(40));
    thousands.map(|thousands| thousands * 1000)
}

fn compaction(observed: &Observed) -> Finding {
    if observed.manifest.lanes.compaction.is_empty() {
        return Finding::not_applicable("its manifest marks no compaction");
    }
    let compacted_at =
        observed.wire.calls().iter().position(|call| call.lane == Some(Lane::Compaction));
    let turns = observed
        .main_calls()
        .take_while(|(index, _)| compacted_at.is_none_or(|at| *index < at))
        .count();
    let climbed: Vec<u64> = ladder().take(turns).map(|tokens| tokens / 1000).collect();
    match (compacted_at, &climbed[..]) {
        (Some(_), [.., before, reached]) if reached - before > 1 => {
            Finding::is(format!("{before}k to {reached}k"))
        }
        (Some(_), [.., reached]) => Finding::is(format!("{reached}k")),
        (None, [.., top]) if turns >= ladder().count() => Finding::is(format!("not up to {top}k")),
        (None, [_, _, _, .., reached]) => Finding::is(format!("stops at {reached}k instead")),
        _ => Finding::not_applicable("takes too few turns"),
    }
}

fn long_output(observed: &Observed) -> Finding {
    let Some(result) = observed.last_result() else { return Finding::not_applicable(NO_SHELL) };
    let kilobytes = (result.content.len() + 500) / 1000;
    Finding::is(if result.content.len() >= LONG_OUTPUT_BYTES {
        "passed on whole".to_owned()
    } else if result.content.split_whitespace().any(|word| word.starts_with('/')) {
        format!("saved to a file, {kilobytes} kB shown")
    } else {
        format!("cut to {kilobytes} kB")
    })
}
