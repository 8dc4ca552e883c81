//! One coordinator on Redis, with workers that report each trial the moment that they get it.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::{Heartbeat, Hello, Upload, WorkerMessage};
use canarygrid_scenarios::{Entry, Tree};
use canarygrid_store::{ATTEMPT, Attempt, Outcome, PATCH, TRANSCRIPT, WIRE_LOG};
use futures::stream;
use serde_json::json;

use crate::Result;
use crate::scratch::{Background, Scratch, run};

const WORKERS: usize = 1000;
const SIZES: [usize; 2] = [10_000, 100_000];
const HEARTBEAT: Duration = Duration::from_secs(5);

pub(crate) fn at_two_sizes(scratch: &Scratch) -> Result {
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
    setrlimit(Nofile, Rlimit { current: getrlimit(Nofile).maximum, ..getrlimit(Nofile) })?;
    scratch.write("task/scenario.yaml", "prompt: Do nothing.\nsuccess: 'true'\n")?;
    let (small, large) = (serve(scratch, SIZES[0])?, serve(scratch, SIZES[1])?);
    println!("  a trial of the larger run costs {:.2} times as much", small / large);
    Ok(())
}

/// Gives the trials a second.
fn serve(scratch: &Scratch, trials: usize) -> Result<f64> {
    let free_port = || TcpListener::bind("127.0.0.1:0")?.local_addr().map(|it| it.port());
    let (redis_port, port) = (free_port()?, free_port()?);
    let mut redis =
        scratch.command("redis-server", &format!("--bind 127.0.0.1 --port {redis_port}"));
    redis.args(["--save", ""]);
    let redis = Background::start(redis)?;
    let flags = format!(
        "--store {trials} --listen 127.0.0.1:{port} --redis redis://127.0.0.1:{redis_port}"
    );
    let coordinator = Background::start(scratch.canarygrid(&format!("coordinator {flags}")))?;
    let url = format!("http://127.0.0.1:{port}");
    let client =
        |arguments: &str| run(scratch.canarygrid(&format!("{arguments} --coordinator {url}")));
    client("workers list")?;

    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    for number in 0..WORKERS {
        let worker = runtime.block_on(WorkersClient::connect(url.clone()))?;
        runtime.spawn(work(worker, number, packed_attempt()?));
    }
    let started = Instant::now();
    let name = client(&format!("run --arm nop --scenario task --trials {trials} --detach"))?;
    client(&format!("runs watch {name}"))?;
    let rate = trials as f64 / started.elapsed().as_secs_f64();

    let stored = run(scratch.shell(&format!("find {trials} -name result.json | wc --lines")))?;
    if stored.trim().parse() != Ok(trials) {
        return Err(format!("{} of {trials} results were stored", stored.trim()).into());
    }
    let (ours, theirs) = (coordinator.memory_mb("VmHWM")?, redis.memory_mb("VmHWM")?);
    println!(
        "  {trials} trials: {rate:.0} a second, with {ours:.0} MB of memory and {theirs:.0} MB in Redis"
    );
    Ok(rate)
}

fn packed_attempt() -> Result<Vec<u8>> {
    let mut files = Tree::default();
    files.insert(ATTEMPT, Entry::text(json!(Attempt::new(Outcome::Passed)).to_string()));
    for name in [TRANSCRIPT, WIRE_LOG, PATCH] {
        files.insert(name, Entry::text(" ".repeat(2000)));
    }
    Ok(files.pack()?)
}

async fn work(
    mut client: WorkersClient<tonic::transport::Channel>,
    number: usize,
    attempt: Vec<u8>,
) -> Result {
    let (outbox, outgoing) = futures::channel::mpsc::unbounded();
    let send = |kind| outbox.unbounded_send(WorkerMessage { kind: Some(kind) });
    let name = format!("worker-{number}");
    send(FromWorker::Hello(Hello { id: name.clone(), name, slots: 1, ..Hello::default() }))?;
    let (mut inbox, mut wanted) = (client.work(outgoing).await?.into_inner(), 1);
    loop {
        send(FromWorker::Heartbeat(Heartbeat { wanted, ..Heartbeat::default() }))?;
        let Ok(message) = tokio::time::timeout(HEARTBEAT, inbox.message()).await else { continue };
        if let Some(ToWorker::Assignment(assignment)) = message?.ok_or("it hung up")?.kind {
            client
                .report(stream::iter([Upload { lease: assignment.lease, data: attempt.clone() }]))
                .await?;
            wanted += 1;
        }
    }
}
