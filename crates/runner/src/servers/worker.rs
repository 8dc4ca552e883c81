//! This module runs a worker for a remote grid. It gives the worker its capabilities and a name of
//! its own, and connects it to Docker.

use std::num::NonZero;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;

use canarygrid_proto::Link;
use canarygrid_scenarios::Digest;
use canarygrid_store::{Requirement, WorkerLimits};
use canarygrid_worker::{Engine, Installer, Worker};
use tokio_util::sync::CancellationToken;

use super::error::ServerError;
use super::worker_limits::LimitOptions;
use crate::capabilities;
use crate::grid::{GridError, build_link};
use crate::session::count_cores;
use crate::settings::Settings;

const MAX_WORKERS_PER_HOST: u32 = 1000;

/// The operator's choices for a worker.
pub struct WorkerOptions {
    /// This is the URL of a coordinator, or of several separated by commas.
    pub coordinator: String,
    /// This many trials run at once. The default is the number of cores.
    pub jobs: Option<NonZero<u32>>,
    /// The default is the host's name.
    pub name: Option<String>,
    pub labels: Vec<String>,
    /// These say what submitted plans may do on this machine.
    pub permissions: Vec<Requirement>,
    pub limits: LimitOptions,
}

/// A worker that has its name and its Docker engine, and is ready to take trials.
pub struct GridWorker {
    worker: Worker,
    limits: WorkerLimits,
    engine: Engine,
    link: Link,
    name_lock: UnixDatagram,
}

impl GridWorker {
    /// Connects to Docker, and removes whatever a dead worker of the same name left there.
    pub async fn open(options: WorkerOptions, settings: &Settings) -> Result<Self, ServerError> {
        let labels = options.labels.into_iter().map(Requirement::Label);
        let capabilities =
            capabilities::build_for_grid_worker(settings, labels.chain(options.permissions))?;
        let link = build_link(&options.coordinator)?;
        let (name, name_lock) = claim_name(options.name)?;

        let mut engine = Engine::connect().await?;
        let orphans = engine.claim_worker_name(&name).await?;
        let limits = options.limits.into_limits(engine.size().await?);
        tracing::info!(worker = name, orphans, limits = ?limits.resources, "starting");
        if !settings.pass_env.is_empty() && limits.pass_env_to.is_empty() {
            tracing::warn!("no run may read `pass_env`; name the submitters with --pass-env-to");
        }

        let worker = Worker {
            name,
            slots: options.jobs.unwrap_or_else(count_cores),
            installer: Arc::new(Installer::new(engine.clone(), |step| tracing::info!("{step}"))),
            grant: capabilities,
        };
        Ok(Self { worker, limits, engine, link, name_lock })
    }

    /// Runs trials until `drain` is cancelled and the last of them has ended.
    pub async fn serve(self, drain: CancellationToken) -> Result<(), ServerError> {
        let result = prepare_and_work(self.worker, self.limits, self.link, drain).await;
        self.engine.wait_for_cleanup().await;
        drop(self.name_lock);
        result
    }
}

async fn prepare_and_work(
    worker: Worker,
    limits: WorkerLimits,
    link: Link,
    drain: CancellationToken,
) -> Result<(), ServerError> {
    if let Some(Err(error)) = drain.run_until_cancelled(worker.installer.prepare()).await {
        return Err(error.into());
    }
    worker.work_within(limits, link, drain).await.map_err(GridError::from)?;
    Ok(())
}

/// Claims the requested name, or else the host's name with a number added if that is taken.
///
/// A worker removes the containers that bear its name, so two living workers must not share one.
fn claim_name(requested: Option<String>) -> Result<(String, UnixDatagram), ServerError> {
    let candidates = match requested {
        Some(name) => vec![name],
        None => {
            let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
            let numbered = (2..=MAX_WORKERS_PER_HOST).map(|number| format!("{host}-{number}"));
            std::iter::once(host.clone()).chain(numbered).collect()
        }
    };
    for name in candidates {
        if let Some(lock) = lock_name(&name) {
            return Ok((name, lock));
        }
    }
    Err(ServerError::WorkerNameTaken)
}

/// Locks a name with an abstract socket, which the kernel frees however its holder dies.
fn lock_name(name: &str) -> Option<UnixDatagram> {
    let digest = Digest::of(name.as_bytes());
    let address = SocketAddr::from_abstract_name(format!("canarygrid-worker-{digest}")).ok()?;
    UnixDatagram::bind_addr(&address).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::assert_bad_input;

    #[test]
    fn a_name_is_taken_for_as_long_as_its_lock_is_held() {
        let name = uuid::Uuid::new_v4().to_string();

        let claimed = claim_name(Some(name.clone())).unwrap();
        assert_bad_input(claim_name(Some(name.clone())), "runs here already");

        drop(claimed);
        claim_name(Some(name)).unwrap();
    }
}
