//! Volumes that are filled once and then only read.
//!
//! A volume's labels are fixed when it is made, so it cannot mark itself complete. An empty
//! second volume, its receipt, does that. Docker lets only the first creation of a name set its
//! labels, so processes that race to fill one key agree on a winner with no lock.

use std::collections::HashMap;

use bollard::errors::Error as DockerError;
use bollard::models::VolumeCreateRequest;
use bollard::query_parameters::{ListVolumesOptions, RemoveVolumeOptions};
use uuid::Uuid;

use super::engine::absent_as_none;
use super::{Engine, LABEL, SandboxError};

const CONTENT: &str = "canarygrid.content";
const NOTE: &str = "canarygrid.note";

/// A complete volume, with the note that was published beside it.
#[derive(Debug, Clone)]
pub(crate) struct Volume {
    pub(crate) name: String,
    pub(crate) note: String,
}

/// A volume being filled. Removed when dropped, unless it was published.
pub(crate) struct Draft {
    engine: Engine,
    pub(crate) name: String,
    published: bool,
}

impl Volume {
    pub(crate) async fn find(engine: &Engine, key: &str) -> Result<Option<Self>, SandboxError> {
        let docker = &engine.docker;
        let Some(receipt) = absent_as_none(docker.inspect_volume(&receipt_name(key)).await)? else {
            return Ok(None);
        };
        let volume = Self::named_by(receipt.labels);
        if absent_as_none(docker.inspect_volume(&volume.name).await)?.is_some() {
            return Ok(Some(volume));
        }
        absent_as_none(docker.remove_volume(&receipt.name, None::<RemoveVolumeOptions>).await)?;
        Ok(None)
    }

    pub(crate) async fn draft(engine: &Engine, title: &str) -> Result<Draft, SandboxError> {
        let (owner, name) =
            (engine.clone(), format!("canarygrid-{title}-{:08x}", Uuid::new_v4().as_fields().0));
        engine
            .create(async move {
                owner.docker.create_volume(request(&name, [(LABEL, "content")])).await?;
                Ok(Draft { engine: owner, name, published: false })
            })
            .await
    }

    /// Every volume with content, including drafts, whose note is empty.
    pub(crate) async fn all(engine: &Engine) -> Result<Vec<Self>, SandboxError> {
        let receipts = labelled(engine, format!("{LABEL}=receipt"))
            .await?
            .into_iter()
            .map(|receipt| Self::named_by(receipt.labels));
        let mut notes: HashMap<String, String> =
            receipts.map(|volume| (volume.name, volume.note)).collect();
        let contents = labelled(engine, format!("{LABEL}=content")).await?.into_iter();
        Ok(contents
            .map(|content| Self {
                note: notes.remove(&content.name).unwrap_or_default(),
                name: content.name,
            })
            .collect())
    }

    /// Gives `false`, and changes nothing, if a container is using it.
    pub(crate) async fn remove(&self, engine: &Engine) -> Result<bool, SandboxError> {
        let remove = async |name: &str| {
            absent_as_none(engine.docker.remove_volume(name, None::<RemoveVolumeOptions>).await)
        };
        if let Err(DockerError::DockerResponseServerError { status_code: 409, .. }) =
            remove(&self.name).await
        {
            return Ok(false);
        }
        for receipt in labelled(engine, format!("{CONTENT}={}", self.name)).await? {
            remove(&receipt.name).await?;
        }
        Ok(true)
    }

    fn named_by(mut labels: HashMap<String, String>) -> Self {
        Self {
            name: labels.remove(CONTENT).unwrap_or_default(),
            note: labels.remove(NOTE).unwrap_or_default(),
        }
    }
}

impl Draft {
    /// Gives the volume that stands under `key`: this one, unless another got there first.
    pub(crate) async fn publish(&mut self, key: &str, note: &str) -> Result<Volume, SandboxError> {
        let receipt =
            request(&receipt_name(key), [(LABEL, "receipt"), (CONTENT, &self.name), (NOTE, note)]);
        let volume = Volume::named_by(self.engine.docker.create_volume(receipt).await?.labels);
        self.published |= volume.name == self.name;
        Ok(volume)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.published {
            self.engine.remove(std::mem::take(&mut self.name), |docker, name| async move {
                docker.remove_volume(&name, None::<RemoveVolumeOptions>).await
            });
        }
    }
}

async fn labelled(
    engine: &Engine,
    label: String,
) -> Result<Vec<bollard::models::Volume>, SandboxError> {
    let options =
        ListVolumesOptions { filters: Some(HashMap::from([("label".to_owned(), vec![label])])) };
    Ok(engine.docker.list_volumes(Some(options)).await?.volumes.unwrap_or_default())
}

fn receipt_name(key: &str) -> String {
    format!("canarygrid-receipt-{:.24}", blake3::hash(key.as_bytes()).to_hex().as_str())
}

fn request<const N: usize>(name: &str, labels: [(&str, &str); N]) -> VolumeCreateRequest {
    let labels =
        labels.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    VolumeCreateRequest { name: Some(name.to_owned()), labels: Some(labels), ..Default::default() }
}
