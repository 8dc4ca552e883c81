//! This module keeps a cloud's credential for as long as it is good, and adds it to requests.

use std::error::Error;
use std::time::{Duration, SystemTime};

use canarygrid_wire::{Platform, ProviderAddress};
use secrecy::ExposeSecret;
use tokio::sync::Mutex;

use super::credential::{Credential, LookupError};
use super::{aws, azure, google};
use crate::provider::error::SendError;
use crate::provider::options::insert_header;
use crate::provider::secrets::Secrets;

/// A credential is renewed this long before it expires, so that no request outlives it on its way.
const EXPIRY_MARGIN: Duration = Duration::from_mins(2);
/// A credential that tells no expiry is looked up again after this long. Google's metadata server
/// hands out tokens that have only a few minutes left, and other tools rotate keys in files.
const UNDATED_LIFETIME: Duration = Duration::from_mins(3);
/// After a renewal has failed, the old credential is used for this long before the next try.
const RETRY_DELAY: Duration = Duration::from_secs(10);
/// A metadata server that is not there may take minutes to fail.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(45);

/// These are the credentials of one provider on a cloud.
#[derive(Debug)]
pub(in crate::provider) struct CloudCredentials {
    cloud: Cloud,
    /// This holds the latest credential, with the time at which to renew it.
    latest: Mutex<Option<(Credential, SystemTime)>>,
}

#[derive(Debug)]
enum Cloud {
    Aws { region: String },
    Google,
    Azure { scope: &'static str },
}

impl CloudCredentials {
    /// Returns `None` if the provider is on no cloud.
    pub(in crate::provider) fn of(address: &ProviderAddress) -> Option<Self> {
        let cloud = match address.platform()? {
            Platform::Bedrock => Cloud::Aws { region: address.region().to_owned() },
            Platform::Vertex => Cloud::Google,
            Platform::Foundry => Cloud::Azure { scope: "https://ai.azure.com/.default" },
            _ => Cloud::Azure { scope: "https://cognitiveservices.azure.com/.default" },
        };
        Some(Self { cloud, latest: Mutex::default() })
    }

    /// Checks that there is a credential, and otherwise says why in the library's own words.
    pub(in crate::provider) async fn find(&self) -> Result<(), String> {
        let Err(error) = self.look_up_in_time().await else { return Ok(()) };
        let error: &dyn Error = &*error;
        let causes = std::iter::successors(Some(error), |&error| error.source());
        let causes: Vec<String> = causes.map(ToString::to_string).collect();
        Err(format!("found no credentials for {}: {}", self.cloud.name(), causes.join(": ")))
    }

    /// Adds the credential to `request`, and to `secrets` whatever a response must not quote.
    pub(in crate::provider) async fn authorize(
        &self,
        request: &mut reqwest::Request,
        secrets: &mut Secrets,
    ) -> Result<(), SendError> {
        let added = match (self.renew_if_due().await?, &self.cloud) {
            (Credential::AwsKeys(keys), Cloud::Aws { region }) => {
                secrets.add(keys.access_key_id());
                secrets.add(keys.session_token().unwrap_or_default());
                aws::sign(request, &keys, region, SystemTime::now()).ok()
            }
            (Credential::Token { token, .. }, _) => {
                secrets.add(token.expose_secret());
                let value = format!("Bearer {}", token.expose_secret());
                insert_header(request.headers_mut(), "authorization", &value)
            }
            (Credential::AwsKeys(_), _) => None,
        };
        added.ok_or(SendError::Credentials { cloud: self.cloud.name() })
    }

    /// The lock is held during a look-up, so that trials which start together share one.
    async fn renew_if_due(&self) -> Result<Credential, SendError> {
        let mut latest = self.latest.lock().await;
        let now = SystemTime::now();
        if let Some((credential, due)) = &*latest
            && now < *due
        {
            return Ok(credential.clone());
        }

        let cloud = self.cloud.name();
        let (credential, due) = match (self.look_up_in_time().await, &*latest) {
            (Ok(new), _) => {
                let due = new.expiry().map_or(now + UNDATED_LIFETIME, |end| end - EXPIRY_MARGIN);
                (new, due)
            }
            // One failure of a token service must not end a run.
            (Err(_), Some((old, _))) if old.expiry().is_none_or(|end| now < end) => {
                (old.clone(), now + RETRY_DELAY)
            }
            (Err(_), Some(_)) => return Err(SendError::Renewal { cloud }),
            (Err(_), None) => return Err(SendError::Credentials { cloud }),
        };
        *latest = Some((credential.clone(), due));
        Ok(credential)
    }

    async fn look_up_in_time(&self) -> Result<Credential, LookupError> {
        tokio::time::timeout(LOOKUP_TIMEOUT, Box::pin(self.cloud.look_up())).await?
    }
}

impl Cloud {
    async fn look_up(&self) -> Result<Credential, LookupError> {
        match self {
            Self::Aws { region } => aws::find_keys(region).await,
            Self::Google => google::find_token().await,
            Self::Azure { scope } => azure::find_token(scope).await,
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Aws { .. } => "AWS",
            Self::Google => "Google Cloud",
            Self::Azure { .. } => "Azure",
        }
    }
}
