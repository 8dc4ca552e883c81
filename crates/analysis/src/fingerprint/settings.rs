//! This module reads a request's settings, which are its headers and all the fields of its body
//! except the conversation.

use std::collections::BTreeMap;

use canarygrid_wire::Call;
use serde_json::{Value, json};

use super::fields::{Component, FieldValue, Fields};
use super::mask::Mask;

/// Each entry gives a component, a field of it, and the names that the protocols have for the field.
pub(super) const KNOWN_SETTINGS: [(Component, &str, &[&str]); 16] = [
    (Component::Sampling, "model", &["model"]),
    (
        Component::Sampling,
        "effort",
        &["output_config.effort", "reasoning_effort", "reasoning.effort"],
    ),
    (Component::Sampling, "thinking", &["thinking", "generationConfig.thinkingConfig"]),
    (Component::Sampling, "temperature", &["temperature", "generationConfig.temperature"]),
    (Component::Sampling, "top_p", &["top_p", "generationConfig.topP"]),
    (Component::Sampling, "top_k", &["top_k", "generationConfig.topK"]),
    (
        Component::Sampling,
        "max_tokens",
        &[
            "max_tokens",
            "max_completion_tokens",
            "max_output_tokens",
            "generationConfig.maxOutputTokens",
        ],
    ),
    (Component::Sampling, "stop", &["stop", "stop_sequences", "generationConfig.stopSequences"]),
    (Component::Sampling, "verbosity", &["verbosity", "text.verbosity"]),
    (
        Component::Sampling,
        "frequency_penalty",
        &["frequency_penalty", "generationConfig.frequencyPenalty"],
    ),
    (
        Component::Sampling,
        "presence_penalty",
        &["presence_penalty", "generationConfig.presencePenalty"],
    ),
    (Component::Compaction, "context_management", &["context_management"]),
    (Component::Tools, "choice", &["tool_choice", "toolConfig"]),
    (Component::Tools, "parallel", &["parallel_tool_calls"]),
    (Component::Cache, "key", &["prompt_cache_key"]),
    (Component::Cache, "automatic", &["cache_control"]),
];

/// These fields of a request hold the conversation, and are not settings.
pub(super) const CONVERSATION_FIELDS: [&str; 7] =
    ["tools", "system", "messages", "instructions", "input", "systemInstruction", "contents"];

/// These fields of a request are objects in which each member is a setting of its own.
const SETTING_GROUPS: [&str; 6] =
    ["output_config", "reasoning", "text", "metadata", "client_metadata", "generationConfig"];

/// These headers say nothing about the harness.
const TRANSPORT_HEADERS: [&str; 3] = ["content-length", "host", "connection"];

/// Adds the settings in a request's body. An unknown one goes under `telemetry`, where a change is
/// shown but does not block.
pub(super) fn add_settings(fields: &mut Fields, body: &Value, mask: &Mask) {
    let mut settings = collect_settings(body);
    for (component, field, names) in KNOWN_SETTINGS {
        for value in names.iter().filter_map(|name| settings.remove(*name)) {
            // The cache key is the only known setting that varies between runs.
            let value = if field == "key" { mask.json(value) } else { value.clone() };
            fields.set(component, field, FieldValue::Setting(value));
        }
    }
    for (name, value) in settings {
        fields.set(Component::Telemetry, name, FieldValue::Setting(mask.json(value)));
    }
}

fn collect_settings(body: &Value) -> BTreeMap<String, &Value> {
    let mut settings = BTreeMap::new();
    for (name, value) in body.as_object().into_iter().flatten() {
        if let Value::Object(group) = value
            && SETTING_GROUPS.contains(&name.as_str())
        {
            settings
                .extend(group.iter().map(|(member, value)| (format!("{name}.{member}"), value)));
        } else if !CONVERSATION_FIELDS.contains(&name.as_str()) {
            settings.insert(name.clone(), value);
        }
    }
    settings
}

/// Adds a call's headers. A list of beta features gets one line for each feature.
pub(super) fn add_headers(fields: &mut Fields, call: &Call, mask: &Mask) {
    for (name, value) in call.headers.iter() {
        if TRANSPORT_HEADERS.contains(&name.as_str()) {
            continue;
        }
        let masked = mask.value(value);
        let value = if name.ends_with("-beta") {
            FieldValue::Lines(masked.split(',').map(|feature| feature.trim().to_owned()).collect())
        } else {
            FieldValue::Setting(json!(masked))
        };
        fields.set(Component::Telemetry, format!("header.{name}"), value);
    }
}
