//! Objects in an S3 bucket, behind the same blocking calls as files.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use tokio::runtime::Handle;

use super::IfPresent;
use crate::StoreError;

/// Callers retry too, and they can say why they wait.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Key {
    bucket: Arc<Bucket>,
    path: String,
}

struct Bucket {
    name: String,
    client: AmazonS3,
    runtime: Handle,
}

impl Key {
    /// `address` is `bucket/prefix`. The endpoint and credentials come from the `AWS_` variables.
    pub(crate) fn open(address: &str, runtime: Handle) -> Result<Self, StoreError> {
        let (name, prefix) = address.split_once('/').unwrap_or((address, ""));
        let client = AmazonS3Builder::from_env()
            .with_bucket_name(name)
            .with_retry(RetryConfig { retry_timeout: PATIENCE, ..RetryConfig::default() })
            .build()
            .map_err(|error| failure(format!("s3://{address}"), &error))?;
        let bucket = Arc::new(Bucket { name: name.to_owned(), client, runtime });
        Ok(Self { bucket, path: prefix.trim_matches('/').to_owned() })
    }

    pub(super) fn join(&self, path: &str) -> Self {
        let path = format!("{}/{path}", self.path).trim_start_matches('/').to_owned();
        Self { bucket: Arc::clone(&self.bucket), path }
    }

    pub(super) fn write(&self, bytes: &[u8], if_present: IfPresent) -> Result<bool, StoreError> {
        let mode = match if_present {
            IfPresent::Keep => PutMode::Create,
            IfPresent::Replace => PutMode::Overwrite,
        };
        self.call(async |client, path| {
            match client.put_opts(path, bytes.to_vec().into(), mode.into()).await {
                Err(Error::AlreadyExists { .. }) => Ok(false),
                other => other.map(|_| true),
            }
        })
    }

    pub(super) fn read(&self) -> Result<Option<Vec<u8>>, StoreError> {
        self.call(async |client, path| match client.get(path).await {
            Err(Error::NotFound { .. }) => Ok(None),
            other => Ok(Some(other?.bytes().await?.into())),
        })
    }

    pub(super) fn exists(&self) -> Result<bool, StoreError> {
        self.call(async |client, path| match client.head(path).await {
            Err(Error::NotFound { .. }) => Ok(false),
            other => other.map(|_| true),
        })
    }

    pub(super) fn children(&self) -> Result<Vec<String>, StoreError> {
        self.call(async |client, path| {
            let listing = client.list_with_delimiter(Some(path)).await?;
            let files = listing.objects.iter().map(|object| &object.location);
            let children = files.chain(&listing.common_prefixes);
            Ok(children.filter_map(Path::filename).map(String::from).collect())
        })
    }

    pub(super) fn descendants(&self) -> Result<Vec<String>, StoreError> {
        self.call(async |client, path| {
            let relative = |key: &str| key[path.as_ref().len()..].trim_start_matches('/').into();
            client.list(Some(path)).map_ok(|it| relative(it.location.as_ref())).try_collect().await
        })
    }

    pub(super) fn remove(&self) -> Result<(), StoreError> {
        self.call(async |client, path| {
            let below = client.list(Some(path)).map_ok(|object| object.location);
            client.delete_stream(below.boxed()).try_for_each(|_| async { Ok(()) }).await?;
            match client.delete(path).await {
                Err(Error::NotFound { .. }) => Ok(()),
                other => other,
            }
        })
    }

    fn call<T>(
        &self,
        request: impl AsyncFnOnce(&AmazonS3, &Path) -> Result<T, Error>,
    ) -> Result<T, StoreError> {
        let Bucket { client, runtime, .. } = &*self.bucket;
        let response = async { request(client, &Path::parse(&self.path)?).await };
        tokio::task::block_in_place(|| runtime.block_on(response))
            .map_err(|error| failure(self.to_string(), &error))
    }
}

/// The outer messages hold the endpoint's URL, and only the innermost says what happened.
fn failure(place: String, error: &(dyn std::error::Error + 'static)) -> StoreError {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last();
    StoreError::Bucket { place, cause: format!("{:.400}", cause.unwrap_or(error).to_string()) }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "s3://{}/{}", self.bucket.name, self.path)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
