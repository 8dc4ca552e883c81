//! Runs an install script with the host's view of the network.

use std::time::Duration;

use canarygrid_scenarios::Entry;

use super::InstallError;
use crate::last_lines;
use crate::sandbox::{Command, End, Sandbox, User};

const TIMEOUT: Duration = Duration::from_mins(30);
const CERTIFICATES: &str = "/tmp/host-certificates.pem";

/// What package clients need behind a company proxy or mirror. Trials see none of it.
const PASSED_ON: [&str; 9] = [
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST",
];

/// Gives the script's standard output. `what` names the work in an error.
pub(super) async fn run(
    sandbox: &mut Sandbox,
    what: &str,
    user: User,
    script: &str,
    arguments: &[String],
) -> Result<String, InstallError> {
    let passed_on =
        PASSED_ON.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?)));
    let mut command = Command::script(user, "/", script, TIMEOUT)
        .with_env(passed_on)
        .with_env([("HOME", "/tmp")]);
    command.argv.extend(["install".to_owned()].iter().chain(arguments).cloned());
    if let Some(certificates) =
        openssl_probe::probe().cert_file.and_then(|path| std::fs::read(path).ok())
    {
        sandbox.put(CERTIFICATES, User::Root, Entry::text(certificates));
        command = command.with_env([("SSL_CERT_FILE", CERTIFICATES), ("PIP_CERT", CERTIFICATES)]);
    }
    let finished = sandbox.run(command).await?;
    if finished.end != End::Exited(0) {
        tracing::debug!(stdout = %String::from_utf8_lossy(&finished.stdout), stderr = %String::from_utf8_lossy(&finished.stderr));
        return Err(InstallError::Failed {
            what: what.to_owned(),
            log: last_lines(&finished.stderr, 12),
        });
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}
