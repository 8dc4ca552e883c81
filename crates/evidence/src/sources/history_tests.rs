//! These tests read sources in which one reply is in several files, or one session is in several.

use std::io::Write;
use std::path::{Path, PathBuf};

use canarygrid_analysis::{Metric, Prices, Status, TrialRow};
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::tests::{LogFolder, session_id};
use super::{Selection, read_trials};

const RANDOM_ID: &str = "msg_01Xq7TfLw3ZkPb9RvHn2Ycd";

/// Returns the trials in the sources, and the warnings about them.
fn read_rows(sources: &[impl AsRef<Path>]) -> (Vec<TrialRow>, Vec<String>) {
    let mut warnings = Vec::new();
    let mut on_warning = |warning: &str| warnings.push(warning.to_owned());
    let trials = read_trials(sources, Selection::default(), &Prices::default(), &mut on_warning);
    (trials.unwrap().sides.into_iter().flat_map(|side| side.trials).collect(), warnings)
}

/// Returns the input tokens of each trial, from the fewest to the most.
fn list_inputs(sources: &[impl AsRef<Path>]) -> Vec<u64> {
    let (rows, warnings) = read_rows(sources);
    assert!(warnings.is_empty(), "{warnings:?}");
    let mut inputs: Vec<u64> =
        rows.iter().map(|row| row.measures.get(Metric::TokensIn).unwrap() as u64).collect();
    inputs.sort_unstable();
    inputs
}

/// Builds a log of Claude Code. Each reply is named after its input tokens, and calls one tool.
fn claude_log(session: u32, id_prefix: &str, inputs: &[u64]) -> String {
    let build_event = |input: &u64| {
        let call = json!({"type": "tool_use", "id": format!("call{input}"), "name": "Read"});
        let usage = json!({"input_tokens": input, "output_tokens": 5});
        let message =
            json!({"id": format!("{id_prefix}{input}"), "content": [call], "usage": usage});
        format!(
            "{}\n",
            json!({"type": "assistant", "sessionId": session_id(session), "message": message})
        )
    };
    inputs.iter().map(build_event).collect()
}

fn as_subagent(log: &str) -> String {
    log.replace(r#""sessionId""#, r#""isSidechain":true,"agentId":"a","sessionId""#)
}

fn codex_log(session: u32, mut metadata: Value, inputs: &[u64]) -> String {
    metadata["id"] = json!(session_id(session));
    let mut events = vec![json!({"type": "session_meta", "payload": metadata})];
    let mut total = 0;
    for input in inputs {
        total += input;
        let info = json!({
            "last_token_usage": {"input_tokens": input, "output_tokens": 5},
            "total_token_usage": {"input_tokens": total},
        });
        events.push(json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}}));
    }
    json!(events).to_string()
}

fn atif(session: u32, inputs: &[u64]) -> Value {
    let build_step = |input: &u64| {
        let metrics = json!({"prompt_tokens": input, "completion_tokens": 5});
        json!({"source": "agent", "message": format!("Reply {input}."), "metrics": metrics})
    };
    let steps: Vec<Value> = inputs.iter().map(build_step).collect();
    json!({"session_id": session_id(session), "agent": {"name": "claude-code"}, "steps": steps})
}

/// Checks the trials of `logs` in each rotation of their order, in a folder and as separate sources.
fn assert_inputs_in_any_order(mut logs: Vec<String>, expected: &[u64]) {
    for _ in 0..logs.len() {
        logs.rotate_left(1);
        let folder = LogFolder::new();
        let files: Vec<PathBuf> = (0..)
            .zip(&logs)
            .map(|(name, log)| folder.write(&format!("{name}.jsonl"), log))
            .collect();

        assert_eq!(list_inputs(&[&folder.path]), expected);
        assert_eq!(list_inputs(&files), expected);
    }
}

#[test]
fn a_fork_of_claude_code_counts_only_its_own_replies() {
    for id_prefix in [RANDOM_ID, "msg_"] {
        let logs = [&[1, 2][..], &[1, 2, 40], &[1, 2, 40, 500], &[1, 2, 6000]];
        let logs = (1..).zip(logs).map(|(session, inputs)| claude_log(session, id_prefix, inputs));

        assert_inputs_in_any_order(logs.collect(), &[3, 40, 500, 6000]);
    }
}

