//! This module takes out of a request everything that makes the provider use the web for the agent.
//!
//! Such a tool runs on the provider's servers, so the sandbox's lack of a network does not stop it.
//! The names here do not clash between protocols, so one list serves them all.

use serde_json::{Map, Value};

/// A provider's own tool reaches the web if its `type` starts with one of these.
const WEB_TOOL_TYPES: [&str; 9] = [
    "web_search",
    "web_fetch",
    "mcp",
    "x_search",
    "browser_search",
    "google_search",
    "url_context",
    "openrouter:web_",
    "web_extractor",
];
/// In Gemini's protocol, such a tool is an object with one of these keys.
const WEB_TOOL_KEYS: [&str; 8] = [
    "googleSearch",
    "google_search",
    "googleSearchRetrieval",
    "google_search_retrieval",
    "urlContext",
    "url_context",
    "mcpServers",
    "mcp_servers",
];

/// In Anthropic's protocol, a harness offers this tool to the model, and carries it out by asking
/// the provider for a search.
const SEARCH_THROUGH_PROVIDER: &str = "WebSearch";
/// These fields of a request turn on a search, or name remote MCP servers.
const WEB_FIELDS: [&str; 4] =
    ["web_search_options", "mcp_servers", "search_parameters", "enable_search"];
/// Providers refuse these fields in a request that offers no tool.
const FIELDS_THAT_NEED_TOOLS: [&str; 3] = ["tools", "tool_choice", "parallel_tool_calls"];
/// OpenRouter searches the web for a model whose name ends in this way.
const ONLINE_MODEL_SUFFIX: &str = ":online";

/// Removes the provider's web tools from the body of a request. Returns whether there were any.
pub fn remove_web_tools(body: &mut Value) -> bool {
    let Some(fields) = body.as_object_mut() else { return false };

    let mut has_changed = remove_search_options(fields);
    if let Some(Value::Array(items)) = fields.get_mut("input") {
        // In the Responses protocol, an item of the conversation can offer tools too.
        for item in items {
            has_changed |= remove_from_tools_of(item);
        }
    }

    if remove_from_tools_of(body) {
        has_changed = true;
        remove_references_to_missing_tools(body);
    }
    has_changed
}

/// Removes the ways of asking for a search that are not tools.
fn remove_search_options(fields: &mut Map<String, Value>) -> bool {
    let mut has_changed = false;
    for name in WEB_FIELDS {
        has_changed |= fields.shift_remove(name).is_some();
    }
    if let Some(Value::Array(plugins)) = fields.get_mut("plugins") {
        has_changed |= plugins.extract_if(.., |plugin| plugin["id"] == "web").count() > 0;
    }
    if let Some(Value::String(model)) = fields.get_mut("model")
        && let Some(offline_model) = model.strip_suffix(ONLINE_MODEL_SUFFIX)
    {
        *model = offline_model.to_owned();
        has_changed = true;
    }
    has_changed
}

/// Removes the web tools from the `tools` of `holder`, and from any namespace among them.
fn remove_from_tools_of(holder: &mut Value) -> bool {
    let Some(Value::Array(tools)) = holder.get_mut("tools") else { return false };

    let mut has_changed = false;
    for mut tool in std::mem::take(tools) {
        if let Some(fields) = tool.as_object_mut() {
            let count = fields.len();
            fields.retain(|key, _| !WEB_TOOL_KEYS.contains(&key.as_str()));
            has_changed |= fields.len() < count;
            if fields.is_empty() {
                continue;
            }
        }
        if is_web_tool(&tool) {
            has_changed = true;
            keep_cache_breakpoint(&tool, tools);
        } else {
            has_changed |= remove_from_tools_of(&mut tool);
            has_changed |= remove_container_network(&mut tool);
            tools.push(tool);
        }
    }
    has_changed
}

fn is_web_tool(tool: &Value) -> bool {
    let kind = tool["type"].as_str().unwrap_or_default();
    // The conversation may refer to a deferred tool, and is refused if that tool is missing. The
    // search that such a tool asks for is removed from a later request.
    let searches_through_provider = tool["name"] == SEARCH_THROUGH_PROVIDER
        && tool.get("input_schema").is_some()
        && tool["defer_loading"] != true;
    searches_through_provider || WEB_TOOL_TYPES.iter().any(|prefix| kind.starts_with(prefix))
}

