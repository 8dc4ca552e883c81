//! These tests find tools in each of the places where harnesses put them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::ToolAccess::{Code, Deferred, Direct};
use super::*;

#[track_caller]
fn assert_offers(protocol: ModelProtocol, body: &Value, expected: &[(&str, ToolAccess)]) {
    let tools = offered_tools(protocol, body);
    let found: Vec<_> = tools.iter().map(|tool| (tool.full_name(), tool.access)).collect();
    let expected: Vec<_> =
        expected.iter().map(|(name, access)| (name.to_string(), *access)).collect();
    assert_eq!(found, expected);
}

fn declare(name: &str, parameter: &str) -> String {
    format!(
        "### `{name}`\nIt works.\n\nexec tool declaration:\n```ts\n\
         declare const tools: {{ {name}({parameter}): Promise<{{ done: boolean; }}>; }};\n```\n\n"
    )
}

#[test]
fn a_deferred_tool_is_direct_once_a_search_has_loaded_it() {
    let loaded =
        json!({"type": "tool_result", "content": [{"type": "tool_reference", "tool_name": "b"}]});
    let body = json!({
        "tools": [{"name": "a", "defer_loading": true}, {"name": "b", "defer_loading": true}],
        "messages": [
            {"role": "user", "content": "<available-deferred-tools>\nb\nmcp__my-db__ask\n</available-deferred-tools>\nHello"},
            {"role": "user", "content": [loaded]},
        ],
    });
    let expected = [("a", Deferred), ("b", Direct), ("mcp__my-db__ask", Deferred)];
    assert_offers(ModelProtocol::AnthropicMessages, &body, &expected);
}

#[test]
fn later_messages_add_and_withdraw_tools() {
    let body = json!({
        "tools": [{"name": "old"}],
        "messages": [
            {"role": "system", "content": "Load these deferred tools first:\na\nb\n\nHello"},
            {"role": "assistant", "content": "I made up these deferred tools:\nc"},
            {"role": "user", "content": "These deferred tools are no longer there:\na"},
            {"role": "system", "content": [
                {"type": "tool_removal", "tool": {"name": "old"}},
                {"type": "tool_addition", "tool": {"definition": {"name": "new"}}},
            ]},
        ],
    });
    assert_offers(ModelProtocol::AnthropicMessages, &body, &[("new", Direct), ("b", Deferred)]);
}

#[test]
fn a_namespace_is_part_of_the_full_name() {
    let group = |name, member: Value| json!({"type": "namespace", "name": name, "tools": [member]});
    let found = group("mcp__web", json!({"name": "get", "defer_loading": true}));
    let body = json!({
        "tools": [{"type": "web_search"}, group("mcp__db__", json!({"name": "ask"}))],
        "input": [
            {"type": "additional_tools", "tools": [group("functions", json!({"name": "wait"}))]},
            {"type": "tool_search_output", "tools": [found]},
        ],
    });
    let expected =
        ["web_search", "mcp__db__ask", "wait", "mcp__web__get"].map(|name| (name, Direct));
    assert_offers(ModelProtocol::OpenaiResponses, &body, &expected);
}

#[test]
fn a_chat_tool_is_read_from_its_inner_object() {
    let function = json!({"name": "bash", "description": "Runs.", "parameters": {"a": 1}});
    let body = json!({"tools": [{"type": "function", "function": function}]});
    let tool = &offered_tools(ModelProtocol::OpenaiChat, &body)[0];
    assert_eq!((&*tool.name, &*tool.description), ("bash", "Runs."));
    assert_eq!(tool.schema, json!({"a": 1}));
}

#[test]
fn code_mode_declares_tools_with_their_parameters() {
    let arguments = "args: {\n  // A comment; with: a } brace.\n  cmd: string;\n  \
                     \"max-n\"?: { inner: \"};\"; };\n  [key: string]: unknown;\n}";
    let description = declare("patch", "input: string") + &declare("run", arguments);
    let body = json!({"tools": [{"type": "custom", "name": "exec", "description": description}]});
    let expected = [("exec", Direct), ("patch", Code), ("run", Code)];
    assert_offers(ModelProtocol::OpenaiResponses, &body, &expected);

    let tools = offered_tools(ModelProtocol::OpenaiResponses, &body);
    assert_eq!(tools[1].schema, json!({"type": "string"}));
    assert_eq!(tools[2].description, "It works.");
    let properties =
        json!({"cmd": {"type": "string"}, "max-n": {"typescript": "{ inner: \"};\"; }"}});
    assert_eq!(
        tools[2].schema,
        json!({"type": "object", "properties": properties, "required": ["cmd"]})
    );
}

#[test]
fn namespaces_may_be_offered_without_their_tools() {
    let sources = "It has tools from the following sources:\n- Own tools: Many.\n- my-db\nUse it.";
    let body = json!({
        "tools": [{"type": "tool_search", "description": sources}],
        "input": "<tools>\nDeferred tool namespaces:\n- mcp__web\n- team: Agents.\n</tools>",
    });
    assert_eq!(
        deferred_namespaces(ModelProtocol::OpenaiResponses, &body),
        ["mcp__my_db", "mcp__web", "team"]
    );
    assert_offers(ModelProtocol::OpenaiResponses, &body, &[("tool_search", Direct)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_broken_signature_does_not_hide_the_next_tool(parameter in r#"args: [{}";:?\\/\n aé]{0,30}"#) {
        let description = declare("broken", &parameter) + &declare("next", "args: { a: string; }");
        let tools = code_mode::read_declarations(&description);
        prop_assert_eq!(tools.len(), 2);
        prop_assert_eq!(&tools[1].schema["required"], &json!(["a"]));
    }
}
