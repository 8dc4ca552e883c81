//! This module decides whose fault an error is, from the provider's words.
//!
//! The status alone cannot decide. Providers answer 400 both to a prompt that is too long and to an
//! account with no credit, and an error inside a stream has no status. A wrong score is worse than
//! a retry, so an error is the harness's only if it is known to be about length or shape.
//!
//! Each phrase here is in lower case, and is looked for in the error's names and in its message.

use super::words::ErrorWords;

const BAD_REQUEST: u16 = 400;
const UNAUTHORIZED: u16 = 401;
const PAYMENT_REQUIRED: u16 = 402;
const FORBIDDEN: u16 = 403;
const CONTENT_TOO_LARGE: u16 = 413;
const UNPROCESSABLE_CONTENT: u16 = 422;
const TOO_MANY_REQUESTS: u16 = 429;

/// An error inside a stream has only its type. It would have come with this status otherwise.
const STATUS_BY_NAME: [(&str, u16); 7] = [
    ("authentication_error", UNAUTHORIZED),
    ("billing_error", PAYMENT_REQUIRED),
    ("permission_error", FORBIDDEN),
    ("request_too_large", CONTENT_TOO_LARGE),
    ("rate_limit_error", TOO_MANY_REQUESTS),
    ("throttlingException", TOO_MANY_REQUESTS),
    ("validationException", BAD_REQUEST),
];

const WRONG_KEY: &[&str] = &[
    "invalid_api_key",
    "invalid api key",
    "invalid x-api-key",
    "incorrect api key",
    "api key not valid",
    "api key expired",
];

/// The account cannot pay, has reached a limit, or may not do this.
const ACCOUNT: &[&str] = &[
    "billing",
    "budget has been exceeded",
    "budget_exceeded",
    "credit",
    "insufficient balance",
    "organization",
    "payment",
    "per min",
    "quota",
    "rate limit",
    "rate_limit",
    "spend limit",
    "spending limit",
    "subscription",
    "usage limit",
    "usage_limit",
    "your account",
    "your plan",
];

/// The provider has a problem of its own, or its filter has refused what the request says.
const SERVICE: &[&str] = &[
    "content_filter",
    "flagged",
    "model_not_found",
    "moderation",
    "overloaded",
    "content policy",
    "content_policy",
    "usage policy",
];

const LENGTH: &[&str] = &[
    "context length",
    "context limit",
    "context size",
    "context window",
    "context_length_exceeded",
    "contextwindowexceeded",
    "exceeds the maximum",
    "max_length",
    "maximum prompt length",
    "reduce the length",
    "too large",
    "is too long",
    "prompt too long",
    "input too long",
    "too many images",
];

/// These are the codes of a malformed request, the parts of a request, and the words of validators.
const SHAPE: &[&str] = &[
    "empty_array",
    "invalid_encrypted_content",
    "invalid_function_parameters",
    "invalid_image",
    "invalid_json",
    "invalid_type",
    "invalid_value",
    "missing_required_parameter",
    "previous_response_not_found",
    "unknown_parameter",
    "unsupported_parameter",
    "unsupported_value",
    "'input'",
    "'messages'",
    "anthropic-beta",
    "assistant message",
    "cache_control",
    "content block",
    "function call",
    "function_call",
    "input[",
    "input_schema",
    "max_tokens",
    "messages.",
    "messages:",
    "messages[",
    "required following item",
    "tool_call",
    "tool_choice",
    "tool_result",
    "tool_use",
    "tools.",
    "tools:",
    "tools[",
    "user message",
    "could not parse",
    "could not process image",
    "extra inputs",
    "field required",
    "input should be",
    "invalid json",
    "invalid schema",
    "invalid type",
    "invalid value",
    "malformed",
    "missing required",
    "must alternate",
    "not valid json",
    "unknown parameter",
    "unrecognized request argument",
    "unsupported parameter",
];

/// A cause says whose fault it is that a call failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorCause {
    /// The request is too long or malformed. The harness wrote it, so the trial is scored.
    Request,
    /// The provider does not accept the key. No trial can work until the user corrects it.
    Key,
    /// The provider, the account or the way between is at fault. Another attempt may work.
    Provider,
}

impl ErrorCause {
    /// Decides the cause of an error. The order of the tests matters: a rate limit, for example,
    /// can say that a request is "too large".
    pub(super) fn decide(words: &ErrorWords) -> Self {
        let text = format!("{} {}", words.names.join(" "), words.message).to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let status = words.status.or_else(|| find_status_by_name(&words.names));

        if status == Some(UNAUTHORIZED) || mentions(WRONG_KEY) {
            return Self::Key;
        }
        if matches!(status, Some(PAYMENT_REQUIRED | TOO_MANY_REQUESTS))
            || mentions(ACCOUNT)
            || mentions(SERVICE)
        {
            return Self::Provider;
        }
        // Gateways pass on an error of length with any status, even 500.
        if status == Some(CONTENT_TOO_LARGE) || mentions(LENGTH) {
            return Self::Request;
        }

        // The user chooses the model, and the harness writes every other field.
        let points_at_a_field = words.parameter.as_ref().is_some_and(|name| name != "model");
        let is_server_error = words.names.iter().any(|name| is_server_error(name));
        match status {
            Some(FORBIDDEN) => Self::Key,
            Some(UNPROCESSABLE_CONTENT) => Self::Request,
            Some(BAD_REQUEST) | None
                if !is_server_error && (points_at_a_field || mentions(SHAPE)) =>
            {
                Self::Request
            }
            _ => Self::Provider,
        }
    }
}

fn find_status_by_name(names: &[String]) -> Option<u16> {
    let (_, status) =
        STATUS_BY_NAME.into_iter().find(|(known, _)| names.iter().any(|name| name == known))?;
    Some(status)
}

fn is_server_error(name: &str) -> bool {
    matches!(name, "api_error" | "server_error" | "internal_error" | "internal_server_error")
        || matches!(name, "internalServerException" | "modelStreamErrorException" | "INTERNAL")
}
