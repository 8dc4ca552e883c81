//! This module serves a webhook on loopback, which keeps what is posted to it and can be made to fail.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::http::{self, HttpResponse};
use crate::support::project::Project;
use crate::support::wait::wait_until;

/// A webhook's URL is a secret. This part of it must appear in no log and no message.
pub(crate) const WEBHOOK_SECRET: &str = "s3cret";

/// A running webhook. Clones share its posts.
#[derive(Clone, Default)]
pub(crate) struct Webhook {
    texts: Arc<Mutex<Vec<String>>>,
    refusals_left: Arc<AtomicUsize>,
}

impl Webhook {
    /// Starts a webhook, and puts its URL into the project's variable `HOOK`.
    pub(crate) fn start(project: &mut Project) -> Self {
        let webhook = Self::default();
        let Self { texts, refusals_left } = webhook.clone();
        let port = http::serve(move |request| {
            let count_down = |left: usize| left.checked_sub(1);
            if refusals_left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, count_down).is_ok() {
                return HttpResponse::bytes("").with_status(503);
            }
            let message: Value = serde_json::from_slice(&request.body).unwrap();
            texts.lock().unwrap().push(message["text"].as_str().unwrap().to_owned());
            HttpResponse::bytes("")
        });
        project.set_env("HOOK", format!("http://127.0.0.1:{port}/{WEBHOOK_SECRET}"));
        webhook
    }

    /// Makes the webhook refuse this many posts from now on.
    pub(crate) fn refuse(&self, posts: usize) {
        self.refusals_left.store(posts, Ordering::SeqCst);
    }

    /// Returns the text of each post that it has taken, oldest first.
    pub(crate) fn texts(&self) -> Vec<String> {
        self.texts.lock().unwrap().clone()
    }

    /// Waits for the post with this number, counted from 1, and returns its text.
    #[track_caller]
    pub(crate) fn wait_for_post(&self, number: usize) -> String {
        wait_until("the webhook has the post", || self.texts().len() >= number);
        self.texts().remove(number - 1)
    }
}
