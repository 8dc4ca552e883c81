//! The connection to Docker.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error as DockerError;
use tokio_util::task::TaskTracker;

use crate::from_env;

const PING_TIMEOUT: Duration = Duration::from_secs(10);
/// Importing an image can be silent for minutes.
const REQUEST_TIMEOUT: Duration = Duration::from_mins(20);

#[derive(Debug, Clone)]
pub struct Engine {
    pub(crate) docker: Docker,
    /// Creations and removals, which must finish even when their caller is cancelled.
    pub(super) chores: TaskTracker,
    /// What its containers are labelled with: a worker's name, or else the process id.
    pub(super) owner: String,
    /// The names of the containers that this process is using.
    pub(super) held: Arc<Mutex<HashSet<String>>>,
}

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error(
        "no Docker engine answers at {0}; start Docker, check that this user may use it, or set DOCKER_HOST"
    )]
    Unreachable(String),
    #[error("Docker: {0}")]
    Docker(#[from] DockerError),
    #[error("the container died, or was removed, before its work was done")]
    Died,
    #[error("inside the container: {0}")]
    Guest(String),
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

#[derive(Debug)]
pub struct Health {
    pub description: String,
    /// Why sandboxes would not work as they should, with the cure.
    pub fault: Option<String>,
    pub data_folder: std::path::PathBuf,
}

impl Engine {
    pub async fn connect() -> Result<Self, SandboxError> {
        let host = from_env("DOCKER_HOST");
        let host = host.unwrap_or_else(|| "unix:///var/run/docker.sock".to_owned());
        let connecting = async { Docker::connect_with_host(&host)?.negotiate_version().await };
        match tokio::time::timeout(PING_TIMEOUT, connecting).await {
            Ok(Ok(docker)) => Ok(Self {
                docker: docker.with_timeout(REQUEST_TIMEOUT),
                chores: TaskTracker::new(),
                owner: std::process::id().to_string(),
                held: Arc::default(),
            }),
            failure => {
                tracing::debug!(?failure, "cannot reach Docker");
                Err(SandboxError::Unreachable(host))
            }
        }
    }

    pub async fn health(&self) -> Result<Health, SandboxError> {
        let info = self.docker.info().await?;
        let architecture = info.architecture.unwrap_or_default();
        let limits = [
            ("memory", info.memory_limit),
            ("processes", info.pids_limit),
            ("CPU", info.cpu_cfs_quota),
        ];
        let unlimited = limits
            .iter()
            .find(|(_, works)| *works == Some(false))
            .map(|(what, _)| format!("it cannot limit {what}; enable that cgroup controller"));
        let foreign = (architecture != std::env::consts::ARCH)
            .then(|| format!("it runs on {architecture}; use a canarygrid built for that"));
        Ok(Health {
            description: format!(
                "Docker {}, {} cores",
                info.server_version.unwrap_or_default(),
                info.ncpu.unwrap_or_default()
            ),
            fault: foreign.or(unlimited),
            data_folder: info.docker_root_dir.unwrap_or_default().into(),
        })
    }

    /// Waits until every container and volume that was given up is gone. Call it before exiting.
    pub async fn settle(&self) {
        self.chores.close();
        self.chores.wait().await;
    }

    /// Runs `creation` to its end even if the caller is cancelled, so that its guard is dropped.
    pub(super) async fn create<T: Send + 'static>(
        &self,
        creation: impl Future<Output = Result<T, DockerError>> + Send + 'static,
    ) -> Result<T, SandboxError> {
        let (done, created) = tokio::sync::oneshot::channel();
        self.chores.spawn(async move { drop(done.send(creation.await)) });
        Ok(created.await.map_err(|_| SandboxError::Died)??)
    }

    /// Retries a removal in the background for as long as Docker reports a conflict.
    pub(super) fn remove<F>(
        &self,
        name: String,
        removal: impl Fn(Docker, String) -> F + Send + 'static,
    ) where
        F: Future<Output = Result<(), DockerError>> + Send,
    {
        const PAUSE: Duration = Duration::from_millis(50);
        const TRIES: usize = 1200;
        let docker = self.docker.clone();
        self.chores.spawn(async move {
            for _ in 0..TRIES {
                match absent_as_none(removal(docker.clone(), name.clone()).await) {
                    Ok(_) => return,
                    Err(DockerError::DockerResponseServerError { .. }) => {
                        tokio::time::sleep(PAUSE).await
                    }
                    Err(_) => break,
                }
            }
            tracing::warn!("could not remove {name} from Docker");
        });
    }
}

pub(super) fn absent_as_none<T>(result: Result<T, DockerError>) -> Result<Option<T>, DockerError> {
    match result {
        Err(DockerError::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
        other => other.map(Some),
    }
}
