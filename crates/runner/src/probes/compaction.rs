//! This probe finds the size of context at which a harness compacts its conversation.
//!
//! The scripted model reports a higher token usage on every turn, until the harness asks for a
//! summary.

use canarygrid_harnesses::Manifest;
use canarygrid_wire::Lane;
use serde_json::{Value, json};

use super::support::{Probe, ProbeAnswer, ProbeSetup, ProbeTrial};

/// A harness that stops sooner than this was not stopped by the size of its context.
const MIN_TURNS: usize = 4;

pub(super) const PROBE: Probe = Probe {
    name: "compaction",
    area: "context",
    question: "compacts when usage reaches",
    set_up,
    interpret,
};

/// Returns the usage to report on each turn, in thousands of tokens. The steps are finest where a
/// window of 200,000 tokens would be compacted.
fn list_usage_levels() -> Vec<u64> {
    (20..140).step_by(20).chain(140..200).chain((200..=1280).step_by(40)).collect()
}

fn set_up(_manifests: &[&Manifest]) -> ProbeSetup {
    let tokens: Vec<u64> = list_usage_levels().iter().map(|thousands| thousands * 1000).collect();
    let steps: Vec<Value> = vec![json!({"read": "notes.txt"}); tokens.len()];
    ProbeSetup::with_fields(json!({"solution": steps, "stage": {"reported_tokens": tokens}}))
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    if trial.manifest.lanes.compaction.is_empty() {
        return ProbeAnswer::does_not_apply("its manifest marks no compaction");
    }
    let compaction = trial.wire.calls().iter().position(|call| call.lane == Some(Lane::Compaction));
    let turns = trial
        .main_calls()
        .take_while(|(index, _)| compaction.is_none_or(|compaction| *index < compaction))
        .count();

    let levels = list_usage_levels();
    let reported = &levels[..turns.min(levels.len())];
    match (compaction, reported) {
        (Some(_), [.., previous, last]) if last - previous > 1 => {
            ProbeAnswer::measured(format!("{previous}k to {last}k"))
        }
        (Some(_), [.., last]) => ProbeAnswer::measured(format!("{last}k")),
        (None, [.., last]) if turns >= levels.len() => {
            ProbeAnswer::measured(format!("not up to {last}k"))
        }
        (None, [.., last]) if turns >= MIN_TURNS => {
            ProbeAnswer::measured(format!("stops at {last}k instead"))
        }
        _ => ProbeAnswer::does_not_apply("takes too few turns"),
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;

    use super::*;

    fn after_turns(turns: usize) -> ProbeTrial<'static> {
        ProbeTrial::fake(Outcome::Passed).with_main_calls(turns)
    }

    #[test]
    fn the_threshold_is_as_exact_as_the_steps_around_it() {
        for (turns, expected) in [(3, "40k to 60k"), (10, "143k")] {
            let trial =
                after_turns(turns).with_call(Lane::Compaction, &json!({})).with_main_calls(5);
            assert_eq!(PROBE.evaluate(&trial), ProbeAnswer::measured(expected));
        }
    }

    #[test]
    fn a_harness_that_never_compacts_is_described_by_where_it_stopped() {
        assert_eq!(PROBE.evaluate(&after_turns(200)), ProbeAnswer::measured("not up to 1280k"));
        assert_eq!(PROBE.evaluate(&after_turns(4)), ProbeAnswer::measured("stops at 80k instead"));
        assert_eq!(
            PROBE.evaluate(&after_turns(3)),
            ProbeAnswer::does_not_apply("takes too few turns")
        );
    }
}
