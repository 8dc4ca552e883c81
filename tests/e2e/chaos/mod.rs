//! These tests kill, freeze, cut off or empty every part of a grid while a run is in progress.
//!
//! The run must still end with exactly one result for each trial, and no result may be lost or
//! changed after it was stored.

mod grid;
mod relay;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use self::grid::{ChaosGrid, GridFault};
use crate::support::checkpoint::Checkpoint;
use crate::support::project::Project;
use crate::support::servers::EventLog;
use crate::support::wait::wait_until;

/// The agent prints a UUID and a line break, so a lost or a doubled output has another length.
const AGENT_SCRIPT: &str = "cat /proc/sys/kernel/random/uuid";
const AGENT_OUTPUT_BYTES: usize = 37;

/// This maps the path of each stored `result.json` to its content.
type StoredResults = BTreeMap<PathBuf, String>;

#[test]
fn a_short_run_survives_every_kind_of_fault() {
    run_with_faults(160, &shuffle_faults(1, 1));
}

#[test]
#[ignore = "600 trials"]
fn a_long_run_survives_every_kind_of_fault_three_times() {
    let seed = std::env::var("CHAOS_SEED").map_or(2, |seed| seed.parse().unwrap());
    run_with_faults(600, &shuffle_faults(3, seed));
}

/// Returns every kind of fault `repeats` times, each with a random number that `seed` fixes.
fn shuffle_faults(repeats: usize, seed: u64) -> Vec<(GridFault, usize)> {
    let mut faults = Vec::new();
    for (position, fault) in GridFault::ALL.repeat(repeats).into_iter().enumerate() {
        let digest = blake3::hash(format!("{seed} {position}").as_bytes()).to_string();
        faults.push((fault, usize::from_str_radix(&digest[..8], 16).unwrap()));
    }
    faults.sort_by_key(|(_, random)| *random);
    faults
}

fn run_with_faults(trials: usize, faults: &[(GridFault, usize)]) {
    let project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, AGENT_SCRIPT);
    let mut grid = ChaosGrid::start(project);
    let mut client = grid.project.start(&format!(
        "run --arm agent.yaml agent.yaml --scenario task --trials {} --out run",
        trials / 2
    ));

    let mut earliest_results = StoredResults::new();
    for (position, &(fault, random)) in faults.iter().enumerate() {
        // Each fault gets an equal share of the trials to disturb. One trial is always held back,
        // so the run cannot end before the faults do, however fast the machine is.
        checkpoint.allow_first((position + 1) * (trials - 1) / faults.len());
        let results_needed = position * trials / faults.len() / 2;
        wait_until("the run has advanced", || read_results(&grid.project).len() > results_needed);

        for (path, result) in read_results(&grid.project) {
            earliest_results.entry(path).or_insert(result);
        }
        assert!(earliest_results.len() < trials, "the run ended before the faults did");
        eprintln!("{fault:?} with {} results", earliest_results.len());
        grid.inject(fault, random);
    }
    checkpoint.allow_all();
    client.wait().expect_code(0).expect_stdout(&format!("{trials} trials: {trials} passed"));

    let results = read_results(&grid.project);
    assert_eq!(results.len(), trials);
    assert_eq!(grid.project.find_files("run", "result.json").len(), trials);
    for (path, earliest) in &earliest_results {
        assert_eq!(&results[path], earliest, "{path:?} changed");
    }
    assert_acknowledged_attempts_are_the_results(&grid, &results);

    let attempts = grid.project.find_files("store", "attempt.json").len();
    eprintln!("{trials} trials took {attempts} attempts");
    assert!(attempts > trials, "no fault disturbed any trial");
    wait_until("no container is left", || {
        grid.workers.iter().all(|worker| worker.list_containers().is_empty())
    });
}

fn read_results(project: &Project) -> StoredResults {
    let mut results = StoredResults::new();
    for path in project.find_files("store", "result.json") {
        let content = fs::read_to_string(&path).unwrap();
        results.insert(path, content);
    }
    results
}

/// Checks each pass that a coordinator acknowledged to a worker against what the store holds.
fn assert_acknowledged_attempts_are_the_results(grid: &ChaosGrid, results: &StoredResults) {
    let events = grid.workers.iter().flat_map(|worker| worker.find_events("acknowledged"));
    let passes: Vec<_> = events.filter(|event| event["status"] == "passed").collect();
    assert!(!passes.is_empty(), "no worker logged an acknowledged pass");

    for event in passes {
        let run = event["span"]["run"].as_str().unwrap();
        let trial = event["span"]["trial"].as_str().unwrap();
        let trial_folder = grid.project.path(&format!("store/{run}/trials/{trial}"));
        let attempt_folder = trial_folder.join(format!("attempt-{}", event["span"]["attempt"]));

        let attempt = fs::read_to_string(attempt_folder.join("attempt.json")).unwrap();
        assert_eq!(attempt, results[&trial_folder.join("result.json")], "{attempt_folder:?}");
        let output = fs::read(attempt_folder.join("stdout.log")).unwrap();
        assert_eq!(output.len(), AGENT_OUTPUT_BYTES, "{attempt_folder:?}");
    }
}
