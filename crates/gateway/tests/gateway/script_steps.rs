//! These tests check how the scripted model plays each kind of step, and its turns.

use canarygrid_gateway::SkippedStep;
use serde_json::{Value, json};

use crate::scripted_model::{PROMPT, ScriptedModel, answer_calls, push, start_conversation};

#[tokio::test]
async fn thinking_and_calls_share_a_reply_and_a_later_call_captures_from_a_result() {
    let model = ScriptedModel::new(
        "claude-code",
        r"solution:
          - think: Both at once.
          - together: [shell: ls, call: {tool: Gone}, call: {tool: Start, aliases: [Begin]}]
          - call: {tool: Stop, arguments: {id: 'job {job}'}, capture: {job: 'ID: (\d+)'}}",
    );
    let mut request = start_conversation(PROMPT, &["Bash", "Begin", "Stop"]);

    let reply = model.next_message(&mut request).await;
    assert_eq!(reply[0]["thinking"], "Both at once.");
    assert_eq!([&reply[1]["name"], &reply[2]["name"]], ["Bash", "Begin"]);

    answer_calls(&mut request, &reply, &json!("Started with ID: 42."));
    assert_eq!(model.next_message(&mut request).await[0]["input"], json!({"id": "job 42"}));
    let skipped = SkippedStep { number: 2, kind: "call", consequential: false };
    assert_eq!(model.script.skipped(), [skipped]);
}

#[tokio::test]
async fn a_deferred_tool_is_loaded_before_it_is_called() {
    let model = ScriptedModel::new("claude-code", "solution: [shell: ls]");
    let prompt = format!("<available-deferred-tools>\nBash\n</available-deferred-tools>\n{PROMPT}");
    let mut request = start_conversation(&prompt, &["ToolSearch"]);
    let query = json!({"type": "string", "description": "Use select:NAME."});
    request["tools"][0]["input_schema"]["properties"] = json!({"query": query});

    let reply = model.next_message(&mut request).await;
    assert_eq!(reply[0]["input"], json!({"query": "select:Bash"}));

    answer_calls(&mut request, &reply, &json!([{"type": "tool_reference", "tool_name": "Bash"}]));
    push(&mut request["tools"], json!({"name": "Bash", "defer_loading": true}));
    assert_eq!(model.next_message(&mut request).await[0]["input"], json!({"command": "ls"}));
    assert_eq!(model.script.skipped(), []);
}

#[tokio::test]
async fn each_subagent_plays_its_own_script_in_whatever_order_they_call() {
    let model = ScriptedModel::new(
        "claude-code",
        "solution: [together: [delegate: First job., call: {tool: Agent, arguments: {prompt: Second job.}}]]\n\
         stage: {subagents: [solution: [say: One.], solution: [shell: pwd]]}",
    );
    model.next_message(&mut start_conversation(PROMPT, &["Agent"])).await;

    let second = model.next_message(&mut start_conversation("Second job.", &["Bash"])).await;
    assert_eq!(second[0]["input"]["command"], "pwd");
    let first = model.next_message(&mut start_conversation("First job.", &["Bash"])).await;
    assert_eq!(first[0]["text"], "One.");
}

#[tokio::test]
async fn turns_follow_their_prompts_even_if_those_repeat_or_the_history_is_lost() {
    let model = ScriptedModel::new(
        "claude-code",
        "solution: [say: One.]\n\
         turns: [{prompt: Go on., solution: [say: Two.]}, {prompt: Go on., solution: [say: Three.]}, \
         {prompt: Finish., solution: [say: Four.]}]",
    );
    let mut request = start_conversation(PROMPT, &["Bash"]);
    for expected in ["One.", "Two.", "Three."] {
        let mut sent_again = request.clone();
        assert_eq!(model.next_message(&mut request).await[0]["text"], expected);
        assert_eq!(model.next_message(&mut sent_again).await[0]["text"], expected);
        push(&mut request["messages"], json!({"role": "user", "content": "Go on."}));
    }

    let reply = model.next_message(&mut start_conversation("Finish.", &["Bash"])).await;
    assert_eq!(reply[0]["text"], "Four.");
}

#[tokio::test]
async fn the_script_goes_on_after_its_summary() {
    let fields = "solution: [shell: one, shell: two]\nstage: {summary: One has run.}";
    let model = ScriptedModel::new("claude-code", fields);
    model.next_message(&mut start_conversation(PROMPT, &["Bash"])).await;

    let mut compaction = start_conversation("Please create a detailed summary.", &[]);
    assert_eq!(model.next_message(&mut compaction).await[0]["text"], "One has run.");
    let reply = model.next_message(&mut start_conversation("One has run.", &["Bash"])).await;
    assert_eq!(reply[0]["input"]["command"], "two");
}

#[tokio::test]
async fn code_mode_calls_a_tool_from_a_script_and_waits_for_its_command() {
    let declare = |name: &str, members: &str| {
        format!(
            "### `{name}`\nIt works.\ndeclare const tools: {{ {name}(args: {{ {members} }}) }};\n"
        )
    };
    let description =
        declare("exec_command", "cmd: string;") + &declare("write_stdin", "session_id: number;");
    let mut request = json!({"input": [
        {"type": "additional_tools", "tools": [{"name": "exec", "description": description}]},
        {"role": "user", "content": PROMPT},
    ]});
    let model = ScriptedModel::new("codex", "solution: [shell: echo \"a\", say: Over.]");

    for (code, result) in [
        (r#"tools.exec_command({"cmd":"echo \"a\""})"#, json!({"session_id": 7, "output": ""})),
        (r#"tools.write_stdin({"session_id":7})"#, json!({"output": "\"session_id\":8,"})),
    ] {
        let call = model.next_item(&mut request).await;
        assert!(call["input"].as_str().unwrap().contains(code), "{call}");
        push(&mut request["input"], write_output(&call, &result));
    }
    assert_eq!(model.next_item(&mut request).await["content"][0]["text"], "Over.");
}

fn write_output(call: &Value, result: &Value) -> Value {
    json!({"type": "custom_tool_call_output", "call_id": call["call_id"], "output": result.to_string()})
}

#[tokio::test]
async fn a_tool_that_only_creates_files_leaves_other_writes_to_the_shell() {
    let writes = [("a", "create"), ("a", "bash"), ("new/b", "bash"), ("new/c", "create")];
    let steps = writes.map(|(path, _)| json!({"write": {"path": path, "content": "text"}}));
    let model = ScriptedModel::new("copilot", &format!("solution: {}", json!(steps)));

    let mut request = start_conversation(PROMPT, &["create", "bash"]);
    for (path, tool) in writes {
        let reply = model.next_message(&mut request).await;
        assert_eq!(reply[0]["name"], tool, "{path}");
        answer_calls(&mut request, &reply, &json!("Written."));
    }
}
