//! Finding, making and removing images.

use std::collections::HashMap;

use bollard::models::ContainerConfig;
use bollard::query_parameters::{
    BuildImageOptionsBuilder, CommitContainerOptionsBuilder, CreateImageOptions, ListImagesOptions,
    RemoveImageOptions, TagImageOptions,
};
use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use uuid::Uuid;

use super::engine::absent_as_none;
use super::{Engine, SandboxError};

#[derive(Debug, Clone)]
pub(crate) struct Image {
    pub(crate) id: String,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) workdir: Option<String>,
    pub(crate) user: Option<String>,
    pub(crate) entrypoint: Vec<String>,
}

/// Removed when dropped.
pub(crate) struct TemporaryImage {
    engine: Engine,
    pub(crate) name: String,
}

impl Engine {
    pub(crate) async fn image(&self, name: &str) -> Result<Option<Image>, SandboxError> {
        let Some(found) = absent_as_none(self.docker.inspect_image(name).await)? else {
            return Ok(None);
        };
        let config = found.config.unwrap_or_default();
        let pair = |setting: &String| {
            setting.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
        };
        Ok(Some(Image {
            id: found.id.unwrap_or_else(|| name.to_owned()),
            env: config.env.iter().flatten().filter_map(pair).collect(),
            workdir: config.working_dir.filter(|folder| !folder.is_empty()),
            entrypoint: config.entrypoint.unwrap_or_default(),
            user: config.user.filter(|user| !user.is_empty()),
        }))
    }

    pub(crate) async fn pull(&self, name: &str) -> Result<(), SandboxError> {
        // With no tag at all, Docker would pull every one.
        let is_tagged = name.rsplit('/').next().is_some_and(|last| last.contains(':'));
        let options = CreateImageOptions {
            from_image: Some(name.to_owned()),
            tag: (!is_tagged).then(|| "latest".to_owned()),
            ..Default::default()
        };
        Ok(self
            .docker
            .create_image(Some(options), None, None)
            .try_for_each(|_| async { Ok(()) })
            .await?)
    }

    pub(crate) async fn alias(&self, image: &str, alias: &str) -> Result<(), SandboxError> {
        Ok(self
            .docker
            .tag_image(image, Some(TagImageOptions { repo: Some(alias.to_owned()), tag: None }))
            .await?)
    }

    /// A failure gives the end of the build's output.
    pub(crate) async fn build(
        &self,
        name: &str,
        context: Vec<u8>,
        arguments: HashMap<String, String>,
    ) -> Result<(), String> {
        let options = BuildImageOptionsBuilder::new()
            .dockerfile("Dockerfile")
            .t(name)
            .forcerm(true)
            .networkmode("host")
            .buildargs(&arguments);
        let mut log = String::new();
        let mut progress = self.docker.build_image(
            options.build(),
            None,
            Some(bollard::body_full(context.into())),
        );
        while let Some(news) = progress
            .try_next()
            .await
            .map_err(|error| crate::last_lines(format!("{log}{error}").as_bytes(), 12))?
        {
            log.extend(news.stream);
        }
        Ok(())
    }

    pub(super) async fn commit(&self, container: &str, name: &str) -> Result<(), SandboxError> {
        let (repository, tag) = name.split_once(':').unwrap_or((name, "latest"));
        let options =
            CommitContainerOptionsBuilder::new().container(container).repo(repository).tag(tag);
        Ok(self
            .docker
            .commit_container(options.build(), ContainerConfig::default())
            .await
            .map(drop)?)
    }

    /// Removes our other images, unless they are in use, and counts them.
    pub(crate) async fn remove_images_but(&self, kept: &str) -> Result<usize, SandboxError> {
        let ours =
            ["canarygrid-base", "canarygrid-seed", "canarygrid-task"].map(String::from).to_vec();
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
