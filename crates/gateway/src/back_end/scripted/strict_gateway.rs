//! This module refuses the requests that break a scenario's gateway rules.
//!
//! A refusal is worded like those of real gateways, because a harness may read it to recover.

use canarygrid_scenarios::GatewayRules;
use canarygrid_wire::ModelProtocol;
use hyper::{HeaderMap, StatusCode};
use serde_json::Value;

use super::thinking;
use crate::http::{BufferedRequest, CREDENTIAL_HEADERS, LocalResponse, name_error_kind};
use crate::record::Completion;

/// Returns the refusal of `request`, if it breaks a rule. `completion` is what it asks of a model.
pub(super) fn find_refusal(
    rules: &GatewayRules,
    request: &BufferedRequest,
    completion: Option<&Completion>,
) -> Option<LocalResponse> {
    let path = request.head.uri.path();
    let headers = &request.head.headers;

    let (status, reason) = if rules.refused_paths.iter().any(|refused| path.contains(refused)) {
        (StatusCode::NOT_FOUND, format!("{path} is not served"))
    } else if let Some(name) = find_missing_header(rules, headers) {
        (StatusCode::UNAUTHORIZED, format!("the `{name}` header is missing or wrong"))
    } else {
        let reason = find_refused_header(rules, headers)
            .or_else(|| find_refused_role(rules, &request.json))
            .or_else(|| find_refused_field(rules, &request.json))
            .or_else(|| find_broken_vendor_rule(rules, completion?, &request.json))?;
        (StatusCode::BAD_REQUEST, reason)
    };
    let protocol =
        completion.map_or(ModelProtocol::AnthropicMessages, |asked| asked.endpoint.protocol);
    Some(LocalResponse::vendor_error(protocol, status, name_error_kind(status), &reason))
}

fn list_values<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> {
    headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
}

fn find_missing_header<'a>(rules: &'a GatewayRules, headers: &HeaderMap) -> Option<&'a String> {
    let mut required = rules.required_headers.iter();
    let missing = required
        .find(|(name, pattern)| !list_values(headers, name).any(|value| pattern.is_match(value)));
    missing.map(|(name, _)| name)
}

fn find_refused_header(rules: &GatewayRules, headers: &HeaderMap) -> Option<String> {
    rules.refused_headers.iter().find_map(|(name, pattern)| {
        let found = list_values(headers, name).find_map(|value| pattern.find(value))?;
        // The refusal goes into the wire log, which holds no credentials.
        if CREDENTIAL_HEADERS.contains(&name.to_lowercase().as_str()) {
            return Some(format!("Unexpected value for the `{name}` header"));
        }
        Some(format!("Unexpected value(s) `{found}` for the `{name}` header"))
    })
}

fn find_refused_role(rules: &GatewayRules, body: &Value) -> Option<String> {
    let roles = rules.roles.as_ref()?;
    let list = if body["input"].is_array() { "input" } else { "messages" };
    body[list].as_array()?.iter().enumerate().find_map(|(index, message)| {
        let role = message["role"].as_str()?;
        if roles.iter().any(|accepted| accepted == role) {
            return None;
        }
        let accepted = roles.join("' or '");
        Some(format!("{list}.{index}.role: Input should be '{accepted}', and is '{role}'"))
    })
}

fn find_refused_field(rules: &GatewayRules, body: &Value) -> Option<String> {
    rules.refused_fields.iter().find_map(|pointer| {
        let names = pointer.split('/').skip(1);
        let names: Vec<String> =
            names.map(|name| name.replace("~1", "/").replace("~0", "~")).collect();
        let place = find_field(body, &names)?;
        Some(format!("{}: Extra inputs are not permitted", place.trim_end_matches('.')))
    })
}

/// Returns the place of the first field that `names` lead to, with a dot after each name.
fn find_field(value: &Value, names: &[String]) -> Option<String> {
    let Some((wanted, inner_names)) = names.split_first() else { return Some(String::new()) };
    let look_into = |name: &str, inner: &Value| {
        if wanted != "*" && wanted != name {
            return None;
        }
        Some(format!("{name}.{}", find_field(inner, inner_names)?))
    };
    match value {
        Value::Object(fields) => fields.iter().find_map(|(name, field)| look_into(name, field)),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, item)| look_into(&index.to_string(), item))
        }
        _ => None,
    }
}

/// Text that is not well-formed Unicode is not looked for, because such a body cannot be read as
/// JSON and has been refused already.
fn find_broken_vendor_rule(
    rules: &GatewayRules,
    completion: &Completion,
    body: &Value,
) -> Option<String> {
    if !rules.validates {
        return None;
    }
    if !thinking::is_unchanged_in(&completion.request) {
        return Some("Invalid `signature` in `thinking` block".to_owned());
    }
    completion.endpoint.protocol.check_vendor_rules(body).err()
}
