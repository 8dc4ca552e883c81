//! This module gets a token for Vertex AI from Google's application default credentials.

use google_cloud_auth::credentials::Builder;

use super::credential::{Credential, LookupError};

const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// Looks in the file that `GOOGLE_APPLICATION_CREDENTIALS` names, the login of `gcloud` and the
/// metadata server, in that order.
pub(super) async fn find_token() -> Result<Credential, LookupError> {
    // The library's error would quote the variable, and with it the key.
    if std::env::var(FILE_VARIABLE).is_ok_and(|value| value.contains('{')) {
        return Err(format!("{FILE_VARIABLE} takes the path of a file, not its content").into());
    }
    let credentials = Builder::default().with_scopes([SCOPE]).build_access_token_credentials()?;
    let token = credentials.access_token().await?.token.into();
    Ok(Credential::Token { token, expiry: None })
}
