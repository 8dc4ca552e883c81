#![cfg(test)]

use canarygrid_transcript::Family::{Edit, Other, Read, Search, Shell};
use canarygrid_transcript::*;
use canarygrid_wire::Source;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const STREAM: &str = include_str!("logs/claude-stream.jsonl");
const SESSION: &str = include_str!("logs/claude-session.jsonl");
const SUBAGENT: &str = include_str!("logs/claude-subagent.jsonl");
const CURSOR: &str = include_str!("logs/cursor.jsonl");
const EXEC: &str = include_str!("logs/codex-exec.jsonl");
const ROLLOUT: &str = include_str!("logs/codex-rollout.jsonl");
const AIDER: &str = include_str!("logs/aider.md");
const ATIF: &str = include_str!("logs/atif.json");
const JSON_LINES: [&str; 5] = [STREAM, SESSION, CURSOR, EXEC, ROLLOUT];
const ALL: [&str; 7] = [STREAM, SESSION, CURSOR, EXEC, ROLLOUT, AIDER, ATIF];

fn first(log: &str) -> Session {
    read_capture(log).unwrap().sessions.remove(0)
}

fn families(transcript: &Trajectory) -> Vec<Family> {
    transcript.all_tool_calls().map(|call| call.extra.family).collect()
}

fn tokens(transcript: &Trajectory) -> Option<(u64, u64)> {
    transcript.spend().known().map(|usage| (usage.input(), usage.output))
}

#[test]
fn each_format_gives_its_calls_and_tokens() {
    for (log, format, calls, used) in [
        (STREAM, CaptureFormat::ClaudeCode, &[Read, Other, Shell][..], (4500, 65)),
        (SESSION, CaptureFormat::ClaudeCode, &[Read, Other], (3330, 55)),
        (CURSOR, CaptureFormat::Cursor, &[Shell, Read], (1000, 40)),
        (EXEC, CaptureFormat::CodexExec, &[Search, Edit], (600, 60)),
        (ROLLOUT, CaptureFormat::CodexRollout, &[Search, Edit], (600, 60)),
        (AIDER, CaptureFormat::AiderHistory, &[Read, Edit], (12_000, 340)),
        (ATIF, CaptureFormat::Atif, &[Read, Edit], (300, 30)),
    ] {
        let capture = read_capture(log).unwrap();
        let transcript = &capture.sessions[0].trajectory;
        assert_eq!((capture.format, &capture.warnings[..]), (format, &[][..]));
        assert_eq!((&families(transcript)[..], tokens(transcript)), (calls, Some(used)));
    }
}

