//! These tests parse the small made-up logs in `logs/`, whole and damaged, in every format.

#![cfg(test)]

use std::ffi::OsStr;
use std::path::Path;

use canarygrid_transcript::Family::{Edit, Other, Read, Search, Shell};
use canarygrid_transcript::{
    CaptureFormat, Family, ParsedLog, Session, Trajectory, parse_log, read_capture,
};
use canarygrid_wire::UsageSource;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const CLAUDE_STREAM: &str = include_str!("logs/claude-stream.jsonl");
const CLAUDE_SESSION: &str = include_str!("logs/claude-session.jsonl");
const CLAUDE_SUBAGENT: &str = include_str!("logs/claude-subagent.jsonl");
const CURSOR: &str = include_str!("logs/cursor.jsonl");
const CODEX_EXEC: &str = include_str!("logs/codex-exec.jsonl");
const CODEX_ROLLOUT: &str = include_str!("logs/codex-rollout.jsonl");
const AIDER: &str = include_str!("logs/aider.md");
const ATIF: &str = include_str!("logs/atif.json");

const LINE_LOGS: &[&str] = &[CLAUDE_STREAM, CLAUDE_SESSION, CURSOR, CODEX_EXEC, CODEX_ROLLOUT];
const ALL_LOGS: &[&str] =
    &[CLAUDE_STREAM, CLAUDE_SESSION, CURSOR, CODEX_EXEC, CODEX_ROLLOUT, AIDER, ATIF];

fn first_session(log: &str) -> Session {
    parse_log(log).unwrap().sessions.remove(0)
}

fn first_transcript(log: &str) -> Trajectory {
    first_session(log).trajectory
}

fn parse_events(log: &str) -> Vec<Value> {
    log.lines().map(|line| line.parse().unwrap()).collect()
}

fn call_families(transcript: &Trajectory) -> Vec<Family> {
    transcript.all_tool_calls().map(|call| call.extra.family).collect()
}

fn input_and_output_tokens(transcript: &Trajectory) -> Option<(u64, u64)> {
    transcript.spend().known().map(|usage| (usage.input(), usage.output))
}

fn warned_lines(log: &ParsedLog) -> Vec<usize> {
    log.warnings.iter().map(|warning| warning.line).collect()
}

#[test]
fn each_format_is_recognized_and_has_its_calls_and_tokens() {
    for (log, format, families, tokens) in [
        (CLAUDE_STREAM, CaptureFormat::ClaudeCode, vec![Read, Other, Shell], (4500, 65)),
        (CLAUDE_SESSION, CaptureFormat::ClaudeCode, vec![Read, Other], (3330, 55)),
        (CURSOR, CaptureFormat::Cursor, vec![Shell, Read], (1000, 40)),
        (CODEX_EXEC, CaptureFormat::CodexExec, vec![Search, Edit], (600, 60)),
        (CODEX_ROLLOUT, CaptureFormat::CodexRollout, vec![Search, Edit], (600, 60)),
        (AIDER, CaptureFormat::AiderHistory, vec![Read, Edit], (12_000, 340)),
        (ATIF, CaptureFormat::Atif, vec![Read, Edit], (300, 30)),
    ] {
        let capture = read_capture(log).unwrap();

        let transcript = &capture.sessions[0].trajectory;
        assert_eq!(capture.format, format);
        assert_eq!(capture.warnings, [], "{format:?}");
        assert_eq!(call_families(transcript), families, "{format:?}");
        assert_eq!(input_and_output_tokens(transcript), Some(tokens), "{format:?}");
    }
}

#[test]
fn a_call_has_the_duration_and_outcome_that_its_log_shows() {
    for (log, expected) in [
        (CLAUDE_SESSION, [(Some(250), Some(false)), (Some(4000), Some(false))]),
        (CURSOR, [(Some(900), Some(true)), (Some(20), Some(false))]),
        (CODEX_EXEC, [(None, Some(true)), (None, Some(false))]),
        (CODEX_ROLLOUT, [(Some(500), Some(true)), (Some(100), Some(false))]),
        (ATIF, [(None, None), (None, None)]),
    ] {
        let durations_and_failures: Vec<_> = first_transcript(log)
            .all_tool_calls()
            .map(|call| (call.extra.duration_ms, call.extra.failed))
            .collect();

        assert_eq!(durations_and_failures, expected);
    }
}

