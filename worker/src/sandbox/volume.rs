//! This module manages Docker volumes that are filled once and afterwards only read.
//!
//! A volume's labels are fixed when it is created, so a volume cannot mark itself as complete.
//! A second, empty volume does that. It is called the receipt: it is named after a key, and its
//! labels name the volume with the content. Only the first creation of a name sets its labels, so
//! processes that race to fill the same key agree on a winner without a lock.

use std::collections::HashMap;

use bollard::errors::Error as DockerError;
use bollard::models::{Volume as DockerVolume, VolumeCreateRequest};
use bollard::query_parameters::{ListVolumesOptions, RemoveVolumeOptions};
use uuid::Uuid;

use super::engine::{Engine, LABEL, none_if_missing};
use super::error::SandboxError;

/// This label of a receipt holds the name of the volume with the content.
const CONTENT_LABEL: &str = "canarygrid.content";
/// This label of a receipt holds the note that was published with the content.
const NOTE_LABEL: &str = "canarygrid.note";

/// A volume with content, and the note that was published with it.
#[derive(Debug, Clone)]
pub(crate) struct Volume {
    pub(crate) name: String,
    pub(crate) note: String,
}

/// A volume that is being filled. It is removed when this value is dropped, unless it was
/// published.
pub(crate) struct DraftVolume {
    engine: Engine,
    pub(crate) name: String,
    is_published: bool,
}

impl Volume {
    /// Returns the volume that was published under `key`, if it still exists.
    pub(crate) async fn find(engine: &Engine, key: &str) -> Result<Option<Self>, SandboxError> {
        let Some(receipt) = find_volume(engine, &receipt_name(key)).await? else {
            return Ok(None);
        };
        let volume = Self::from_receipt(&receipt);
        if find_volume(engine, &volume.name).await?.is_some() {
            return Ok(Some(volume));
        }

        // The content has been removed, and its receipt would block a new one under this key.
        remove_volume(engine, &receipt.name).await?;
        Ok(None)
    }

    /// Returns every volume with content. That includes drafts, whose note is empty.
    pub(crate) async fn list(engine: &Engine) -> Result<Vec<Self>, SandboxError> {
        let mut notes = HashMap::new();
        for receipt in list_volumes(engine, format!("{LABEL}=receipt")).await? {
            let volume = Self::from_receipt(&receipt);
            notes.insert(volume.name, volume.note);
        }

        let mut volumes = Vec::new();
        for content in list_volumes(engine, format!("{LABEL}=content")).await? {
            let note = notes.remove(&content.name).unwrap_or_default();
            volumes.push(Self { name: content.name, note });
        }
        Ok(volumes)
    }

    /// Removes the volume and its receipts. If a container is using it, this changes nothing and
    /// returns `false`.
    pub(crate) async fn remove(&self, engine: &Engine) -> Result<bool, SandboxError> {
        let removal = remove_volume(engine, &self.name).await;
        let is_in_use =
            matches!(removal, Err(DockerError::DockerResponseServerError { status_code: 409, .. }));
        if is_in_use {
            return Ok(false);
        }

        for receipt in list_volumes(engine, format!("{CONTENT_LABEL}={}", self.name)).await? {
            remove_volume(engine, &receipt.name).await?;
        }
        Ok(true)
    }

    fn from_receipt(receipt: &DockerVolume) -> Self {
        Self {
            name: receipt.labels.get(CONTENT_LABEL).cloned().unwrap_or_default(),
            note: receipt.labels.get(NOTE_LABEL).cloned().unwrap_or_default(),
        }
    }
}

impl DraftVolume {
    /// Creates an empty volume. Its name holds `title`, so that people can tell what it is for.
    pub(crate) async fn create(engine: &Engine, title: &str) -> Result<Self, SandboxError> {
        let (random_suffix, ..) = Uuid::new_v4().as_fields();
        let name = format!("canarygrid-{title}-{random_suffix:08x}");
        let request = build_create_request(&name, &[(LABEL, "content")]);

        let draft_engine = engine.clone();
        let creation = async move {
            draft_engine.docker.create_volume(request).await?;
            Ok(Self { engine: draft_engine, name, is_published: false })
        };
        engine.create_uninterrupted(creation).await
    }

    /// Marks the volume as complete under `key`, and returns it. If another process published a
    /// volume under that key first, this returns that volume instead.
    pub(crate) async fn publish(&mut self, key: &str, note: &str) -> Result<Volume, SandboxError> {
        let labels = [(LABEL, "receipt"), (CONTENT_LABEL, &self.name), (NOTE_LABEL, note)];
        let request = build_create_request(&receipt_name(key), &labels);
        let receipt = self.engine.docker.create_volume(request).await?;

        let winner = Volume::from_receipt(&receipt);
        if winner.name == self.name {
            self.is_published = true;
        }
        Ok(winner)
    }
}

impl Drop for DraftVolume {
    fn drop(&mut self) {
        if !self.is_published {
            self.engine.remove_in_background(self.name.clone(), |docker, name| async move {
                docker.remove_volume(&name, None::<RemoveVolumeOptions>).await
            });
        }
    }
}

async fn find_volume(engine: &Engine, name: &str) -> Result<Option<DockerVolume>, DockerError> {
    none_if_missing(engine.docker.inspect_volume(name).await)
}

/// Removes a volume, if it exists.
async fn remove_volume(engine: &Engine, name: &str) -> Result<(), DockerError> {
    none_if_missing(engine.docker.remove_volume(name, None::<RemoveVolumeOptions>).await)?;
    Ok(())
}

/// Returns the volumes that have `label`, which is written as `name=value`.
async fn list_volumes(engine: &Engine, label: String) -> Result<Vec<DockerVolume>, DockerError> {
    let filters = HashMap::from([("label".to_owned(), vec![label])]);
    let options = ListVolumesOptions { filters: Some(filters) };
    let response = engine.docker.list_volumes(Some(options)).await?;
    Ok(response.volumes.unwrap_or_default())
}

fn receipt_name(key: &str) -> String {
    let hash = blake3::hash(key.as_bytes()).to_hex();
    format!("canarygrid-receipt-{:.24}", hash.as_str())
}

fn build_create_request(name: &str, labels: &[(&str, &str)]) -> VolumeCreateRequest {
    let labels = labels.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    VolumeCreateRequest { name: Some(name.to_owned()), labels: Some(labels), ..Default::default() }
}
