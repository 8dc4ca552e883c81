//! This module gets a token from Microsoft Entra ID.
//!
//! Azure's library for Rust has the sources but no chain of them. The order here is that of its
//! libraries for other languages, except that the managed identity, which is slow to fail, is last.

use std::env;
use std::sync::Arc;

use azure_core::credentials::TokenCredential;
use azure_identity::{
    ClientSecretCredential, DeveloperToolsCredential, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
};

use super::credential::{Credential, LookupError};

/// Looks in the variables of a service principal, the workload identity, the login of `az` or `azd`
/// and the managed identity. `AZURE_TOKEN_CREDENTIALS=dev` leaves out the last.
pub(super) async fn find_token(scope: &str) -> Result<Credential, LookupError> {
    let client_id = env::var("AZURE_CLIENT_ID").ok();
    if let (Ok(tenant), Some(client_id), Ok(secret)) =
        (env::var("AZURE_TENANT_ID"), &client_id, env::var("AZURE_CLIENT_SECRET"))
    {
        let source = ClientSecretCredential::new(&tenant, client_id.clone(), secret.into(), None)?;
        return ask(source, scope).await;
    }
    if env::var_os("AZURE_FEDERATED_TOKEN_FILE").is_some() {
        return ask(WorkloadIdentityCredential::new(None)?, scope).await;
    }

    let login = ask(DeveloperToolsCredential::new(None)?, scope).await;
    if login.is_ok() || env::var("AZURE_TOKEN_CREDENTIALS").is_ok_and(|choice| choice == "dev") {
        return login;
    }
    let user_assigned_id = client_id.map(UserAssignedId::ClientId);
    let options = ManagedIdentityCredentialOptions { user_assigned_id, ..Default::default() };
    ask(ManagedIdentityCredential::new(Some(options))?, scope).await
}

async fn ask(source: Arc<dyn TokenCredential>, scope: &str) -> Result<Credential, LookupError> {
    let found = source.get_token(&[scope], None).await?;
    let expiry = Some(found.expires_on.into());
    Ok(Credential::Token { token: found.token.secret().into(), expiry })
}
