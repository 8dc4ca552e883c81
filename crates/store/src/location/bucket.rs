//! This module stores files as objects in an S3 bucket, behind the same blocking calls as a disk.

use std::fmt;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_scenarios::{Blob, BlobWriter};
use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, PutPayload, RetryConfig};
use tokio::io::AsyncWriteExt;
use tokio::runtime::Handle;
use tokio::time::sleep;

use super::if_present::IfPresent;
use crate::StoreError;

/// The client retries only briefly, because its callers retry too and can say why they wait.
const RETRY_TIMEOUT: Duration = Duration::from_secs(10);
/// A server's error can be a whole web page, so a message shows only this much of it.
const MAX_CAUSE_CHARS: usize = 400;
/// A write that meets another write to the same object is repeated after each of these delays.
const CONFLICT_DELAYS_MS: [u64; 7] = [20, 40, 80, 160, 320, 640, 1280];
/// A larger file is uploaded in parts of this size, two at a time.
const PART_BYTES: usize = 8 * 1024 * 1024;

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
        Self::open_with(AmazonS3Builder::from_env(), address, runtime)
    }

    fn open_with(
        builder: AmazonS3Builder,
        address: &str,
        runtime: Handle,
    ) -> Result<Self, StoreError> {
        let (name, prefix) = address.split_once('/').unwrap_or((address, ""));
        let client = builder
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
        let payload = PutPayload::from(bytes.to_vec());
        self.block_on(async |client, path| {
            for delay_ms in CONFLICT_DELAYS_MS {
                match write_once(client, path, payload.clone(), if_present).await {
                    Err(Error::AlreadyExists { .. }) => {
                        sleep(Duration::from_millis(delay_ms)).await
                    }
                    result => return result,
                }
            }
            write_once(client, path, payload, if_present).await
        })
    }

    pub(super) fn read(&self) -> Result<Option<Vec<u8>>, StoreError> {
        self.block_on(async |client, path| match client.get(path).await {
            Ok(object) => Ok(Some(object.bytes().await?.into())),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        })
    }

    /// Writes the object. Returns `false` if it existed.
    pub(super) fn create_from_blob(&self, content: &Blob) -> Result<bool, StoreError> {
        if content.size() <= PART_BYTES as u64 {
            let bytes = content.to_vec().map_err(|error| bucket_error(self.to_string(), &error))?;
            return self.write(&bytes, IfPresent::Keep);
        }
        // An upload in parts can have no condition, so of two that overlap, the later one stays.
        if self.exists()? {
            return Ok(false);
        }
        self.block_on(async |client, path| {
            let client = Arc::new(client.clone());
            let mut upload =
                BufWriter::with_capacity(client, path.clone(), PART_BYTES).with_max_concurrency(2);
            for part in content.chunks(PART_BYTES) {
                upload.put(part.map_err(wrap_io_error)?.into()).await?;
            }
            upload.shutdown().await.map_err(wrap_io_error)?;
            Ok(true)
        })
    }

    /// Returns a copy of the object, or `None` if it does not exist.
    pub(super) fn download(&self) -> Result<Option<Blob>, StoreError> {
        self.block_on(async |client, path| {
            let mut pieces = match client.get(path).await {
                Ok(object) => object.into_stream(),
                Err(Error::NotFound { .. }) => return Ok(None),
                Err(error) => return Err(error),
            };
            let mut copy = BlobWriter::default();
            while let Some(piece) = pieces.try_next().await? {
                copy.push(&piece);
            }
            copy.finish().map(Some).map_err(wrap_io_error)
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

/// Tries to write the object, and returns `false` if an existing object was kept.
///
/// The client reports two answers as `AlreadyExists`. One is 412, which says that the object exists.
/// The other is 409, which says only that another write was under way, and that write may have
/// failed. This function returns `AlreadyExists` only for the second.
async fn write_once(
    client: &AmazonS3,
    path: &Path,
    payload: PutPayload,
    if_present: IfPresent,
) -> Result<bool, Error> {
    let mode = match if_present {
        IfPresent::Keep => PutMode::Create,
        IfPresent::Replace => PutMode::Overwrite,
    };
    let Err(error) = client.put_opts(path, payload, mode.into()).await else { return Ok(true) };

    if let (Error::AlreadyExists { source, .. }, IfPresent::Keep) = (&error, if_present) {
        let condition_failed = matches!(
            source.downcast_ref(),
            Some(Error::Precondition { .. } | Error::NotModified { .. })
        );
        // Some servers answer 409 whenever the object exists, so the object itself is looked for.
        if condition_failed || client.head(path).await.is_ok() {
            return Ok(false);
        }
    }
    Err(error)
}

fn wrap_io_error(error: io::Error) -> Error {
    Error::Generic { store: "S3", source: Box::new(error) }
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use axum::Router;
    use axum::http::StatusCode;
    use axum::routing::put;
    use tokio::net::TcpListener;

    use super::*;

    /// Writes to a server that gives the `answers` in turn, and then repeats the last one. Returns the
    /// result, and how many writes the server saw.
    async fn write_to_server(
        answers: &'static [u16],
        has_object: bool,
        if_present: IfPresent,
    ) -> (Result<bool, StoreError>, usize) {
        #[expect(deprecated, reason = "the binary uses this provider too")]
        let provider = rustls::crypto::ring::default_provider();
        provider.install_default().ok();
        let writes = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&writes);
        let answer_write = async move || {
            let position = counter.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1);
            (StatusCode::from_u16(answers[position]).unwrap(), [("etag", "1")])
        };
        let answer_head = async move || {
            let status = if has_object { StatusCode::OK } else { StatusCode::NOT_FOUND };
            (status, [("etag", "1"), ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT")], "x")
        };
        let routes = Router::new().route("/bucket/file", put(answer_write).head(answer_head));

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let builder = AmazonS3Builder::new()
            .with_endpoint(format!("http://{}", listener.local_addr().unwrap()))
            .with_allow_http(true)
            .with_access_key_id("id")
            .with_secret_access_key("secret");
        tokio::spawn(axum::serve(listener, routes).into_future());

        let file = BucketPath::open_with(builder, "bucket/file", Handle::current()).unwrap();
        (file.write(b"x", if_present), writes.load(Ordering::SeqCst))
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_write_that_meets_a_conflict_is_repeated() {
        for if_present in [IfPresent::Keep, IfPresent::Replace] {
            let (written, writes) = write_to_server(&[409, 409, 200], false, if_present).await;
            assert_eq!((written.unwrap(), writes), (true, 3));
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn an_object_is_kept_only_if_the_server_says_that_it_exists() {
        let (written, writes) = write_to_server(&[409, 412], false, IfPresent::Keep).await;
        assert_eq!((written.unwrap(), writes), (false, 2));

        let (written, writes) = write_to_server(&[409], true, IfPresent::Keep).await;
        assert_eq!((written.unwrap(), writes), (false, 1));
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_conflict_that_never_ends_is_an_error() {
        let (written, _) = write_to_server(&[409], false, IfPresent::Keep).await;
        assert!(written.unwrap_err().to_string().contains("409"));
    }
}
