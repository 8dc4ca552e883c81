//! This module makes the HTTP requests with which installs reach mirrors and package indexes.

use std::time::Duration;

use bytes::Bytes;
use reqwest::{Client, RequestBuilder, Response};

use super::error::InstallError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const READ_TIMEOUT: Duration = Duration::from_mins(3);

/// Returns a client that gives up on a server which stays silent.
pub(super) fn build_client() -> Result<Client, InstallError> {
    let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
    builder.build().map_err(|error| InstallError::download_failed("anything", &error))
}

/// Sends a request, and treats an error status as an error. The error does not hold the URL,
/// because a URL may hold a password.
pub(super) async fn send(request: RequestBuilder) -> reqwest::Result<Response> {
    let response = request.send().await.and_then(Response::error_for_status);
    response.map_err(reqwest::Error::without_url)
}

/// Sends a request and returns the body of the response.
pub(super) async fn fetch_bytes(request: RequestBuilder) -> reqwest::Result<Bytes> {
    send(request).await?.bytes().await
}