#[test]
fn a_stream_whose_result_is_cut_short_has_no_output_count() {
    let log = parse_log(&CLAUDE_STREAM[..CLAUDE_STREAM.len() - 20]).unwrap();

    let transcript = &log.sessions[0].trajectory;
    assert_eq!(transcript.input_tokens(), Some(4440));
    assert_eq!(input_and_output_tokens(transcript), None);
    assert_eq!(warned_lines(&log), [10]);
}

#[test]
fn tokens_that_a_log_lacks_are_unknown_rather_than_zero() {
    let transcript = first_transcript(&CURSOR.replace("\"usage\"", "\"other\""));

    assert_eq!(transcript.spend().source, UsageSource::Unknown);
    assert_eq!(transcript.input_tokens(), None);
}

#[test]
fn an_aider_history_holds_a_session_for_each_start_that_got_a_reply() {
    let sessions = parse_log(AIDER).unwrap().sessions;

    assert_eq!(sessions.len(), 2);
    for (session, (input, cache_read)) in sessions.iter().zip([(12_000, 1500), (2300, 0)]) {
        let spend = session.trajectory.spend();
        assert_eq!(spend.usage.input(), input);
        assert_eq!(spend.usage.cache_read, cache_read);
        assert_eq!(spend.source, UsageSource::Estimated);
    }
    assert_eq!(sessions[1].trajectory.final_message().unwrap(), "It is 1.");
}

#[test]
fn copies_of_a_session_share_an_identity_in_any_format() {
    assert_eq!(first_session(CLAUDE_STREAM).identity, first_session(CLAUDE_SESSION).identity);
    assert_eq!(first_session(CODEX_EXEC).identity, first_session(CODEX_ROLLOUT).identity);
}

#[test]
fn sessions_that_share_only_an_id_have_different_identities() {
    let resumed = CLAUDE_STREAM.replace("Looking", "Resuming");
    assert_ne!(first_session(CLAUDE_STREAM).identity, first_session(&resumed).identity);

    let with_other_tokens = ATIF.replace("200", "201");
    assert_ne!(first_session(ATIF).identity, first_session(&with_other_tokens).identity);
}

#[test]
fn a_subagent_joins_its_session_once() {
    let subagent = first_session(CLAUDE_SUBAGENT);
    // The stream holds this subagent already, and the session file does not.
    for log in [CLAUDE_SESSION, CLAUDE_STREAM] {
        let mut parent = first_transcript(log);
        assert_eq!(subagent.parent, parent.session_id);

        parent.embed(subagent.trajectory.clone());

        assert_eq!(call_families(&parent), [Read, Other, Shell]);
    }
}

#[test]
fn only_claude_code_has_places_to_search_for_subagents() {
    let file = Path::new("/logs/session.jsonl");

    let searches = parse_log(CLAUDE_SESSION).unwrap().list_subagent_searches(file);

    let places: Vec<_> = searches
        .iter()
        .map(|search| (search.folder.to_str().unwrap(), search.includes_subfolders))
        .collect();
    let session_folder = "/logs/00000000-0000-4000-8000-000000000001/subagents";
    assert_eq!(places, [(session_folder, true), ("/logs", false)]);
    assert!(searches[0].matches(OsStr::new("agent-a1.jsonl")));
    assert!(!searches[0].matches(OsStr::new("agent-a1.meta.json")));
    assert!(parse_log(CODEX_ROLLOUT).unwrap().list_subagent_searches(file).is_empty());
}

#[test]
fn a_codex_subagent_leaves_out_the_history_that_it_inherited() {
    let mut events = parse_events(CODEX_ROLLOUT);
    for (ordinal, event) in events.iter_mut().enumerate() {
        event["ordinal"] = json!(ordinal);
    }
    let metadata = &mut events[0]["payload"];
    metadata["subagent_history_start_ordinal"] = json!(8);
    metadata["source"] = json!({"subagent": {"thread_spawn": {"parent_thread_id": "p"}}});

    let session = first_session(&json!(events).to_string());

    assert_eq!(session.parent.as_deref(), Some("p"));
    assert_eq!(input_and_output_tokens(&session.trajectory), Some((500, 50)));
}

