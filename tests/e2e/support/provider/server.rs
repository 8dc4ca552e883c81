//! This module runs the mock provider's server. It checks the key, asks the test for each reply,
//! and counts what it has served.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::reply::{MockReply, MockUsage};
use super::request::{MockProtocol, MockRequest};
use super::{anthropic_messages, openai_chat, openai_responses};
use crate::support::http::{self, HttpRequest, HttpResponse};
use crate::support::project::Project;

/// The mock provider accepts only this key.
pub(crate) const API_KEY: &str = "sk-test-0f8e2a51c47d49b6";

/// The project's settings take the key from this environment variable.
pub(crate) const API_KEY_VARIABLE: &str = "TEST_KEY";

/// A running mock provider.
pub(crate) struct MockProvider {
    protocol: MockProtocol,
    port: u16,
    history: Arc<ProviderHistory>,
}

/// What a mock provider has received and served so far.
#[derive(Default)]
struct ProviderHistory {
    requests: AtomicUsize,
    served_usage: Mutex<Vec<MockUsage>>,
}

impl MockProvider {
    /// Starts a provider that answers with what `choose_reply` returns. It becomes the project's
    /// only provider, under the name `test`, and the project's mode becomes live.
    pub(crate) fn start(
        project: &mut Project,
        protocol: MockProtocol,
        choose_reply: impl Fn(&MockRequest) -> MockReply + Send + Sync + 'static,
    ) -> Self {
        Self::start_server(project, protocol, move |request| Ok(choose_reply(request)))
    }

    /// Starts a provider that makes `tool_calls` in each conversation, and then says "Done.".
    pub(crate) fn start_with_calls(
        project: &mut Project,
        protocol: MockProtocol,
        tool_calls: Vec<MockReply>,
    ) -> Self {
        Self::start(project, protocol, move |request| MockReply::next_of(&tool_calls, request))
    }

    /// Starts a provider that refuses every call, with the status 401 and `message`.
    pub(crate) fn start_refusing(
        project: &mut Project,
        protocol: MockProtocol,
        message: String,
    ) -> Self {
        Self::start_server(project, protocol, move |_| Err(message.clone()))
    }

    /// Starts a provider like [`Self::start_with_calls`] that is reached through `front`, which gets
    /// each request and a function that passes a request on. `settings` is its entry under `providers`,
    /// to which the `base_url` is added.
    pub(crate) fn start_behind(
        project: &mut Project,
        protocol: MockProtocol,
        tool_calls: Vec<MockReply>,
        mut settings: Value,
        front: impl Fn(&HttpRequest, &dyn Fn(&str, Vec<u8>) -> HttpResponse) -> HttpResponse
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let history = Arc::new(ProviderHistory::default());
        let server_history = Arc::clone(&history);
        let port = http::serve(move |request| {
            front(request, &|path, body| {
                let headers = [("x-api-key".to_owned(), API_KEY.to_owned())].into();
                let request = HttpRequest { target: path.to_owned(), headers, body };
                answer(&request, &server_history, &|asked| {
                    Ok(MockReply::next_of(&tool_calls, asked))
                })
            })
        });

        let rest_of_url = settings["base_url"].as_str().unwrap_or_default();
        settings["base_url"] = json!(format!("http://127.0.0.1:{port}{rest_of_url}"));
        project.update_settings(json!({"mode": "live", "providers": {"test": settings}}));
        Self { protocol, port, history }
    }

    fn start_server(
        project: &mut Project,
        protocol: MockProtocol,
        decide: impl Fn(&MockRequest) -> Result<MockReply, String> + Send + Sync + 'static,
    ) -> Self {
        let history = Arc::new(ProviderHistory::default());
        let server_history = Arc::clone(&history);
        let port = http::serve(move |request| answer(request, &server_history, &decide));

        let provider = Self { protocol, port, history };
        project
            .update_settings(json!({"mode": "live", "providers": {"test": provider.settings()}}));
        project.set_env(API_KEY_VARIABLE, API_KEY);
        provider
    }

    /// Returns the entry that describes this provider under `providers` in the settings.
    pub(crate) fn settings(&self) -> Value {
        json!({
            "protocol": self.protocol.name(),
            "base_url": format!("http://127.0.0.1:{}", self.port),
            "api_key_env": API_KEY_VARIABLE,
        })
    }

    /// Returns how many requests of any kind have arrived, including the refused ones.
    pub(crate) fn request_count(&self) -> usize {
        self.history.requests.load(Ordering::SeqCst)
    }

    /// Returns how many model calls have had a reply.
    pub(crate) fn reply_count(&self) -> usize {
        self.history.served_usage.lock().unwrap().len()
    }

    /// Fails the test unless `trial` reports exactly the tokens of all the replies so far.
    #[track_caller]
    pub(crate) fn assert_served_the_tokens_of(&self, trial: &Value) {
        let served = self.history.served_usage.lock().unwrap().clone();
        assert!(!served.is_empty(), "the provider served nothing");
        let input: u64 = served.iter().map(|usage| usage.input()).sum();
        let output: u64 = served.iter().map(|usage| usage.output).sum();
        assert_eq!(trial["tokens_in"], input, "{trial}");
        assert_eq!(trial["tokens_out"], output, "{trial}");
    }
}

/// Answers one HTTP request. `decide` returns the reply, or the message of a refusal.
fn answer(
    http_request: &HttpRequest,
    history: &ProviderHistory,
    decide: &impl Fn(&MockRequest) -> Result<MockReply, String>,
) -> HttpResponse {
    let number = history.requests.fetch_add(1, Ordering::SeqCst) + 1;
    let path = http_request.target.split('?').next().unwrap_or_default();
    if !has_api_key(http_request) {
        return refuse(path, "no key");
    }
    if path == "/v1/messages/count_tokens" {
        return HttpResponse::json(&json!({"input_tokens": 10}));
    }
    let Some(protocol) = MockProtocol::from_path(path) else {
        return HttpResponse::bytes("no such endpoint").with_status(404);
    };

    let body = serde_json::from_slice(&http_request.body).unwrap();
    let request = MockRequest { protocol, body, number };
    let reply = match decide(&request) {
        Ok(reply) => reply,
        Err(message) => return refuse(path, &message),
    };

    let response = match protocol {
        MockProtocol::AnthropicMessages => anthropic_messages::build_response(&request, &reply),
        MockProtocol::OpenaiChat => openai_chat::build_response(&request, &reply),
        MockProtocol::OpenaiResponses => openai_responses::build_response(&request, &reply),
    };
    if let Some(fault) = reply.fault {
        return fault.apply(&request, response);
    }
    history.served_usage.lock().unwrap().push(reply.usage);
    response
}

fn has_api_key(request: &HttpRequest) -> bool {
    let bearer = format!("Bearer {API_KEY}");
    request.headers.get("authorization") == Some(&bearer)
        || request.headers.get("x-api-key").is_some_and(|key| key == API_KEY)
}

fn refuse(path: &str, message: &str) -> HttpResponse {
    let body = if path.starts_with("/v1/messages") {
        anthropic_messages::build_authentication_error(message)
    } else {
        openai_chat::build_authentication_error(message)
    };
    HttpResponse::json(&body).with_status(401)
}