#[test]
fn a_call_has_the_duration_and_outcome_that_its_log_shows() {
    for (log, expected) in [
        (SESSION, [(Some(250), Some(false)), (Some(4000), Some(false))]),
        (CURSOR, [(Some(900), Some(true)), (Some(20), Some(false))]),
        (EXEC, [(None, Some(true)), (None, Some(false))]),
        (ROLLOUT, [(Some(500), Some(true)), (Some(100), Some(false))]),
        (ATIF, [(None, None), (None, None)]),
    ] {
        let transcript = first(log).trajectory;
        let calls = transcript.all_tool_calls().map(|it| (it.extra.duration_ms, it.extra.failed));
        assert_eq!(calls.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_stream_with_no_result_has_no_output_count() {
    let capture = read_capture(&STREAM[..STREAM.len() - 20]).unwrap();
    let transcript = &capture.sessions[0].trajectory;
    assert_eq!((transcript.input_tokens(), tokens(transcript)), (Some(4440), None));
    assert_eq!(capture.warnings.iter().map(|it| it.line).collect::<Vec<_>>(), [10]);
}

#[test]
fn a_log_with_no_usage_is_unknown_rather_than_zero() {
    let transcript = first(&CURSOR.replace("\"usage\"", "\"other\"")).trajectory;
    assert_eq!((transcript.spend().source, transcript.input_tokens()), (Source::Unknown, None));
}

#[test]
fn an_aider_history_holds_a_session_for_each_start_that_got_a_reply() {
    let sessions = read_capture(AIDER).unwrap().sessions;
    let spent: Vec<_> = sessions.iter().map(|session| session.trajectory.spend()).collect();
    let seen = spent.iter().map(|it| (it.usage.input(), it.usage.cache_read, it.source));
    let expected = [(12_000, 1500, Source::Estimated), (2300, 0, Source::Estimated)];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert_eq!(sessions[1].trajectory.final_message().unwrap(), "It is 1.");
}

#[test]
fn copies_share_an_identity_and_a_sequel_does_not() {
    assert_eq!(first(STREAM).identity, first(SESSION).identity);
    assert_eq!(first(EXEC).identity, first(ROLLOUT).identity);
    assert_ne!(first(STREAM).identity, first(&STREAM.replace("Looking", "Resuming")).identity);
    assert_ne!(first(ATIF).identity, first(&ATIF.replace("200", "201")).identity);
}

#[test]
fn a_subagent_joins_its_session_once() {
    let subagent = first(SUBAGENT);
    for log in [SESSION, STREAM] {
        let mut parent = first(log).trajectory;
        assert_eq!(subagent.parent, parent.session_id);
        parent.embed(subagent.trajectory.clone());
        assert_eq!(families(&parent), [Read, Other, Shell]);
    }
}

#[test]
fn a_codex_subagent_leaves_out_the_history_that_it_inherited() {
    let mut lines: Vec<Value> = ROLLOUT.lines().map(|it| it.parse().unwrap()).collect();
    (0..).zip(&mut lines).for_each(|(ordinal, line)| line["ordinal"] = json!(ordinal));
    lines[0]["payload"]["subagent_history_start_ordinal"] = json!(8);
    lines[0]["payload"]["source"] =
        json!({"subagent": {"thread_spawn": {"parent_thread_id": "p"}}});
    let Session { trajectory, parent, .. } = first(&json!(lines).to_string());
    assert_eq!((parent.as_deref(), tokens(&trajectory)), (Some("p"), Some((500, 50))));
}

#[test]
fn atif_totals_stand_in_for_steps_that_have_none() {
    let mut file: Value = ATIF.replace("\"metrics\"", "\"extra\"").parse().unwrap();
    assert_eq!(tokens(&first(&file.to_string()).trajectory), None);
    file["final_metrics"] = json!({"total_prompt_tokens": 7, "total_completion_tokens": 2});
    assert_eq!(tokens(&first(&file.to_string()).trajectory), Some((7, 2)));
}

#[test]
fn what_is_written_as_atif_reads_back() {
    for log in ALL {
        let transcript = first(log).trajectory;
        assert_eq!(first(&format!("{:#}", json!(transcript))).trajectory, transcript);
    }
}

#[test]
fn the_way_that_a_log_was_saved_changes_nothing() {
    for log in JSON_LINES {
        let events: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
        let indented: String = events.iter().map(|event| format!("{event:#}\n")).collect();
        let windows = format!("\u{feff}{}", log.replace('\n', "\r\n\r\n"));
        for saved in [indented, windows, json!(events).to_string()] {
            assert_eq!(first(&saved).trajectory, first(log).trajectory);
        }
    }
    assert_eq!(first(&AIDER.replace('\n', "\r\n")).identity, first(AIDER).identity);
}

#[test]
fn a_count_may_be_spelled_as_a_fraction_or_as_text() {
    for spelling in ["600.0", "\"600\""] {
        assert_eq!(tokens(&first(&EXEC.replace("600", spelling)).trajectory), Some((600, 60)));
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    for (text, expected) in [
        ("arm,scenario\n", "is not a transcript"),
        (&ATIF[..100], "line 6: the JSON is damaged"),
        (&ATIF.replace("v1.2", "v2.0"), "is ATIF-v2.0"),
        (STREAM.lines().last().unwrap(), "holds only the final result"),
    ] {
        let message = read_capture(text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_foreign_line_costs_one_warning(
        log in prop::sample::select(&JSON_LINES[..]),
        at: prop::sample::Index,
        noise in r#"\{"type":"new_[a-z]{3}"\}|\{"type":"cut|[a-z][ -~]{0,20}"#,
    ) {
        let mut lines: Vec<&str> = log.lines().collect();
        let at = at.index(lines.len() + 1);
        lines.splice(at..at, [noise.as_str(); 2]);
        let capture = read_capture(&lines.join("\n")).unwrap();
        prop_assert_eq!(capture.warnings.iter().map(|it| it.line).collect::<Vec<_>>(), [at + 1]);
        prop_assert_eq!(&capture.sessions[0].trajectory, &first(log).trajectory);
    }

    #[test]
    fn a_log_cut_anywhere_gives_the_start_of_its_calls(log in prop::sample::select(&ALL[..]), at: prop::sample::Index) {
        let whole = families(&first(log).trajectory);
        let sessions = read_capture(&log[..at.index(log.len())]).map(|it| it.sessions).unwrap_or_default();
        prop_assert!(sessions.iter().all(|it| whole.starts_with(&families(&it.trajectory))));
    }
}

#[test]
fn a_log_reads_alike_whether_or_not_each_event_has_a_line_to_itself() {
    for log in [STREAM, SESSION] {
        assert_eq!(first(log).trajectory, first(&log.replace('\n', " ")).trajectory);
    }
}