#[test]
fn atif_totals_are_used_when_the_steps_have_no_metrics() {
    let mut file: Value = ATIF.replace("\"metrics\"", "\"extra\"").parse().unwrap();
    assert_eq!(input_and_output_tokens(&first_transcript(&file.to_string())), None);

    file["final_metrics"] = json!({"total_prompt_tokens": 7, "total_completion_tokens": 2});

    assert_eq!(input_and_output_tokens(&first_transcript(&file.to_string())), Some((7, 2)));
}

#[test]
fn a_transcript_written_as_atif_reads_back_the_same() {
    for log in ALL_LOGS {
        let transcript = first_transcript(log);
        let written = serde_json::to_string_pretty(&transcript).unwrap();

        assert_eq!(first_transcript(&written), transcript);
    }
}

#[test]
fn the_way_that_a_log_was_saved_changes_nothing() {
    for log in LINE_LOGS {
        let events = parse_events(log);
        let indented: String = events.iter().map(|event| format!("{event:#}\n")).collect();
        let from_windows = format!("\u{feff}{}", log.replace('\n', "\r\n\r\n"));
        let as_array = json!(events).to_string();
        let on_one_line = log.replace('\n', " ");

        for saved in [indented, from_windows, as_array, on_one_line] {
            assert_eq!(first_transcript(&saved), first_transcript(log));
        }
    }

    let aider_from_windows = AIDER.replace('\n', "\r\n");
    assert_eq!(first_session(&aider_from_windows).identity, first_session(AIDER).identity);
}

#[test]
fn a_count_may_be_spelled_as_a_fraction_or_as_text() {
    for spelling in ["600.0", "\"600\""] {
        let transcript = first_transcript(&CODEX_EXEC.replace("600", spelling));

        assert_eq!(input_and_output_tokens(&transcript), Some((600, 60)));
    }
}

#[test]
fn a_claude_code_event_is_read_although_an_unused_field_cannot_be_decoded() {
    let half_a_surrogate_pair = r#""\ud83d""#;
    let huge_number = "1e999";
    let deep_nesting = "[".repeat(200) + &"]".repeat(200);
    for log in [CLAUDE_STREAM, CLAUDE_SESSION, CLAUDE_SUBAGENT] {
        for value in [half_a_surrogate_pair, huge_number, &deep_nesting] {
            // The first line stays as it is, because the format is recognized from it.
            let changed = log.replace("\n{", &format!("\n{{\"toolUseResult\":{value},"));

            let parsed = parse_log(&changed).unwrap();

            assert_eq!(parsed.warnings, []);
            assert_eq!(parsed.sessions[0].trajectory, first_transcript(log));
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    for (text, expected) in [
        ("arm,scenario\n", "is not a transcript"),
        (&ATIF[..100], "line 6: the JSON is damaged"),
        (&ATIF.replace("v1.2", "v2.0"), "is ATIF-v2.0"),
        (CLAUDE_STREAM.lines().last().unwrap(), "holds only the final result"),
    ] {
        let message = parse_log(text).unwrap_err().to_string();

        assert!(message.starts_with(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_repeated_bad_line_causes_one_warning_and_changes_nothing_else(
        log in prop::sample::select(LINE_LOGS),
        position: prop::sample::Index,
        // The line is an event of an unknown type, an event that is cut short, or plain text.
        bad_line in r#"\{"type":"new_[a-z]{3}"\}|\{"type":"cut|[a-z][ -~]{0,20}"#,
    ) {
        let mut lines: Vec<&str> = log.lines().collect();
        let index = position.index(lines.len() + 1);
        lines.splice(index..index, [bad_line.as_str(); 2]);

        let parsed = parse_log(&lines.join("\n")).unwrap();

        prop_assert_eq!(warned_lines(&parsed), [index + 1]);
        prop_assert_eq!(&parsed.sessions[0].trajectory, &first_transcript(log));
    }

    #[test]
    fn a_log_that_is_cut_anywhere_has_only_its_first_calls(
        log in prop::sample::select(ALL_LOGS),
        position: prop::sample::Index,
    ) {
        let all_families = call_families(&first_transcript(log));
        let cut_log = &log[..position.index(log.len())];

        // A log that is cut early is an error, which is as good as having no sessions.
        let sessions = parse_log(cut_log).map(|parsed| parsed.sessions).unwrap_or_default();

        for session in sessions {
            prop_assert!(all_families.starts_with(&call_families(&session.trajectory)));
        }
    }
}
