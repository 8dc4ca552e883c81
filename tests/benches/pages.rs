//! How much longer the dashboard takes over a long trial, and over a year of runs.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::Result;
use crate::scratch::{Background, Scratch, run};

const NIGHTS: i64 = 365;
const STEPS: usize = 5000;
const VIEWS: usize = 10;

pub(crate) fn at_two_sizes(scratch: &Scratch) -> Result {
    run(scratch.canarygrid("run --arm oracle nop --out night"))?;
    run(scratch.shell(&format!("mkdir runs; seq {NIGHTS} | xargs -I% cp -r night runs/%")))?;
    let rewrite = |path: &str, field: &str, value: Value| {
        let mut file: Value = serde_json::from_slice(&std::fs::read(scratch.path(path))?)?;
        file[field] = value;
        scratch.write(path, &file.to_string())
    };
    for night in 1..=NIGHTS {
        let at = jiff::Timestamp::from_second(night * 86_400)?;
        rewrite(&format!("runs/{night}/plan.json"), "created_at", json!(at))?;
    }
    for (arm, steps) in [("nop", 10), ("oracle", STEPS)] {
        let transcript = format!("runs/1/trials/{arm}/bug_fix/1/attempt-1/transcript.json");
        rewrite(&transcript, "steps", (1..=steps).map(step).collect())?;
    }

    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let server = Background::start(scratch.canarygrid(&format!("view runs --listen {address}")))?;
    let milliseconds = |page: &str| -> Result<f64> {
        let flags =
            "--silent --fail --retry 5 --retry-connrefused --output page --write-out %{time_total}";
        let fetch = |_| {
            Ok(run(scratch.command("curl", &format!("{flags} {address}/{page}")))?
                .parse::<f64>()?)
        };
        Ok((0..VIEWS).map(fetch).sum::<Result<f64>>()? * 1000.0 / VIEWS as f64)
    };
    // Waits for every run's summary.
    milliseconds("trends?format=json")?;
    let trial = "trial?run=1&scenario=bug_fix&trial=1&arm=";
    for (what, small, large) in [
        (format!("a trend of {NIGHTS} runs"), "trends?last=2".to_owned(), "trends".to_owned()),
        (format!("a trial of {STEPS} steps"), format!("{trial}nop"), format!("{trial}oracle")),
    ] {
        let (small, large) = (milliseconds(&small)?, milliseconds(&large)?);
        println!("  {what}: {large:.0} ms, {:.0} times the small one's", large / small);
    }
    println!("  {:.0} MB of memory at most", server.memory_mb("VmHWM")?);
    Ok(())
}

fn step(number: usize) -> Value {
    let call =
        json!({"tool_call_id": "c", "function_name": "bash", "arguments": {"command": "make"}});
    let result = json!({"source_call_id": "c", "content": "one line of output\n".repeat(100)});
    json!({
        "step_id": number, "source": "agent", "message": "Next.",
        "tool_calls": [call], "observation": {"results": [result]},
    })
}
