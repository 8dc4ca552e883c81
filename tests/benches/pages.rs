//! This benchmark measures how much longer the dashboard takes to serve a large page than a small
//! one: a very long trial, and the trend of a year of nightly runs.

use std::net::SocketAddr;

use serde_json::{Value, json};

use crate::process::{BackgroundProcess, Result, find_free_address, run};
use crate::scratch::Scratch;

const NIGHTS: i64 = 365;
const SECONDS_PER_DAY: i64 = 86_400;
const SHORT_TRIAL_STEPS: usize = 10;
const LONG_TRIAL_STEPS: usize = 5000;
const REQUESTS_PER_PAGE: usize = 10;

pub(crate) fn compare_small_and_large_pages(scratch: &Scratch) -> Result {
    write_a_year_of_runs(scratch)?;
    let address = find_free_address()?;
    let server =
        BackgroundProcess::start(scratch.canarygrid(&format!("view runs --listen {address}")))?;
    // This page waits until the server has summarized every run, which it does only once.
    time_page_ms(scratch, address, "trends?format=json")?;

    let compare_pages = |title: String, small_page: &str, large_page: &str| -> Result {
        let small_ms = time_page_ms(scratch, address, small_page)?;
        let large_ms = time_page_ms(scratch, address, large_page)?;
        println!("  {title}: {large_ms:.0} ms, {:.0} times the small one's", large_ms / small_ms);
        Ok(())
    };
    compare_pages(format!("a trend of {NIGHTS} runs"), "trends?last=2", "trends")?;
    compare_pages(
        format!("a trial of {LONG_TRIAL_STEPS} steps"),
        "trial?run=1&scenario=bug_fix&trial=1&arm=nop",
        "trial?run=1&scenario=bug_fix&trial=1&arm=oracle",
    )?;
    println!("  {:.0} MB of memory at most", server.peak_memory_mb()?);
    Ok(())
}

/// Copies one real run for each night, and gives the first a short trial and a long one.
fn write_a_year_of_runs(scratch: &Scratch) -> Result {
    run(scratch.canarygrid("run --arm oracle nop --out night"))?;
    run(scratch.shell(&format!("mkdir runs; seq {NIGHTS} | xargs -I% cp -r night runs/%")))?;

    for night in 1..=NIGHTS {
        let created_at = jiff::Timestamp::from_second(night * SECONDS_PER_DAY)?;
        set_json_field(
            scratch,
            &format!("runs/{night}/plan.json"),
            "created_at",
            json!(created_at),
        )?;
    }
    for (arm, steps) in [("nop", SHORT_TRIAL_STEPS), ("oracle", LONG_TRIAL_STEPS)] {
        let transcript = format!("runs/1/trials/{arm}/bug_fix/1/attempt-1/transcript.json");
        set_json_field(scratch, &transcript, "steps", (1..=steps).map(build_step).collect())?;
    }
    Ok(())
}

fn set_json_field(scratch: &Scratch, path: &str, field: &str, value: Value) -> Result {
    let mut document: Value = serde_json::from_str(&scratch.read(path)?)?;
    document[field] = value;
    scratch.write(path, &document.to_string())
}

/// Builds one step of a transcript, with a tool call and its result.
fn build_step(number: usize) -> Value {
    let call =
        json!({"tool_call_id": "c", "function_name": "bash", "arguments": {"command": "make"}});
    let result = json!({"source_call_id": "c", "content": "one line of output\n".repeat(100)});
    json!({
        "step_id": number, "source": "agent", "message": "Next.",
        "tool_calls": [call], "observation": {"results": [result]},
    })
}

/// Returns the mean time that the server takes to answer a request for `page`.
fn time_page_ms(scratch: &Scratch, address: SocketAddr, page: &str) -> Result<f64> {
    let flags =
        "--silent --fail --retry 5 --retry-connrefused --output page --write-out %{time_total}";
    let mut total_seconds = 0.0;
    for _ in 0..REQUESTS_PER_PAGE {
        let printed = run(scratch.command("curl", &format!("{flags} {address}/{page}")))?;
        total_seconds += printed.parse::<f64>()?;
    }
    Ok(total_seconds * 1000.0 / REQUESTS_PER_PAGE as f64)
}
