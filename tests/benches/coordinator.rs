//! This benchmark measures how many trials a second one coordinator on Redis can store.
//!
//! Its workers are simulated. Each reports a trial as soon as it is assigned one, so the coordinator
//! is the only limit.

use std::time::{Duration, Instant};

use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::{Heartbeat, Hello, Upload, WorkerMessage};
use canarygrid_scenarios::{Tree, TreeEntry};
use canarygrid_store::{ATTEMPT, Attempt, Outcome, PATCH, TRANSCRIPT, WIRE_LOG};
use futures::stream;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tonic::transport::Channel;

use crate::process::{BackgroundProcess, Result, find_free_address, run};
use crate::scratch::Scratch;

const WORKERS: usize = 1000;
const SMALL_RUN_TRIALS: usize = 10_000;
const LARGE_RUN_TRIALS: usize = 100_000;
const HEARTBEAT_PERIOD: Duration = Duration::from_secs(5);
const REPORTED_FILE_BYTES: usize = 2000;

pub(crate) fn compare_two_run_sizes(scratch: &Scratch) -> Result {
    raise_open_file_limit()?;
    scratch.write_no_op_scenario()?;

    let small_rate = measure_trials_per_second(scratch, SMALL_RUN_TRIALS)?;
    let large_rate = measure_trials_per_second(scratch, LARGE_RUN_TRIALS)?;
    println!("  a trial of the larger run costs {:.2} times as much", small_rate / large_rate);
    Ok(())
}

/// Every worker has its own connection, which is more than the usual limit allows.
fn raise_open_file_limit() -> Result {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit })?;
    Ok(())
}

fn measure_trials_per_second(scratch: &Scratch, trials: usize) -> Result<f64> {
    let redis_address = find_free_address()?;
    let mut redis_command = scratch.command("redis-server", "--bind 127.0.0.1");
    redis_command.args(["--port", &redis_address.port().to_string(), "--save", ""]);
    let redis = BackgroundProcess::start(redis_command)?;

    let store = format!("store-{trials}");
    let address = find_free_address()?;
    let coordinator = BackgroundProcess::start(scratch.canarygrid(&format!(
        "coordinator --store {store} --listen {address} --redis redis://{redis_address}"
    )))?;
    let url = format!("http://{address}");
    let run_client =
        |arguments: &str| run(scratch.canarygrid(&format!("{arguments} --coordinator {url}")));
    // A client waits for the coordinator, so this returns once it is ready.
    run_client("workers list")?;

    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    for number in 0..WORKERS {
        let client = runtime.block_on(WorkersClient::connect(url.clone()))?;
        runtime.spawn(simulate_worker(client, format!("worker-{number}"), pack_attempt()?));
    }

    let started = Instant::now();
    let name = run_client(&format!("run --arm nop --scenario no-op --trials {trials} --detach"))?;
    run_client(&format!("runs watch {name}"))?;
    let rate = trials as f64 / started.elapsed().as_secs_f64();

    let stored = run(scratch.shell(&format!("find {store} -name result.json | wc --lines")))?;
    if stored.trim().parse() != Ok(trials) {
        return Err(format!("{} of {trials} results were stored", stored.trim()).into());
    }
    println!(
        "  {trials} trials: {rate:.0} a second, with {:.0} MB of memory and {:.0} MB in Redis",
        coordinator.peak_memory_mb()?,
        redis.peak_memory_mb()?
    );
    Ok(rate)
}

/// Packs the files that a worker uploads for a small attempt that passed.
fn pack_attempt() -> Result<Vec<u8>> {
    let mut files = Tree::default();
    files.insert(ATTEMPT, TreeEntry::text(json!(Attempt::new(Outcome::Passed)).to_string()));
    for name in [TRANSCRIPT, WIRE_LOG, PATCH] {
        files.insert(name, TreeEntry::text(" ".repeat(REPORTED_FILE_BYTES)));
    }
    Ok(files.pack()?)
}

/// Acts as a worker with one slot, and reports `attempt` for every trial that it is assigned.
async fn simulate_worker(
    mut client: WorkersClient<Channel>,
    name: String,
    attempt: Vec<u8>,
) -> Result {
    let (outbox, outgoing) = futures::channel::mpsc::unbounded();
    let send = |kind| outbox.unbounded_send(WorkerMessage { kind: Some(kind) });
    send(FromWorker::Hello(Hello { id: name.clone(), name, slots: 1, ..Hello::default() }))?;
    let mut inbox = client.work(outgoing).await?.into_inner();

    // A heartbeat asks for a running total of assignments, not for a number of new ones.
    let mut wanted = 1;
    loop {
        send(FromWorker::Heartbeat(Heartbeat { wanted, ..Heartbeat::default() }))?;
        let Ok(message) = tokio::time::timeout(HEARTBEAT_PERIOD, inbox.message()).await else {
            continue;
        };
        let message = message?.ok_or("the coordinator closed the stream")?;
        if let Some(ToWorker::Assignment(assignment)) = message.kind {
            let upload = Upload { lease: assignment.lease, data: attempt.clone() };
            client.report(stream::iter([upload])).await?;
            wanted += 1;
        }
    }
}
