//! This benchmark measures the time that the sandbox's relay and the gateway add to a model call.
//!
//! One program, `caller.py`, makes the same calls to a provider on loopback in two ways: directly
//! from a plain container, and as the agent of a trial.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::json;

use crate::process::{BackgroundProcess, Result, run};
use crate::scratch::Scratch;

const CALLER: &str = include_str!("caller.py");
const CALLS: usize = 200;
const ROUNDS: usize = 5;
/// Memory is first read at this call, when the program has finished starting.
const EARLY_CALL: usize = 10;
const CALL_TIMEOUT: Duration = Duration::from_mins(1);

pub(crate) fn compare_with_a_direct_call(scratch: &Scratch) -> Result {
    let (url, answered_calls) = start_provider()?;
    let provider = json!({"protocol": "openai-chat", "base_url": url});
    let settings = json!({"mode": "live", "providers": {"local": provider}});
    scratch.write("canarygrid.yaml", &settings.to_string())?;
    let caller = ["python3", "-c", CALLER, &CALLS.to_string()];
    scratch.write("caller.yaml", &json!({"name": "caller", "command": caller}).to_string())?;
    scratch.write_no_op_scenario()?;
    let image = run(scratch.canarygrid("harnesses base-image"))?;

    // The caller prints the milliseconds of each call, one to a line.
    let mut direct_times = String::new();
    let mut relayed_times = String::new();
    let mut memory_mb = Vec::new();
    for round in 0..ROUNDS {
        let flags = format!("--rm --network host --env OPENAI_BASE_URL={url}");
        let mut container = scratch.command("docker", &format!("run {flags} {}", image.trim()));
        container.args(caller);
        direct_times += &run(container)?;
        // The direct calls must not be counted as the trial's.
        while answered_calls.try_recv().is_ok() {}

        memory_mb = run_trial(scratch, round, &answered_calls)?;
        relayed_times +=
            &scratch.read(&format!("{round}/trials/caller/no-op/1/attempt-1/stdout.log"))?;
    }

    let direct = find_median(&direct_times)?;
    let relayed = find_median(&relayed_times)?;
    let added = relayed - direct;
    println!("  {relayed:.2} ms at the median, and {direct:.2} ms direct: {added:.2} ms added");
    println!("  memory at the {EARLY_CALL}th and the {CALLS}th call: {memory_mb:.1?} MB");
    Ok(())
}

/// Runs the caller as a trial, and returns canarygrid's memory at an early call and at the last.
fn run_trial(scratch: &Scratch, round: usize, answered_calls: &Receiver<()>) -> Result<Vec<f64>> {
    let arguments = format!("run --arm caller.yaml --scenario no-op --out {round}");
    let mut canarygrid = BackgroundProcess::start(scratch.canarygrid(&arguments))?;

    let mut memory_mb = Vec::new();
    for call in 1..=CALLS {
        answered_calls.recv_timeout(CALL_TIMEOUT)?;
        if call == EARLY_CALL || call == CALLS {
            memory_mb.push(canarygrid.current_memory_mb()?);
        }
    }
    canarygrid.wait()?;
    Ok(memory_mb)
}

/// Starts a provider, and returns its URL and a channel with one message for each call it answers.
fn start_provider() -> Result<(String, Receiver<()>)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    let (sender, answered_calls) = channel();
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            // An error only means that the caller has closed this connection.
            answer_calls(connection, &sender).ok();
        }
    });
    Ok((url, answered_calls))
}

/// Answers every call on one connection at once, with the same streamed reply.
fn answer_calls(mut connection: TcpStream, answered_calls: &Sender<()>) -> Result {
    let response = build_response();
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection.try_clone()?);
    loop {
        skip_request(&mut reader)?;
        connection.write_all(response.as_bytes())?;
        answered_calls.send(())?;
    }
}

fn build_response() -> String {
    let delta = json!({"role": "assistant", "content": "Nothing was done. ".repeat(10)});
    let text = json!({"choices": [{"index": 0, "delta": delta}]});
    let end = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]});
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 25_000, "completion_tokens": 50}});
    let body = format!("data: {text}\n\ndata: {end}\n\ndata: {usage}\n\ndata: [DONE]\n\n");

    let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked";
    format!("{head}\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len())
}

/// Reads past one HTTP request.
fn skip_request(reader: &mut BufReader<TcpStream>) -> Result {
    let mut body_length = None;
    for line in reader.by_ref().lines() {
        let header = line?.to_lowercase();
        if header.is_empty() {
            break;
        }
        if let Some(length) = header.strip_prefix("content-length: ") {
            body_length = Some(length.parse()?);
        }
    }
    let body_length = body_length.ok_or("the caller closed the connection")?;
    reader.read_exact(&mut vec![0; body_length])?;
    Ok(())
}

fn find_median(lines: &str) -> Result<f64> {
    let mut values = Vec::new();
    for line in lines.lines() {
        values.push(line.parse()?);
    }
    if values.len() != CALLS * ROUNDS {
        return Err(format!("only {} calls were answered", values.len()).into());
    }
    values.sort_by(f64::total_cmp);
    Ok(values[values.len() / 2])
}
