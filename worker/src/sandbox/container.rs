//! How a container is confined, and the guard that removes it.

use std::collections::HashMap;

use bollard::models::{ContainerCreateBody, HealthConfig, HostConfig, HostConfigLogConfig};
use bollard::query_parameters::{
    CreateContainerOptions, RemoveContainerOptions, UploadToContainerOptions,
};
use canarygrid_scenarios::Tree;
use canarygrid_store::Resources;
use uuid::Uuid;

use super::{Engine, GUEST_FOLDER, LABEL, SandboxError};
use crate::locked;

/// What the guest needs to act for other users. A command that it starts has none of these.
const GUEST_CAPABILITIES: [&str; 6] =
    ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"];
const CPU_PERIOD_MICROSECONDS: i64 = 100_000;

pub(crate) enum Confinement<'a> {
    /// No network, and nothing writable but the `scratch` folders, each with its mode.
    Trial { resources: Resources, scratch: &'a [(&'a str, u32)] },
    /// No network, but Docker's usual powers for root, and a writable system.
    Rooted { resources: Resources },
    /// The host's network, to reach package indexes as the host does. No agent ever runs here.
    Builder,
}

pub(crate) struct Mount<'a> {
    pub(crate) volume: &'a str,
    pub(crate) at: &'a str,
    pub(crate) writable: bool,
}

/// Removed when dropped.
pub(crate) struct Container {
    pub(super) engine: Engine,
    pub(crate) name: String,
}

impl Container {
    pub(crate) async fn create(
        engine: &Engine,
        image: &str,
        mounts: &[Mount<'_>],
        confinement: &Confinement<'_>,
    ) -> Result<Self, SandboxError> {
        let bind = |mount: &Mount| {
            format!("{}:{}:{}", mount.volume, mount.at, if mount.writable { "rw" } else { "ro" })
        };
        let body = ContainerCreateBody {
            image: Some(image.to_owned()),
            entrypoint: Some(vec![format!("{GUEST_FOLDER}/guest")]),
            // An image's own command and health check have no business here.
            cmd: Some(Vec::new()),
            healthcheck: Some(HealthConfig {
                test: Some(vec!["NONE".to_owned()]),
                ..Default::default()
            }),
            user: Some("0:0".to_owned()),
            hostname: (!matches!(confinement, Confinement::Builder)).then(|| "sandbox".to_owned()),
            labels: Some(HashMap::from([(LABEL.to_owned(), engine.owner.clone())])),
            // When the worker's connection drops, the guest's input closes and Docker removes it.
            open_stdin: Some(true),
            stdin_once: Some(true),
            host_config: Some(HostConfig {
                auto_remove: Some(true),
                binds: Some(mounts.iter().map(bind).collect()),
                // The guest's output is our protocol, and holds every model call.
                log_config: Some(HostConfigLogConfig {
                    typ: Some("none".to_owned()),
                    config: None,
                }),
                security_opt: Some(vec!["no-new-privileges".to_owned()]),
                ..confinement.host_config()
            }),
            ..Default::default()
        };
        let name = format!("canarygrid-{}", Uuid::new_v4().simple());
        let options = CreateContainerOptions { name: Some(name.clone()), ..Default::default() };
        // Held before it exists, so that it is never taken for an orphan.
        locked(&engine.held).insert(name.clone());
        let container = Self { engine: engine.clone(), name };
        engine
            .create(async move {
                container.engine.docker.create_container(Some(options), body).await?;
                Ok(container)
            })
            .await
    }

    /// Works before the container starts, which is how a volume is first filled.
    pub(crate) async fn upload(&self, folder: &str, files: &Tree) -> Result<(), SandboxError> {
        let options = UploadToContainerOptions { path: folder.to_owned(), ..Default::default() };
        let archive = bollard::body_full(files.pack()?.into());
        Ok(self.engine.docker.upload_to_container(&self.name, Some(options), archive).await?)
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        locked(&self.engine.held).remove(&self.name);
        self.engine.remove(std::mem::take(&mut self.name), |docker, name| async move {
            docker
                .remove_container(
                    &name,
                    Some(RemoveContainerOptions { force: true, v: true, link: false }),
                )
                .await
        });
    }
}

impl Confinement<'_> {
    fn host_config(&self) -> HostConfig {
        match self {
            Self::Builder => {
                HostConfig { network_mode: Some("host".to_owned()), ..Default::default() }
            }
            Self::Rooted { resources } => limited(resources),
            Self::Trial { resources, scratch } => {
                let tmpfs = |(path, mode): &(&str, u32)| {
                    (
                        path.to_string(),
                        format!("exec,mode={mode:o},size={}m", resources.memory_mb / 2),
                    )
                };
                HostConfig {
                    readonly_rootfs: Some(true),
                    tmpfs: Some(scratch.iter().map(tmpfs).collect()),
                    cap_drop: Some(vec!["ALL".to_owned()]),
                    cap_add: Some(GUEST_CAPABILITIES.map(String::from).to_vec()),
                    ..limited(resources)
                }
            }
        }
    }
}

fn limited(resources: &Resources) -> HostConfig {
    let memory = Some(i64::from(resources.memory_mb) << 20);
    HostConfig {
        network_mode: Some("none".to_owned()),
        memory,
        memory_swap: memory,
        cpu_period: Some(CPU_PERIOD_MICROSECONDS),
        cpu_quota: Some((resources.cpus * CPU_PERIOD_MICROSECONDS as f64) as i64),
        pids_limit: Some(resources.processes.into()),
        ..Default::default()
    }
}
