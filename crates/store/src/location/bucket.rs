//! This module stores files as objects in an S3 bucket, behind the same blocking calls as a disk.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use tokio::runtime::Handle;

use super::if_present::IfPresent;
use crate::StoreError;

/// The client retries only briefly, because its callers retry too and can say why they wait.
const RETRY_TIMEOUT: Duration = Duration::from_secs(10);
/// A server's error can be a whole web page, so a message shows only this much of it.
const MAX_CAUSE_CHARS: usize = 400;

/// The address of an object in a bucket, or of a prefix that stands for a folder.
#[derive(Clone)]
pub(crate) struct BucketPath {
    bucket: Arc<Bucket>,
    path: String,
}

/// The connection that all the paths in one bucket share.
struct Bucket {
    name: String,
    client: AmazonS3,
    runtime: Handle,
}

impl BucketPath {
    /// Opens `address`, which is `bucket/prefix`. The endpoint and the credentials come from the
    /// `AWS_` environment variables.
    pub(crate) fn open(address: &str, runtime: Handle) -> Result<Self, StoreError> {
        let (name, prefix) = address.split_once('/').unwrap_or((address, ""));
        let client = AmazonS3Builder::from_env()
            .with_bucket_name(name)
            .with_retry(RetryConfig { retry_timeout: RETRY_TIMEOUT, ..RetryConfig::default() })
            .build()
            .map_err(|error| bucket_error(format!("s3://{address}"), &error))?;

        let bucket = Arc::new(Bucket { name: name.to_owned(), client, runtime });
        Ok(Self { bucket, path: prefix.trim_matches('/').to_owned() })
    }

    pub(super) fn join(&self, path: &str) -> Self {
        let path = format!("{}/{path}", self.path).trim_start_matches('/').to_owned();
        Self { bucket: Arc::clone(&self.bucket), path }
    }

    /// Writes the object. Returns `false` if an existing object was kept.
    pub(super) fn write(&self, bytes: &[u8], if_present: IfPresent) -> Result<bool, StoreError> {
        let mode = match if_present {
            IfPresent::Keep => PutMode::Create,
            IfPresent::Replace => PutMode::Overwrite,
        };
        self.block_on(async |client, path| {
            match client.put_opts(path, bytes.to_vec().into(), mode.into()).await {
                Ok(_) => Ok(true),
                Err(Error::AlreadyExists { .. }) => Ok(false),
                Err(error) => Err(error),
            }
        })
    }

    pub(super) fn read(&self) -> Result<Option<Vec<u8>>, StoreError> {
        self.block_on(async |client, path| match client.get(path).await {
            Ok(object) => Ok(Some(object.bytes().await?.into())),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        })
    }

    pub(super) fn exists(&self) -> Result<bool, StoreError> {
        self.block_on(async |client, path| match client.head(path).await {
            Ok(_) => Ok(true),
            Err(Error::NotFound { .. }) => Ok(false),
            Err(error) => Err(error),
        })
    }

    pub(super) fn list_children(&self) -> Result<Vec<String>, StoreError> {
        self.block_on(async |client, path| {
            let listing = client.list_with_delimiter(Some(path)).await?;
            let files = listing.objects.iter().map(|object| &object.location);
            let children = files.chain(&listing.common_prefixes);
            Ok(children.filter_map(Path::filename).map(String::from).collect())
        })
    }

    pub(super) fn list_files(&self) -> Result<Vec<String>, StoreError> {
        self.block_on(async |client, path| {
            let prefix_length = path.as_ref().len();
            let mut objects = client.list(Some(path));
            let mut relative_paths = Vec::new();
            while let Some(object) = objects.try_next().await? {
                let relative = &object.location.as_ref()[prefix_length..];
                relative_paths.push(relative.trim_start_matches('/').to_owned());
            }
            Ok(relative_paths)
        })
    }

    /// Removes every object below this path, and then the object at the path itself.
    pub(super) fn remove(&self) -> Result<(), StoreError> {
        self.block_on(async |client, path| {
            let objects_below = client.list(Some(path)).map_ok(|object| object.location);
            let mut deletions = client.delete_stream(objects_below.boxed());
            while let Some(deletion) = deletions.next().await {
                deletion?;
            }

            match client.delete(path).await {
                Ok(()) | Err(Error::NotFound { .. }) => Ok(()),
                Err(error) => Err(error),
            }
        })
    }

    /// Makes a request about this path, and blocks until it is answered.
    fn block_on<T>(
        &self,
        request: impl AsyncFnOnce(&AmazonS3, &Path) -> Result<T, Error>,
    ) -> Result<T, StoreError> {
        let Bucket { client, runtime, .. } = &*self.bucket;
        let response = async { request(client, &Path::parse(&self.path)?).await };
        tokio::task::block_in_place(|| runtime.block_on(response))
            .map_err(|error| bucket_error(self.to_string(), &error))
    }
}

/// Reports only the innermost error. That one says what happened, and the outer ones would show the
/// endpoint's URL.
fn bucket_error(place: String, error: &(dyn std::error::Error + 'static)) -> StoreError {
    let mut innermost = error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    let cause = innermost.to_string().chars().take(MAX_CAUSE_CHARS).collect();
    StoreError::Bucket { place, cause }
}

impl fmt::Display for BucketPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "s3://{}/{}", self.bucket.name, self.path)
    }
}

impl fmt::Debug for BucketPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
