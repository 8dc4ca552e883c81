//! These tests build transcripts from made-up wire logs, for agents that use tools in unusual ways.

#![cfg(test)]

use canarygrid_transcript::{Agent, Family, Prices, ToolFamilies, Trajectory, from_wire};
use canarygrid_wire::{Call, Lane, Spend, Usage, UsageSource, WireLog};
use jiff::Timestamp;
use serde_json::{Value, json};

const RESPONSES: &str = "/v1/responses";

/// Returns the transcript of calls to `target`, each of which is a lane, a request and a response.
fn build_transcript(target: &str, calls: &[(Lane, Value, Value)]) -> Trajectory {
    let usage = Usage { uncached_input: 1000, output: 100, ..Usage::default() };
    let mut log = WireLog::default();
    for (lane, request, response) in calls {
        let call = Call {
            method: "POST".into(),
            target: target.into(),
            headers: Default::default(),
            lane: Some(*lane),
            started_at: Timestamp::UNIX_EPOCH,
            ended_at: Timestamp::UNIX_EPOCH,
            status: Some(200),
            response: response.to_string(),
            fault: None,
            spend: Some(Spend { usage, source: UsageSource::Wire }),
        };
        log.push(call, request);
    }
    from_wire(&Agent::default(), "task", &log, &ToolFamilies::default())
}

fn list_results(transcript: &Trajectory) -> Vec<String> {
    let mut results = Vec::new();
    for step in transcript.all_steps() {
        results.extend(step.tool_calls.iter().map(|call| step.result_of(call).unwrap_or_default()));
    }
    results
}

fn request(input: &[Value]) -> Value {
    json!({"tools": [{"name": "run"}], "input": input})
}

fn call() -> Value {
    json!({"type": "function_call", "call_id": "same", "name": "run", "arguments": "{}"})
}

fn result(text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": "same", "output": text})
}

#[test]
fn calls_that_share_one_id_get_their_own_results_in_any_lane() {
    let history =
        [call(), result("a"), call(), result("a"), call(), call(), result("b"), result("c")];
    for lane in [Lane::Main, Lane::Side] {
        let transcript = build_transcript(
            RESPONSES,
            &[
                (lane, request(&[]), json!({"output": [call()]})),
                (lane, request(&history[..2]), json!({"output": [call()]})),
                (lane, request(&history[..4]), json!({"output": [call(), call()]})),
                (lane, request(&history), json!({"output": []})),
            ],
        );

        assert_eq!(list_results(&transcript), ["a", "a", "b", "c"]);
        assert!(transcript.subagent_trajectories.is_empty());
    }
}

#[test]
fn a_chain_of_stored_responses_has_all_its_calls() {
    let next = |id: &str| json!({"previous_response_id": id, "input": [result("ok")]});
    let transcript = build_transcript(
        RESPONSES,
        &[
            (Lane::Main, request(&[]), json!({"output": [call()]})),
            (Lane::Main, next("1"), json!({"output": [call()]})),
            (Lane::Main, next("2"), json!({"output": []})),
        ],
    );

    assert_eq!(list_results(&transcript), ["ok", "ok"]);
}

#[test]
fn the_tools_that_openai_defines_are_calls_like_any_other() {
    let calls = [
        json!({"type": "shell_call", "call_id": "1", "action": {"commands": ["make"]}}),
        json!({"type": "local_shell_call", "call_id": "2", "action": {"command": ["cat", "a"]}}),
        json!({"type": "apply_patch_call", "call_id": "3", "operation": {"path": "a"}}),
        json!({"type": "mcp_call", "id": "4", "name": "ask", "arguments": "{}", "output": "yes"}),
    ];
    let failure = json!({"stderr": "no rule", "outcome": {"type": "exit", "exit_code": 2}});
    let results = [
        json!({"type": "shell_call_output", "call_id": "1", "output": [failure]}),
        json!({"type": "local_shell_call_output", "id": "2", "output": "text"}),
        json!({"type": "apply_patch_call_output", "call_id": "3", "status": "completed"}),
    ];

    let transcript = build_transcript(
        RESPONSES,
        &[
            (Lane::Main, request(&[]), json!({"output": calls})),
            (Lane::Main, request(&[&calls[..], &results].concat()), json!({"output": []})),
        ],
    );

    let families_and_failures: Vec<_> =
        transcript.all_tool_calls().map(|call| (call.extra.family, call.extra.failed)).collect();
    assert_eq!(
        families_and_failures,
        [
            (Family::Shell, Some(true)),
            (Family::Read, None),
            (Family::Edit, Some(false)),
            (Family::Other, None)
        ]
    );
    assert_eq!(list_results(&transcript), ["no rule", "text", "", "yes"]);
}

