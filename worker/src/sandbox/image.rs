//! Images made from a tar archive of their root folder.

use bollard::query_parameters::{CreateImageOptions, ListImagesOptions, RemoveImageOptions};
use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use uuid::Uuid;

use super::engine::absent_as_none;
use super::{Engine, SandboxError};

/// Removed when dropped.
pub(crate) struct TemporaryImage {
    engine: Engine,
    pub(crate) name: String,
}

impl Engine {
    pub(crate) async fn has_image(&self, name: &str) -> Result<bool, SandboxError> {
        Ok(absent_as_none(self.docker.inspect_image(name).await)?.is_some())
    }

    /// Removes our other images, unless they are in use, and counts them.
    pub(crate) async fn remove_images_but(&self, kept: &str) -> Result<usize, SandboxError> {
        let ours = ["canarygrid-base", "canarygrid-seed"].map(String::from).to_vec();
        let options = ListImagesOptions {
            filters: Some([("reference".to_owned(), ours)].into()),
            ..Default::default()
        };
        let mut removed = 0;
        let names = self
            .docker
            .list_images(Some(options))
            .await?
            .into_iter()
            .flat_map(|image| image.repo_tags);
        for name in names.filter(|name| name != kept && name.starts_with("canarygrid-")) {
            removed += usize::from(
                self.docker.remove_image(&name, None::<RemoveImageOptions>, None).await.is_ok(),
            );
        }
        Ok(removed)
    }

    pub(crate) async fn import(
        &self,
        name: &str,
        archive: impl Stream<Item = std::io::Result<Bytes>> + Send + 'static,
    ) -> Result<(), SandboxError> {
        let options = CreateImageOptions {
            from_src: Some("-".to_owned()),
            repo: Some(name.to_owned()),
            ..Default::default()
        };
        let progress =
            self.docker.create_image(Some(options), Some(bollard::body_try_stream(archive)), None);
        Ok(progress.try_for_each(|_| async { Ok(()) }).await?)
    }
}

impl TemporaryImage {
    pub(crate) async fn import(engine: &Engine, archive: Vec<u8>) -> Result<Self, SandboxError> {
        let image = Self {
            engine: engine.clone(),
            name: format!("canarygrid-seed:{}", Uuid::new_v4().simple()),
        };
        engine.import(&image.name, futures::stream::iter([Ok(archive.into())])).await?;
        Ok(image)
    }
}

impl Drop for TemporaryImage {
    fn drop(&mut self) {
        self.engine.remove(std::mem::take(&mut self.name), |docker, name| async move {
            docker.remove_image(&name, None::<RemoveImageOptions>, None).await.map(drop)
        });
    }
}
