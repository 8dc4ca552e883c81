//! These tests write sources into a temporary folder, and read them through the public functions.

use std::fs;
use std::path::{Path, PathBuf};

use canarygrid_analysis::{Grouping, Prices, Side, TrialRow, write_table};
use canarygrid_store::StoreError;
use canarygrid_transcript::Trajectory;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Selection, SourceError, check_logs, for_each_transcript, read_trials};
use crate::EvidenceError;

/// This is a temporary folder named `logs`.
pub(super) struct LogFolder {
    pub(super) path: PathBuf,
    _parent: TempDir,
}

impl LogFolder {
    pub(super) fn new() -> Self {
        let parent = TempDir::new().unwrap();
        let path = parent.path().join("logs");
        fs::create_dir(&path).unwrap();
        Self { path, _parent: parent }
    }

    pub(super) fn write(&self, relative_path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path.join(relative_path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, content).unwrap();
        file
    }
}

pub(super) fn session_id(session: u32) -> String {
    format!("00000000-0000-4000-8000-{session:012}")
}

/// Builds a Claude Code event in which the model says "Done." and calls one tool.
fn reply(session: u32, reply_id: &str) -> Value {
    json!({
        "type": "assistant",
        "sessionId": session_id(session),
        "version": "2.1.92",
        "message": {
            "id": reply_id,
            "content": [
                {"type": "text", "text": "Done."},
                {"type": "tool_use", "id": format!("call-{reply_id}"), "name": "Read", "input": {}},
            ],
            "usage": {"input_tokens": 10, "output_tokens": 5},
        },
    })
}

fn session_log(session: u32) -> String {
    reply(session, "first").to_string()
}

fn subagent_log(session: u32, agent_id: &str) -> String {
    let mut event = reply(session, agent_id);
    event["isSidechain"] = json!(true);
    event["agentId"] = json!(agent_id);
    event.to_string()
}

/// Returns the sides of a source, and the warnings about it.
fn read(source: &Path, selection: Selection) -> (Vec<Side>, Vec<String>) {
    let mut warnings = Vec::new();
    let mut on_warning = |warning: &str| warnings.push(warning.to_owned());
    let sides =
        read_trials(&[source], selection, &Prices::default(), &mut on_warning).unwrap().sides;
    (sides, warnings)
}

fn read_error(source: &Path, selection: Selection) -> SourceError {
    read_trials(&[source], selection, &Prices::default(), &mut |_| {}).unwrap_err()
}

fn read_transcripts(source: &Path) -> Vec<Trajectory> {
    let mut transcripts = Vec::new();
    for_each_transcript::<SourceError>(source, &mut |_| {}, |_, transcript| {
        transcripts.push(transcript);
        Ok(())
    })
    .unwrap();
    transcripts
}

/// Returns `arm/scenario/number` for every trial.
fn list_trials(sides: &[Side]) -> Vec<String> {
    let rows = sides.iter().flat_map(|side| &side.trials);
    rows.map(|row| format!("{}/{}/{}", row.arm, row.scenario, row.trial)).collect()
}

#[test]
fn a_folder_is_an_arm_and_the_names_in_it_are_scenarios() {
    let folder = LogFolder::new();
    folder.write("bug_fix/a.jsonl", session_log(1));
    folder.write("bug_fix/b.jsonl", session_log(2));
    folder.write("feature.jsonl", session_log(3));
    folder.write("notes.md", "These are not a log.");
    folder.write("node_modules/a.jsonl", session_log(4));
    folder.write(".cache/a.jsonl", session_log(5));
    folder.write(".claude/a.jsonl", session_log(6));

    let (sides, warnings) = read(&folder.path, Selection::default());

    assert_eq!(
        list_trials(&sides),
        ["logs/(no scenario)/1", "logs/bug_fix/1", "logs/bug_fix/2", "logs/feature/1"]
    );
    assert!(warnings.is_empty(), "{warnings:?}");
}

#[test]
fn a_file_on_its_own_belongs_to_its_harness_and_version() {
    let folder = LogFolder::new();
    let file = folder.write("bug_fix.jsonl", session_log(1));

    let (sides, _) = read(&file, Selection::default());

    assert_eq!(list_trials(&sides), ["claude-code@2.1.92/(no scenario)/1"]);
}

#[test]
fn subagents_join_their_session_whether_the_file_or_the_folder_is_given() {
    let folder = LogFolder::new();
    let file = folder.write("main.jsonl", session_log(1));
    folder.write(&format!("{}/subagents/agent-a.jsonl", session_id(1)), subagent_log(1, "a"));
    folder.write("agent-b.jsonl", subagent_log(1, "b"));
    folder.write("agent-c.jsonl", subagent_log(2, "c"));

    for source in [&file, &folder.path] {
        let transcripts = read_transcripts(source);
        assert_eq!(transcripts.len(), 1);
        assert_eq!(transcripts[0].subagent_trajectories.len(), 2);
    }

    let (_, warnings) = read(&folder.path, Selection::default());
    let orphan = folder.path.join("agent-c.jsonl");
    let problem = "skipped a subagent whose session is not in this source";
    assert_eq!(warnings, [format!("{}: {problem}", orphan.display())]);
}

#[test]
fn only_the_most_complete_copy_of_a_session_counts() {
    let folder = LogFolder::new();
    folder.write("1.jsonl", session_log(1));
    folder.write("2.jsonl", format!("{}\n{}", session_log(1), reply(1, "second")));
    folder.write("3.jsonl", session_log(1));

    let transcripts = read_transcripts(&folder.path);

    assert_eq!(transcripts.len(), 1);
    assert_eq!(transcripts[0].all_tool_calls().count(), 2);
}

