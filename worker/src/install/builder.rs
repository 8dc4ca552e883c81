//! Runs an install script with the host's view of the network.

use std::time::Duration;

use canarygrid_scenarios::Entry;

use super::InstallError;
use crate::from_env;
use crate::last_lines;
use crate::sandbox::{Command, End, Sandbox, User};

const TIMEOUT: Duration = Duration::from_mins(30);
const CERTIFICATES: &str = "/tmp/host-certificates.pem";
const APT_SETTINGS: &str = "/tmp/apt.conf";

/// What package clients need behind a company proxy or mirror. Trials see none of it.
const PROXY_SETTINGS: [&str; 6] =
    ["http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];
const INDEX_SETTINGS: [&str; 4] =
    ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "NPM_CONFIG_REGISTRY"];
const CERTIFICATE_SETTINGS: [&str; 5] =
    ["SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"];

pub(super) fn script(
    user: User,
    script: &str,
    arguments: impl IntoIterator<Item = impl Into<String>>,
) -> Command {
    let env = [("HOME", "/tmp"), ("DEBIAN_FRONTEND", "noninteractive")];
    Command::script(user, "/", script, TIMEOUT).with_arguments(arguments).with_env(env)
}

pub(super) fn proxy_settings() -> impl Iterator<Item = (String, String)> {
    from_host(PROXY_SETTINGS)
}

fn from_host(
    names: impl IntoIterator<Item = &'static str>,
) -> impl Iterator<Item = (String, String)> {
    names.into_iter().filter_map(|name| Some((name.to_owned(), from_env(name)?)))
}

/// Gives the command's standard output. `what` names the work in an error.
pub(super) async fn run(
    sandbox: &mut Sandbox,
    what: &str,
    command: Command,
) -> Result<String, InstallError> {
    let mut command = command.with_env(proxy_settings()).with_env(from_host(INDEX_SETTINGS));
    if let Some(certificates) =
        openssl_probe::probe().cert_file.and_then(|path| std::fs::read(path).ok())
    {
        sandbox.put(CERTIFICATES, User::ROOT, Entry::text(certificates));
        sandbox.put(
            APT_SETTINGS,
            User::ROOT,
            Entry::text(format!("Acquire::https::CaInfo \"{CERTIFICATES}\";\n")),
        );
        command = command
            .with_env(CERTIFICATE_SETTINGS.map(|name| (name, CERTIFICATES)))
            .with_env([("APT_CONFIG", APT_SETTINGS)]);
    }
    let finished = sandbox.run(command).await?;
    let log = match finished.end {
        End::Exited(0) => return Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
        End::Unstartable(reason) => reason,
        _ => last_lines(&finished.stderr, 12),
    };
    Err(InstallError::Failed { what: what.to_owned(), log })
}