#[test]
fn a_search_by_the_provider_is_counted_and_priced_with_the_model_that_replied() {
    let searches = json!({"web_search_requests": 1});
    let response = json!({
        "model": "claude-sonnet-4-6",
        "content": [
            {"type": "server_tool_use", "id": "1", "name": "web_search", "input": {"query": "q"}},
            {"type": "web_search_tool_result", "tool_use_id": "1", "content": [{"url": "u"}]},
        ],
        "usage": {"input_tokens": 1000, "output_tokens": 100, "server_tool_use": searches},
    });

    let request = json!({"model": "claude-opus-4-6"});
    let transcript = build_transcript("/v1/messages", &[(Lane::Main, request, response)]);

    assert_eq!(list_results(&transcript), ["u"]);
    assert_eq!(Prices::default().cost_of_transcript(&transcript), Some(0.0145));
}

#[test]
fn a_tool_in_a_side_call_counts_only_if_its_result_goes_back() {
    let count_calls = |last_input: &[Value]| {
        let calls = [
            (Lane::Main, request(&[]), json!({"output": []})),
            (Lane::Side, request(&[]), json!({"output": [call()]})),
            (Lane::Side, request(last_input), json!({"output": []})),
        ];
        build_transcript(RESPONSES, &calls).all_tool_calls().count()
    };

    assert_eq!(count_calls(&[]), 0);
    assert_eq!(count_calls(&[call(), result("ok")]), 1);
}

#[test]
fn the_calls_of_an_agent_that_takes_its_commands_from_text_are_unknown() {
    let question = json!({"role": "user", "content": "task"});
    let command = json!({"role": "assistant", "content": "RUN ls"});
    let calls = [
        (Lane::Side, json!({"input": [question]}), json!({"output": [command]})),
        (Lane::Side, json!({"input": [question, command, question]}), json!({"output": []})),
    ];

    assert!(build_transcript(RESPONSES, &calls).extra.tool_calls_are_unknown);
    assert!(!build_transcript(RESPONSES, &calls[..1]).extra.tool_calls_are_unknown);
}

#[test]
fn a_script_of_code_mode_counts_as_the_calls_that_it_makes() {
    let script = |id: &str, source: &str| json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source});
    let scripts = [
        script(
            "1",
            "for (const cmd of ['cat a.py', 'make']) text(await tools.exec_command({cmd}))",
        ),
        script("2", "text(1 + 1)"),
    ];
    let output = |id: &str, printed: &str| json!({"type": "custom_tool_call_output", "call_id": id, "output": format!("Script completed\nOutput:\n{printed}")});
    let outputs = [output("1", "{\"exit_code\":0}\n{\"exit_code\":2}"), output("2", "2")];
    let transcript = build_transcript(
        RESPONSES,
        &[
            (Lane::Main, request(&[]), json!({"output": scripts})),
            (Lane::Main, request(&[scripts, outputs].concat()), json!({"output": []})),
        ],
    );

    let calls: Vec<_> = transcript
        .all_tool_calls()
        .map(|call| (call.function_name.as_str(), call.extra.family, call.extra.failed))
        .collect();
    let expected = [
        ("exec_command", Family::Read, Some(false)),
        ("exec_command", Family::Shell, Some(true)),
        ("exec", Family::Other, None),
    ];
    assert_eq!(calls, expected);
    assert_eq!(list_results(&transcript)[1], "{\"exit_code\":2}");
}
