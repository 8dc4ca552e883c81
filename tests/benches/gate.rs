//! This benchmark sets the time of a gate with every probe beside the work of the harness itself.

use std::time::Instant;

use serde_json::Value;
use walkdir::WalkDir;

use crate::process::{Result, run};
use crate::scratch::Scratch;

const BASELINE: &str = "claude-code@2.1.91";
const CANDIDATE: &str = "claude-code@2.1.92";

pub(crate) fn compare_with_the_harness(scratch: &Scratch) -> Result {
    // This installs both versions, so it is not timed.
    run(scratch.canarygrid(&format!("probe {BASELINE} {CANDIDATE} --only tools")))?;
    let cores = std::thread::available_parallelism()?.get() as f64;

    for (out, label) in
        [("first", "the first gate"), ("second", "with the baseline's findings kept")]
    {
        let gate = format!("gate --baseline {BASELINE} --candidate {CANDIDATE} --out {out}");
        let started = Instant::now();
        run(scratch.canarygrid(&gate))?;
        let seconds = started.elapsed().as_secs_f64();

        let harness_seconds = list_harness_seconds(scratch, out)?;
        let ideal_seconds = harness_seconds.iter().sum::<f64>() / cores;
        println!(
            "  {label}: {} trials in {seconds:.0} s, {:.2} times the harness's CPU time over {cores} cores",
            harness_seconds.len(),
            seconds / ideal_seconds
        );
    }
    Ok(())
}

/// Returns the processor time that the harness used in each attempt below `folder`.
fn list_harness_seconds(scratch: &Scratch, folder: &str) -> Result<Vec<f64>> {
    let mut seconds = Vec::new();
    for entry in WalkDir::new(scratch.path(folder)) {
        let entry = entry?;
        if entry.file_name() == "process.json" {
            let record: Value = serde_json::from_slice(&std::fs::read(entry.path())?)?;
            seconds.push(record["cpu_ms"].as_f64().ok_or("a record has no CPU time")? / 1000.0);
        }
    }
    Ok(seconds)
}
