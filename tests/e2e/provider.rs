//! A model provider on loopback.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use canarygrid_wire::{Endpoint, Protocol, Reply, Request, Usage};

use crate::project::Project;

pub(crate) const KEY: &str = "sk-test-0f8e2a51c47d49b6";

pub(crate) struct Provider {
    /// The usage of every reply served.
    served: Arc<Mutex<Vec<Usage>>>,
}

/// A reply, or a status with an error message.
pub(crate) type Answer = Result<Reply, (u16, String)>;

impl Provider {
    /// Starts a provider that accepts only [`KEY`], and makes it the project's live one.
    pub(crate) fn serve(
        project: &mut Project,
        protocol: Protocol,
        answer: impl Fn(&Request) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let settings =
            format!("{{ protocol: {protocol}, base_url: '{url}', api_key_env: TEST_KEY }}");
        project.write("canarygrid.yaml", &format!("mode: live\nproviders:\n  test: {settings}\n"));
        project.env.push(("TEST_KEY", KEY.to_owned()));

        let served = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((Arc::clone(&served), answer));
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || respond(connection, &shared.0, &shared.1));
            }
        });
        Self { served }
    }

    pub(crate) fn calls(&self) -> usize {
        self.served.lock().unwrap().len()
    }

    /// Tokens in and out.
    pub(crate) fn totals(&self) -> (u64, u64) {
        let served = self.served.lock().unwrap();
        (served.iter().map(Usage::input).sum(), served.iter().map(|usage| usage.output).sum())
    }
}

fn respond(
    mut connection: TcpStream,
    served: &Mutex<Vec<Usage>>,
    answer: &impl Fn(&Request) -> Answer,
) {
    let (head, body) = crate::site::read_request(&connection);
    let start: Vec<&str> = head[0].split(' ').collect();

    let outcome = match Endpoint::of(start[0], start[1]) {
        _ if !head.iter().any(|line| line.ends_with(KEY)) => Err((401, "no key".to_owned())),
        Some(Endpoint::Completion(protocol)) => {
            let request = protocol.read_request(&serde_json::from_slice(&body).unwrap());
            answer(&request).map(|reply| {
                served.lock().unwrap().push(reply.usage.unwrap_or_default());
                (request.stream, protocol.write_reply(&request, &reply, body.len()))
            })
        }
        _ => Ok((false, r#"{"input_tokens": 10}"#.to_owned())),
    };
    let (status, (stream, body)) = match outcome {
        Ok(response) => (200, response),
        Err((status, message)) => (status, (false, Protocol::write_error("api_error", &message))),
    };
    let kind = if stream { "text/event-stream" } else { "application/json" };
    write!(
        connection,
        "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\nconnection: close\r\n\r\n{body}"
    )
    .ok();
}

/// A reply with usage that no estimate would hit upon.
pub(crate) fn metered(mut reply: Reply) -> Answer {
    reply.usage =
        Some(Usage { uncached_input: 6, cache_read: 41_200, cache_write: 0, output: 301 });
    Ok(reply)
}

/// A shell command that makes one Chat Completions call through the gateway, whatever comes of it.
pub(crate) fn chat_call(stream: bool) -> String {
    format!(
        r#"python3 - <<'END' || true
import json, os, urllib.request
body = {{"model": "m", "stream": {}, "messages": [{{"role": "user", "content": "Write ok to answer.txt."}}]}}
try:
    print(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json.dumps(body).encode()).read())
except urllib.error.HTTPError as error:
    print(error.read())
END
"#,
        if stream { "True" } else { "False" }
    )
}
