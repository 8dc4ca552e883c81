//! A connection to a coordinator, and what to do when it fails.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use tonic::metadata::errors::InvalidMetadataValue;
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Code, Request, Status};

pub type Link = InterceptedService<Channel, Token>;

/// Goes with every call.
#[derive(Clone, Default)]
pub struct Token(Option<MetadataValue<Ascii>>);

impl Token {
    pub fn new(secret: &str) -> Result<Self, InvalidMetadataValue> {
        let mut value = MetadataValue::try_from(format!("Bearer {secret}"))?;
        value.set_sensitive(true);
        Ok(Self(Some(value)))
    }
}

impl Interceptor for Token {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

/// Whether the same call may succeed later. A status with a source was made by the transport.
pub fn is_transient(status: &Status) -> bool {
    status.source().is_some()
        || matches!(
            status.code(),
            Code::Unavailable | Code::Unknown | Code::Cancelled | Code::DeadlineExceeded
        )
}

/// What went wrong, which for a transport's status only the innermost error says.
pub fn cause(status: &Status) -> String {
    let innermost = std::iter::successors(status.source(), |&error| error.source()).last();
    innermost.map_or_else(|| status.message().to_owned(), ToString::to_string)
}

/// Pauses that double, spread out so that a grid's workers do not all come back at once.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    const FIRST: Duration = Duration::from_millis(100);
    const LONGEST: Duration = Duration::from_secs(5);

    pub fn is_fresh(&self) -> bool {
        self.failures == 0
    }

    pub async fn pause(&mut self) {
        let full = Self::FIRST.saturating_mul(1 << self.failures.min(16)).min(Self::LONGEST);
        let spread = RandomState::new().hash_one(()) as f64 / u64::MAX as f64;
        self.failures = self.failures.saturating_add(1);
        tokio::time::sleep(full.mul_f64(0.5 + spread / 2.0)).await;
    }

    /// Repeats `call` until the coordinator gives an answer that waiting will not change.
    pub async fn persist<T, F>(mut call: impl FnMut() -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let mut backoff = Self::default();
        loop {
            match call().await {
                Err(status) if is_transient(&status) => {
                    tracing::debug!(cause = status.message(), "calling the coordinator again");
                    backoff.pause().await;
                }
                answer => return answer,
            }
        }
    }
}