#[test]
fn a_problem_in_several_files_is_one_warning() {
    let folder = LogFolder::new();
    let first = folder.write("1.jsonl", format!("{}\n{{\"cut", session_log(1)));
    folder.write("2.jsonl", format!("{}\n{{\"cut", session_log(2)));

    let (_, warnings) = read(&folder.path, Selection::default());

    let problem = "skipped a line that is cut short or is not JSON";
    assert_eq!(warnings, [format!("{}: line 2: {problem} (and in 1 more)", first.display())]);
}

#[test]
fn regrouped_trials_are_renumbered_and_those_without_the_value_are_left_out() {
    let folder = LogFolder::new();
    folder.write("a.jsonl", session_log(1));
    folder.write("b.jsonl", session_log(2));
    let mut without_version = reply(3, "first");
    without_version["version"] = Value::Null;
    folder.write("c.jsonl", without_version.to_string());

    let selection = Selection::default().group_by(Some(Grouping::Version)).ignore_scenarios(true);
    let (sides, warnings) = read(&folder.path, selection);

    let arm_and_scenario = format!("claude-code@2.1.92/{}", TrialRow::NO_SCENARIO);
    assert_eq!(
        list_trials(&sides),
        [format!("{arm_and_scenario}/1"), format!("{arm_and_scenario}/2")]
    );
    assert_eq!(warnings, ["left out 1 of 3 trials, whose `version` is unknown"]);

    let error = read_error(&folder.path, Selection::default().group_by(Some(Grouping::Model)));
    assert!(matches!(error, SourceError::NothingToGroupBy { column: "model" }), "{error}");
}

#[test]
fn a_grouping_that_would_hide_an_arms_failures_is_refused() {
    let folder = LogFolder::new();
    let table = folder.write(
        "trials.csv",
        "arm,scenario,success,model,tool_call_count,tokens_in,tokens_out\n\
         new,task,true,large,1,2,3\nnew,task,false,,0,0,0\n",
    );

    let error = read_error(&table, Selection::default().group_by(Some(Grouping::Model)));

    assert!(error.to_string().starts_with("new has trials that did not pass and have no `model`"));
}

#[test]
fn a_file_without_trials_is_bad_input_and_the_message_names_it() {
    let folder = LogFolder::new();
    let header_only = write_table(&[]).unwrap();
    let cases: [(&[u8], &str); 7] = [
        (b" \n", "is empty"),
        (b"\xff\xfe", "save the file as UTF-8"),
        (b"Dear diary", "Aider or ATIF), nor a trial table: no row names"),
        (b"arm,scenario\n", "line 1: there is no column"),
        (header_only.as_bytes(), "holds no trials"),
        (br#"{"type": "user", "sessionId": "a"}"#, "holds no reply from a model"),
        (br#"{"type": "user", "sess"#, "line 1: the JSON is damaged"),
    ];
    for (content, problem) in cases {
        let file = folder.write("source", content);

        let error = read_error(&file, Selection::default());

        let message = error.to_string();
        assert!(message.starts_with(&format!("{}: ", file.display())), "{message}");
        assert!(message.contains(problem), "{message}");
        assert!(!error.is_infrastructure());
    }
}

#[test]
fn an_empty_folder_has_neither_logs_nor_a_run() {
    let folder = LogFolder::new();

    assert!(matches!(read_error(&folder.path, Selection::default()), SourceError::NoLogs(_)));
    let error = check_logs(&folder.path, &mut |_| {}).unwrap_err();
    assert!(matches!(error, SourceError::Run(EvidenceError::NoPlan(_))), "{error}");
}

#[test]
fn a_failing_bucket_is_an_infrastructure_error() {
    let error = StoreError::Bucket { place: "s3://runs".into(), cause: "timed out".into() };

    assert!(SourceError::Run(error.into()).is_infrastructure());
}

const TABLE: &str =
    "arm,scenario,success,tool_call_count,tokens_in,tokens_out\na,s,1,2,3,4\na,s,1,2,5,6\n";

#[test]
fn a_spreadsheet_must_be_saved_as_csv_unless_only_its_name_is_one() {
    let folder = LogFolder::new();
    let read =
        |path: PathBuf| read_trials(&[path], Selection::default(), &Prices::default(), &mut |_| {});

    folder.write("package.numbers/Index.zip", b"PK\x03\x04");
    for path in [
        folder.write("trials.xlsx", b"PK\x03\x04\xff"),
        folder.write("renamed.csv", b"PK\x03\x04"),
        folder.write("old.XLS", b"\xd0\xcf\x11\xe0"),
        folder.write("flat.fods", "<office:document/>"),
        folder.path.join("package.numbers"),
    ] {
        let message = read(path).unwrap_err().to_string();
        assert!(message.contains("save it as CSV"), "{message}");
    }
    assert_eq!(read(folder.write("text.xls", TABLE)).unwrap().sides[0].trials.len(), 2);
}

#[test]
fn a_table_that_is_given_twice_is_named() {
    let folder = LogFolder::new();
    let sources = [folder.write("one.csv", TABLE), folder.write("two.csv", TABLE)];
    let mut warnings = String::new();

    let mut on_warning = |warning: &str| warnings.push_str(warning);
    read_trials(&sources, Selection::default(), &Prices::default(), &mut on_warning).unwrap();

    assert!(warnings.contains("two.csv: repeats the trials of a"), "{warnings}");
}
