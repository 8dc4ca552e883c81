//! This module stands in for Bedrock. botocore checks each signature, and the binary stream is written
//! here from AWS's description of it.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::http::{HttpRequest, HttpResponse};
use crate::support::{process, repository};

pub(crate) const ACCESS_KEY: &str = "AKIATESTTESTTESTTEST";
pub(crate) const SECRET_KEY: &str = "not-a-real-secret-0f8e2a51c47d";
pub(crate) const SESSION_TOKEN: &str = "not-a-real-session-token-49b6";
pub(crate) const REGION: &str = "eu-west-1";

/// This prints the `Authorization` header that botocore would give the request.
const SIGN_SCRIPT: &str = r#"import json, sys
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
url, headers, body_file, region, *keys = sys.argv[1:]
headers = json.loads(headers)
names = headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
request = AWSRequest("POST", url, {name: headers[name] for name in names}, open(body_file, "rb").read())
request.context["timestamp"] = headers["x-amz-date"]
signer = SigV4Auth(Credentials(*keys), "bedrock", region)
text = signer.string_to_sign(request, signer.canonical_request(request))
print(f"AWS4-HMAC-SHA256 Credential={signer.scope(request)}, SignedHeaders={';'.join(names)}, "
      f"Signature={signer.signature(text, request)}")"#;

/// Answers as Bedrock would. `ask` passes a request in Anthropic's own form on to the model.
pub(crate) fn answer(
    request: &HttpRequest,
    ask: &dyn Fn(&str, Vec<u8>) -> HttpResponse,
) -> HttpResponse {
    let token = request.headers.get("x-amz-security-token").cloned().unwrap_or_default();
    if token != SESSION_TOKEN || !has_right_signature(request) {
        // AWS quotes the request that it expected, with the token in it.
        let message = format!("The signature does not match. x-amz-security-token:{token}");
        return HttpResponse::json(&json!({"message": message})).with_status(403);
    }

    let (model, operation) =
        request.target.strip_prefix("/model/").unwrap().split_once('/').unwrap();
    let mut body: Value = serde_json::from_slice(&request.body).unwrap();
    assert!(body.get("model").is_none() && body.get("stream").is_none());
    assert_eq!(body["anthropic_version"], "bedrock-2023-05-31");
    body["model"] = json!(model);
    body["stream"] = json!(operation == "invoke-with-response-stream");

    let response = ask("/v1/messages", body.to_string().into());
    if body["stream"] == false {
        return response;
    }
    let lines = str::from_utf8(response.body()).unwrap().lines();
    let events = lines.filter_map(|line| line.strip_prefix("data: "));
    let stream: Vec<u8> = events.flat_map(frame_event).collect();
    HttpResponse::new("application/vnd.amazon.eventstream", stream)
}

fn has_right_signature(request: &HttpRequest) -> bool {
    let botocore = repository::path("target/tools/botocore");
    assert!(botocore.exists(), "botocore is not installed; run scripts/install-test-tools");
    let body = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&body, &request.body).unwrap();

    let url = format!("http://{}{}", request.headers["host"], request.target);
    let mut python = Command::new("python3");
    python.args(["-S", "-c", SIGN_SCRIPT, &url, &json!(request.headers).to_string()]);
    python.arg(body.path()).args([REGION, ACCESS_KEY, SECRET_KEY]).env("PYTHONPATH", botocore);
    process::run(&mut python).expect_code(0).stdout.trim() == request.headers["authorization"]
}

/// A message is two lengths and their checksum, the headers, the payload, and the checksum of it all.
fn frame_event(event: &str) -> Vec<u8> {
    const STRING_TYPE: u8 = 7;
    let mut headers = Vec::new();
    for (name, value) in [(":event-type", "chunk"), (":message-type", "event")] {
        headers.push(name.len() as u8);
        headers
            .extend(name.bytes().chain([STRING_TYPE, 0, value.len() as u8]).chain(value.bytes()));
    }
    let payload = json!({"bytes": BASE64_STANDARD.encode(event), "p": "padding"}).to_string();

    let lengths = [headers.len() + payload.len() + 16, headers.len()];
    let mut message: Vec<u8> =
        lengths.iter().flat_map(|&length| (length as u32).to_be_bytes()).collect();
    append_checksum(&mut message);
    message.extend(headers.into_iter().chain(payload.bytes()));
    append_checksum(&mut message);
    message
}

fn append_checksum(bytes: &mut Vec<u8>) {
    let mut checksum = flate2::Crc::new();
    checksum.update(bytes);
    bytes.extend(checksum.sum().to_be_bytes());
}
