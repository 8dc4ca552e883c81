use std::num::NonZero;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;

use canarygrid_store::Requirement;
use canarygrid_worker::{Engine, Installer, Worker};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::grid::{Remote, link, standing_grant};
use crate::session::cores;
use crate::signals;

const MAX_WORKERS_PER_HOST: u32 = 1000;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    remote: Remote,
    /// How many trials to run at once [default: the number of cores]
    #[arg(long, value_name = "N", env = "CANARYGRID_JOBS")]
    jobs: Option<NonZero<u32>>,
    /// Unique among the workers of one Docker engine [default: the host's name]
    #[arg(long, value_name = "NAME", env = "CANARYGRID_NAME")]
    name: Option<String>,
    /// Something that a run can ask for, such as gpu or region=eu
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// What submitted plans may do here, beyond running agents with no network
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = permission_parser())]
    allow: Vec<Requirement>,
}

fn permission_parser() -> impl TypedValueParser<Value = Requirement> {
    PossibleValuesParser::new(["root", "egress", "private-egress", "builds"])
        .try_map(|word| serde_json::from_value(word.replace('-', "_").into()))
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let grant =
        standing_grant(config, args.labels.into_iter().map(Requirement::Label).chain(args.allow))?;
    let link = link(&args.remote.coordinator)?;
    let (name, _held) = take_name(args.name)?;
    let mut engine = Engine::connect().await?;
    let orphans = engine.succeed(&name).await?;
    tracing::info!(worker = name, orphans, "starting");
    let installer = Arc::new(Installer::new(engine.clone(), |step| tracing::info!("{step}")));
    let drain = signals::listen()?;
    let work = async {
        drain.run_until_cancelled(installer.prepare()).await.transpose()?;
        let worker = Worker { name, slots: args.jobs.unwrap_or_else(cores), installer, grant };
        Ok(worker.work(link, drain).await.map(|()| Exit::Pass)?)
    };
    let exit = work.await;
    engine.settle().await;
    exit
}

/// A worker removes the containers that bear its name, so it must not share one with a living
/// neighbour. An abstract socket is a lock that the kernel frees however its holder dies.
fn take_name(asked: Option<String>) -> Result<(String, UnixDatagram)> {
    let take = |name: String| {
        let key = canarygrid_scenarios::Digest::of(name.as_bytes());
        let address = SocketAddr::from_abstract_name(format!("canarygrid-worker-{key}")).ok()?;
        Some((name, UnixDatagram::bind_addr(&address).ok()?))
    };
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let numbered = (2..=MAX_WORKERS_PER_HOST).map(|number| format!("{host}-{number}"));
    let taken = match asked {
        Some(name) => take(name),
        None => std::iter::once(host.clone()).chain(numbered).find_map(take),
    };
    taken.ok_or_else(|| {
        Failure::input("a worker of this name runs here already; choose another --name")
    })
}