/// Moves a removed tool's cache breakpoint to the tool before it, so that the bill does not rise.
fn keep_cache_breakpoint(removed: &Value, earlier_tools: &mut [Value]) {
    let previous = earlier_tools.iter_mut().rfind(|tool| tool["defer_loading"] != true);
    if let Some(breakpoint) = removed.get("cache_control")
        && let Some(Value::Object(previous)) = previous
    {
        previous.entry("cache_control").or_insert_with(|| breakpoint.clone());
    }
}

/// A container in which the provider runs code has no network unless the request gives it one.
fn remove_container_network(tool: &mut Value) -> bool {
    let mut has_changed = false;
    for name in ["container", "environment"] {
        if let Some(Value::Object(container)) = tool.get_mut(name) {
            has_changed |= container.shift_remove("network_policy").is_some();
        }
    }
    has_changed
}

/// Removes what a provider would refuse now that some tools are gone.
fn remove_references_to_missing_tools(body: &mut Value) {
    let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let is_choice_missing = match body.get_mut("tool_choice") {
        Some(choice) => {
            remove_from_tools_of(choice);
            is_web_tool(choice) || choice["tools"].as_array().is_some_and(Vec::is_empty)
        }
        None => false,
    };
    let is_chosen_name_missing = body["tool_choice"]["type"] == "tool" && {
        let mut tools = body["tools"].as_array().into_iter().flatten();
        !tools.any(|tool| tool["name"] == body["tool_choice"]["name"])
    };

    let Some(fields) = body.as_object_mut() else { return };
    if !has_tools {
        for name in FIELDS_THAT_NEED_TOOLS {
            fields.shift_remove(name);
        }
    } else if is_choice_missing || is_chosen_name_missing {
        fields.shift_remove("tool_choice");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn assert_becomes(mut body: Value, expected: Value) {
        assert!(remove_web_tools(&mut body));
        // The texts are compared, because the order of fields matters to a provider's cache.
        assert_eq!(body.to_string(), expected.to_string());
    }

    #[test]
    fn a_messages_request_loses_its_web_tools_and_keeps_its_cache_breakpoint() {
        assert_becomes(
            json!({
                "mcp_servers": [{"type": "url", "url": "https://example.com"}],
                "tools": [
                    {"name": "Bash", "input_schema": {}},
                    {"name": "WebSearch", "input_schema": {}},
                    {"type": "mcp_toolset", "mcp_server_name": "docs"},
                    {"type": "web_fetch_20250910", "name": "web_fetch", "cache_control": {"a": 1}},
                ],
                "tool_choice": {"type": "tool", "name": "web_fetch"},
                "model": "m",
            }),
            json!({
                "tools": [{"name": "Bash", "input_schema": {}, "cache_control": {"a": 1}}],
                "model": "m",
            }),
        );
    }

    #[test]
    fn a_request_with_no_other_tool_loses_the_fields_that_need_one() {
        let search = json!({"type": "web_search_20250305", "name": "web_search"});
        assert_becomes(
            json!({"model": "m", "tools": [search], "tool_choice": {"type": "any"}}),
            json!({"model": "m"}),
        );
    }

    #[test]
    fn a_responses_request_loses_its_web_tools_wherever_they_are() {
        let shell = json!({"type": "function", "name": "shell"});
        let search = json!({"type": "web_search_preview"});
        assert_becomes(
            json!({
                "input": [{"type": "additional_tools", "tools": [
                    {"type": "namespace", "tools": [search, shell]},
                ]}],
                "tools": [
                    {"type": "mcp", "server_url": "https://example.com"},
                    {"type": "code_interpreter", "container": {"network_policy": {}}},
                ],
                "tool_choice": {"type": "mcp", "server_label": "docs"},
            }),
            json!({
                "input": [{"type": "additional_tools", "tools": [
                    {"type": "namespace", "tools": [shell]},
                ]}],
                "tools": [{"type": "code_interpreter", "container": {}}],
            }),
        );
    }

    #[test]
    fn a_chat_request_loses_its_search_options() {
        assert_becomes(
            json!({"model": "m:online", "web_search_options": {}, "plugins": [{"id": "web"}]}),
            json!({"model": "m", "plugins": []}),
        );
    }

    #[test]
    fn a_tool_that_the_harness_runs_itself_stays_whatever_its_name() {
        let original = json!({"tools": [
            {"type": "function", "name": "web_search"},
            {"type": "function", "function": {"name": "WebSearch"}},
            {"name": "mcp__docs__find", "input_schema": {}},
            {"name": "WebSearch", "input_schema": {}, "defer_loading": true},
        ]});
        let mut body = original.clone();

        assert!(!remove_web_tools(&mut body));
        assert_eq!(body, original);
    }
}
