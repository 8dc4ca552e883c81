//! These tests check how a request is recognized, and where a provider on each platform takes it.
#![cfg(test)]

use canarygrid_wire::{
    CallError, ErrorCause, ModelAction, ModelEndpoint, ModelProtocol, Platform, ProviderAddress,
    ProviderPlace,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn build_address(
    protocol: ModelProtocol,
    platform: Option<Platform>,
    base_url: Option<&str>,
) -> ProviderAddress {
    let mut place = ProviderPlace::default();
    place.platform = platform;
    place.base_url = base_url.map(String::from);
    if matches!(platform, Some(Platform::Bedrock | Platform::Vertex)) {
        place.region = Some("r1".to_owned());
    }
    if platform == Some(Platform::Vertex) {
        place.project = Some("p1".to_owned());
    }
    ProviderAddress::new(protocol, &place).unwrap()
}

/// Returns the URL and the body with which a harness's request reaches the provider.
fn forward(address: &ProviderAddress, target: &str, mut body: Value) -> Option<(String, Value)> {
    let endpoint = ModelEndpoint::find("POST", target)?;
    endpoint.complete_body(&mut body);
    let query = target.split_once('?').unwrap_or_default().1;
    Some((address.write_request(&endpoint, query, &["b1"], &mut body)?, body))
}

#[test]
fn each_provider_gets_a_request_at_its_own_url() {
    use ModelProtocol::{AnthropicMessages, Gemini, OpenaiChat};
    use Platform::{Azure, Bedrock, Foundry, Vertex};

    for (protocol, platform, base_url, target, expected) in [
        (
            AnthropicMessages,
            None,
            Some("https://h/a/"),
            "/v1/messages?beta=true",
            "https://h/a/v1/messages?beta=true",
        ),
        (OpenaiChat, None, Some("https://h"), "/v1/responses", "https://h/v1/responses"),
        (
            OpenaiChat,
            None,
            Some("https://h/v4?a=1"),
            "/v1/responses?a=2",
            "https://h/v4/responses?a=1",
        ),
        (
            Gemini,
            None,
            Some("https://h"),
            "/v1beta/models/g:generateContent?key=k",
            "https://h/v1beta/models/g:generateContent",
        ),
        (
            AnthropicMessages,
            Some(Bedrock),
            None,
            "/v1/messages",
            "https://bedrock-runtime.r1.amazonaws.com/model/m%3A0/invoke",
        ),
        (
            AnthropicMessages,
            Some(Foundry),
            Some("https://h"),
            "/v1/messages",
            "https://h/anthropic/v1/messages",
        ),
        (
            OpenaiChat,
            Some(Azure),
            Some("https://h/openai/v1"),
            "/openai/responses?api-version=1",
            "https://h/openai/v1/responses",
        ),
        (
            OpenaiChat,
            Some(Azure),
            Some("https://h?api-version=2024-10-21"),
            "/v1/chat/completions",
            "https://h/openai/deployments/m%3A0/chat/completions?api-version=2024-10-21",
        ),
        (
            AnthropicMessages,
            Some(Vertex),
            None,
            "/v1/projects/x/locations/y/publishers/anthropic/models/c@1:rawPredict",
            "https://r1-aiplatform.googleapis.com/v1/projects/p1/locations/r1/publishers/anthropic/models/c@1:rawPredict",
        ),
    ] {
        let address = build_address(protocol, platform, base_url);
        assert_eq!(forward(&address, target, json!({"model": "m:0"})).unwrap().0, expected);
    }
}

#[test]
fn bedrock_gets_the_betas_in_the_body_and_neither_the_model_nor_the_stream() {
    let address = build_address(ModelProtocol::AnthropicMessages, Some(Platform::Bedrock), None);
    let (_, body) =
        forward(&address, "/v1/messages", json!({"model": "m", "stream": true})).unwrap();
    assert_eq!(body, json!({"anthropic_version": "bedrock-2023-05-31", "anthropic_beta": ["b1"]}));
}

#[test]
fn one_model_is_described_but_no_name_leads_to_another_path() {
    let find_action = |target| ModelEndpoint::find("GET", target).map(|endpoint| endpoint.action);
    assert_eq!(find_action("/v1/models/vendor/model"), Some(ModelAction::DescribeModel));
    for target in ["/v1/models/../files", "/v1/models/%2e%2E/files", "/v1/models/..\\files"] {
        assert_eq!(find_action(target), None, "{target}");
    }
}

#[test]
fn the_clouds_errors_are_classed_like_any_other() {
    let event = |kind: &str, message: &str| {
        format!(
            "data: {}\n\n",
            json!({"type": "error", "error": {"type": kind, "message": message}})
        )
    };
    let google = |code: u16, message: &str| {
        json!([{"error": {"code": code, "message": message}}]).to_string()
    };
    for (status, body, cause) in [
        (
            400,
            r#"{"message": "Input is too long for requested model."}"#.to_owned(),
            ErrorCause::Request,
        ),
        (
            400,
            r#"{"message": "The provided model identifier is invalid."}"#.to_owned(),
            ErrorCause::Provider,
        ),
        (403, r#"{"Message": "The security token is expired"}"#.to_owned(), ErrorCause::Key),
        (
            200,
            event("throttlingException", "Too many tokens, the request is too large"),
            ErrorCause::Provider,
        ),
        (
            200,
            event("validationException", "messages.1: roles must alternate"),
            ErrorCause::Request,
        ),
        (429, google(429, "Resource exhausted"), ErrorCause::Provider),
        (400, google(400, "API key not valid."), ErrorCause::Key),
        (404, r#"{"error": {"code": "DeploymentNotFound"}}"#.to_owned(), ErrorCause::Provider),
    ] {
        assert_eq!(CallError::find_in_response(status, &body).unwrap().cause, cause, "{body}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_models_name_stays_one_part_of_bedrocks_path(model in r"([./%?#\\]|2e|\PC){0,8}") {
        let platform = Some(Platform::Bedrock);
        let address = build_address(ModelProtocol::AnthropicMessages, platform, Some("http://h"));
        if let Some((url, _)) = forward(&address, "/v1/messages", json!({"model": model})) {
            let path = url.strip_prefix("http://h").unwrap();
            prop_assert_eq!(path.matches(['/', '?', '#', '\\']).count(), 3);
            prop_assert_eq!(ModelEndpoint::find("POST", path).unwrap().model, Some(model));
        }
    }
}