#[test]
fn a_fork_has_the_version_and_the_duration_of_its_own_replies() {
    let stamp = |inputs: &[u64], session, version: &str, minute: u32| {
        let fields = format!(r#""version":"{version}","timestamp":"2026-05-01T09:{minute}:00Z""#);
        claude_log(session, RANDOM_ID, inputs)
            .replace(r#""sessionId""#, &(fields + r#","sessionId""#))
    };
    let folder = LogFolder::new();
    folder.write("1.jsonl", stamp(&[1], 1, "1.0", 10));
    let fork = [stamp(&[1], 2, "1.0", 10), stamp(&[2], 2, "2.0", 30), stamp(&[3], 2, "2.0", 31)];
    folder.write("2.jsonl", fork.concat());

    let (rows, _) = read_rows(&[&folder.path]);

    assert_eq!(rows[1].version.as_deref(), Some("2.0"));
    assert_eq!(rows[1].measures.get(Metric::DurationMs), Some(60_000.0));
}

#[test]
fn equal_sessions_are_copies_only_if_their_ids_are_random() {
    let twins = |id_prefix| vec![claude_log(1, id_prefix, &[7]), claude_log(2, id_prefix, &[7])];

    assert_inputs_in_any_order(twins(RANDOM_ID), &[7]);
    assert_inputs_in_any_order(twins("msg_"), &[7, 7]);
}

#[test]
fn runs_that_open_alike_and_then_use_one_id_for_different_replies_are_not_forks() {
    let other_run = claude_log(2, "msg_", &[1, 30]).replace("msg_30", "msg_20");

    assert_inputs_in_any_order(vec![claude_log(1, "msg_", &[1, 20]), other_run], &[21, 31]);
}

#[test]
fn a_fork_of_codex_counts_only_its_own_replies_even_without_its_parent() {
    let fork = |session, parent, inputs| {
        codex_log(session, json!({"forked_from_id": session_id(parent)}), inputs)
    };
    let forks = vec![fork(2, 1, &[1, 20]), fork(3, 1, &[1, 300, 300]), fork(4, 2, &[1, 20, 4000])];
    let parent_and_stranger = vec![codex_log(1, json!({}), &[1, 5]), codex_log(9, json!({}), &[1])];

    assert_inputs_in_any_order(forks.clone(), &[21, 600, 4000]);
    assert_inputs_in_any_order([forks, parent_and_stranger].concat(), &[1, 6, 20, 600, 4000]);
}

#[test]
fn a_subagent_does_not_count_the_history_that_it_was_given() {
    let folder = LogFolder::new();
    folder.write("main.jsonl", claude_log(1, RANDOM_ID, &[1, 20]));
    folder.write("agent-a.jsonl", as_subagent(&claude_log(1, RANDOM_ID, &[1, 20, 300])));
    let child_of = |parent| json!({"parent_thread_id": session_id(parent)});
    folder.write("1.jsonl", codex_log(4, child_of(3), &[9000]));
    folder.write("2.jsonl", codex_log(3, child_of(2), &[4, 50]));
    folder.write("3.jsonl", codex_log(2, json!({}), &[4]));

    assert_eq!(list_inputs(&[&folder.path]), [321, 9054]);
}

#[test]
fn a_log_is_read_however_it_is_compressed_or_named() {
    let folder = LogFolder::new();
    let mut gzip = GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(claude_log(1, "a", &[1]).as_bytes()).unwrap();
    let file = folder.write("1.jsonl.gz", gzip.finish().unwrap());
    let compress = |log: String| zstd::encode_all(log.as_bytes(), 1).unwrap();
    let frames = [compress(claude_log(2, "b", &[2])), compress(claude_log(2, "b", &[20]))];
    folder.write("2.jsonl.zst", frames.concat());
    folder.write("agent-a.jsonl.zst", compress(as_subagent(&claude_log(1, "c", &[300]))));
    folder.write("stdout.txt", claude_log(3, "d", &[4000]));

    assert_eq!(list_inputs(&[&folder.path]), [22, 301, 4000]);
    assert_eq!(list_inputs(&[file]), [301]);
}

#[test]
fn every_log_that_is_not_read_is_named() {
    let folder = LogFolder::new();
    folder.write("good.jsonl", claude_log(1, "a", &[1]));
    let compressed = zstd::encode_all(claude_log(2, "b", &[2]).as_bytes(), 1).unwrap();
    folder.write("cut.jsonl.zst", &compressed[..compressed.len() / 2]);
    folder.write("old.jsonl.xz", "");
    folder.write("unanswered.jsonl", r#"{"type": "user", "sessionId": "a"}"#);
    std::os::unix::fs::symlink(&folder.path, folder.path.join("linked")).unwrap();

    let warnings = read_rows(&[&folder.path]).1.join("\n");

    for name in ["cut.jsonl.zst", "old.jsonl.xz", "unanswered.jsonl", "linked"] {
        assert!(warnings.contains(&format!("{name}: skipped")), "{warnings}");
    }
}

#[test]
fn each_trial_of_a_harbor_job_is_one_trial_with_its_reward() {
    let folder = LogFolder::new();
    // Harbor's copy has the subagent's steps among the others.
    folder.write("job/a__1/agent/trajectory.json", atif(1, &[1, 300, 20]).to_string());
    folder.write("job/a__1/agent/sessions/main.jsonl", claude_log(1, "m", &[1, 20]));
    folder.write("job/a__1/agent/sessions/agent-a.jsonl", as_subagent(&claude_log(1, "s", &[300])));
    folder.write("job/a__1/verifier/reward.txt", "1\n");
    folder.write("job/a__2/agent/trajectory.json", atif(1, &[1, 300, 20]).to_string());
    folder.write("job/a__2/verifier/reward.json", r#"{"tests": 1, "style": 0.5}"#);
    folder.write("job/b__3/agent/oracle.txt", "");
    folder.write("job/b__3/verifier/reward.txt", "0");
    folder.write("job/c__4/steps/one/agent/trajectory.json", atif(2, &[4]).to_string());
    folder.write("job/c__4/steps/two/agent/trajectory.json", atif(3, &[50]).to_string());
    let crash = json!({"trial_name": "c__4", "exception_info": {"exception_type": "Timeout"}});
    folder.write("job/c__4/result.json", crash.to_string());

    let (rows, warnings) = read_rows(&[&folder.path]);

    let trials: Vec<_> = rows
        .iter()
        .map(|row| (row.scenario.as_str(), row.status, row.measures.get(Metric::TokensIn)))
        .collect();
    assert_eq!(
        trials,
        [
            ("a", Status::Passed, Some(321.0)),
            ("a", Status::Failed, Some(321.0)),
            ("b", Status::Failed, None),
            ("c", Status::InfrastructureError, Some(54.0)),
        ]
    );
    assert_eq!(rows[2].measures.get(Metric::ToolCallCount), None);
    assert!(matches!(&warnings[..], [only] if only.contains("b__3: has no log")), "{warnings:?}");
}

#[test]
fn the_side_files_of_a_transcript_count_once_whether_or_not_its_total_covers_them() {
    for total in [1, 21, 321] {
        let folder = LogFolder::new();
        let mut main = atif(1, &[1]);
        let reference = json!({"subagent_trajectory_ref": [{"trajectory_path": "summary.json"}]});
        main["steps"][0]["observation"] = json!({"results": [reference]});
        main["continued_trajectory_ref"] = json!("/logs/agent/next.json");
        main["final_metrics"] = json!({"total_prompt_tokens": total, "total_completion_tokens": 9});
        let file = folder.write("trajectory.json", main.to_string());
        folder.write("summary.json", atif(2, &[20]).to_string());
        folder.write("next.json", atif(1, &[300]).to_string());

        assert_eq!(list_inputs(&[&folder.path]), [321]);
        assert_eq!(list_inputs(&[file]), [321]);
    }
}
