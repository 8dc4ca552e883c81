//! This module posts a notice to a Slack-compatible webhook.

use std::time::Duration;

use canarygrid_worker::from_env;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use serde_json::{Value, json};

use super::notice::Notice;

const POST_TIMEOUT: Duration = Duration::from_secs(20);

/// A webhook. Its URL is a secret, so nothing here shows it.
pub(crate) struct Webhook(Url);

/// A webhook did not take a post.
#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    /// The wrapped error must not have the URL.
    #[error("the webhook: {0}")]
    Unreachable(reqwest::Error),
    #[error("the webhook answered {0}")]
    Refused(StatusCode),
}

impl Webhook {
    /// Reads the URL from the environment. A user may have pasted it in place of the variable's name,
    /// so the error repeats neither.
    pub(crate) fn from_env(variable: &str) -> Result<Self, &'static str> {
        let url = from_env(variable).and_then(|url| url.trim().parse().ok());
        url.map(Self).ok_or("`webhook_env` must name a variable that holds a URL")
    }

    /// Posts the notice. If the webhook objects to its text, it gets just the first and last lines.
    pub(crate) async fn post(&self, notice: &Notice) -> Result<(), WebhookError> {
        match self.send(notice).await {
            Err(WebhookError::Refused(StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE)) => {
                self.send(&notice.shorten()).await
            }
            result => result,
        }
    }

    async fn send(&self, notice: &Notice) -> Result<(), WebhookError> {
        let send = async {
            // A redirected post loses its body, and the page at the end may still answer 200.
            let client =
                Client::builder().timeout(POST_TIMEOUT).redirect(Policy::none()).build()?;
            client.post(self.0.clone()).json(&to_slack_message(notice)).send().await
        };
        let status =
            send.await.map_err(|error| WebhookError::Unreachable(error.without_url()))?.status();
        if status.is_success() { Ok(()) } else { Err(WebhookError::Refused(status)) }
    }
}

/// Escapes the text for Slack, which shows `text` and ignores the notice's other fields.
fn to_slack_message(notice: &Notice) -> Value {
    let Notice { run, verdict, alert, text, .. } = notice;
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({"run": run, "verdict": verdict, "alert": alert, "text": text, "mrkdwn": false, "unfurl_links": false})
}

#[cfg(test)]
mod tests {
    use axum::Router;
    use axum::extract::DefaultBodyLimit;
    use axum::response::Redirect;
    use axum::routing::{get, post};

    use super::*;
    use crate::test_support::install_tls;

    #[tokio::test]
    async fn a_redirect_is_no_post_and_a_message_that_is_too_long_is_shortened() {
        install_tls();
        let routes = Router::new()
            .route("/moved", post(async || Redirect::to("/login")))
            .route("/login", get(async || "Log in."))
            .route("/small", post(async |_body: String| ()).layer(DefaultBodyLimit::max(2000)));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(axum::serve(listener, routes).into_future());
        let webhook = |path| Webhook(format!("http://{address}/{path}").parse().unwrap());
        let notice = Notice::for_error("nightly", &"why ".repeat(1000)).with_link("there");

        assert!(matches!(webhook("moved").post(&notice).await, Err(WebhookError::Refused(_))));
        webhook("small").post(&notice).await.unwrap();
    }

    #[test]
    fn text_from_a_trial_cannot_use_the_markup_of_slack() {
        let message = to_slack_message(&Notice::for_error("nightly", "<!channel> & more"));

        assert_eq!(message["text"], "nightly has no verdict: &lt;!channel&gt; &amp; more");
        assert_eq!(message["mrkdwn"], false);
    }
}
