//! This module keeps earlier names of public items, so that programs written against them still build.

use tonic::Status;

use crate::Backoff;
pub use crate::is_transient as is_passing;

impl Backoff {
    /// This is the earlier name of [`Backoff::retry`].
    #[deprecated(note = "use `retry`")]
    pub async fn persist<T, F>(call: impl FnMut() -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        Self::retry(call).await
    }
}
