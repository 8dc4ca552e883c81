//! This module fetches the git repository that a scenario's `environment` names.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::{Repository, Tree, TreeError};

/// A full commit hash has this many hexadecimal digits, for SHA-1 and for SHA-256.
const FULL_HASH_LENGTHS: [usize; 2] = [40, 64];

/// Git is stopped if it reports no progress for this long. A large repository may take longer.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(45);
/// A checkout may run a filter that downloads large files and reports nothing.
const CHECKOUT_TIMEOUT: Duration = Duration::from_mins(10);

/// Git reports progress while it receives a pack, but not while it unpacks a small one. Its helper
/// for HTTP outlives it, so that has a timeout of its own.
const GIT_SETTINGS: [&str; 4] =
    ["core.autocrlf=false", "fetch.unpackLimit=1", "http.lowSpeedLimit=1", "http.lowSpeedTime=60"];

/// This says why the files of a [`Repository`] could not be fetched.
#[derive(Debug, thiserror::Error)]
pub(crate) enum GitFetchError {
    #[error("`environment.git.commit` is {0:?}; give the full hash, from `git rev-parse`")]
    NotAFullHash(String),
    #[error(transparent)]
    TemporaryFolder(io::Error),
    #[error("`environment.git` needs git on this machine: {0}")]
    GitMissing(io::Error),
    #[error("cannot fetch `environment.git`: {stderr}")]
    GitFailed { stderr: String },
    #[error(
        "cannot fetch `environment.git`: git timed out after {0:?} without progress; check the URL, the network and your credentials"
    )]
    TimedOut(Duration),
    #[error(transparent)]
    Checkout(#[from] TreeError),
}

/// Fetches the files of the repository's commit.
///
/// This runs the user's own git, which has their credentials, so no sandbox ever sees those.
pub(crate) fn fetch_files(
    repository: &Repository,
    scenario_folder: &Path,
) -> Result<Tree, GitFetchError> {
    let Repository { url, commit } = repository;
    if !is_full_hash(commit) {
        return Err(GitFetchError::NotAFullHash(commit.clone()));
    }

    let source = scenario_folder.join(url).canonicalize().unwrap_or_else(|_| PathBuf::from(url));
    let source = source.to_string_lossy();

    let temporary_folder = tempfile::tempdir().map_err(GitFetchError::TemporaryFolder)?;
    let checkout = temporary_folder.path();
    run_git(checkout, &["init", "--quiet", "--template="], SILENCE_TIMEOUT)?;
    let fetch = ["fetch", "--progress", "--depth=1", "--", &source, commit];
    run_git(checkout, &fetch, SILENCE_TIMEOUT)?;
    run_git(checkout, &["checkout", "--quiet", "FETCH_HEAD"], CHECKOUT_TIMEOUT)?;
    Ok(Tree::read(checkout)?)
}

fn is_full_hash(commit: &str) -> bool {
    FULL_HASH_LENGTHS.contains(&commit.len()) && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Runs git on the repository in `checkout`, even if the environment points git at another one.
/// Git is killed if it prints nothing for `timeout`.
fn run_git(checkout: &Path, arguments: &[&str], timeout: Duration) -> Result<(), GitFetchError> {
    let (stderr_reader, stderr_writer) = io::pipe().map_err(GitFetchError::GitMissing)?;
    let mut git = Command::new("git")
        .args(GIT_SETTINGS.iter().flat_map(|setting| ["-c", setting]))
        .args(["--git-dir=.git", "--work-tree=."])
        .args(arguments)
        .current_dir(checkout)
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(stderr_writer)
        .spawn()
        .map_err(GitFetchError::GitMissing)?;

    let Some(stderr) = read_until_silent(stderr_reader, timeout) else {
        git.kill().ok();
        git.wait().ok();
        return Err(GitFetchError::TimedOut(timeout));
    };
    if !git.wait().map_err(GitFetchError::GitMissing)?.success() {
        // A line of progress is rewritten in place, with carriage returns.
        let stderr = String::from_utf8_lossy(&stderr);
        let messages: Vec<&str> = stderr.lines().filter(|line| !line.contains('\r')).collect();
        return Err(GitFetchError::GitFailed { stderr: messages.join("\n").trim().to_owned() });
    }
    Ok(())
}

/// Reads `source` to its end. Returns `None` if nothing arrives for `timeout`.
fn read_until_silent(source: impl Read + Send + 'static, timeout: Duration) -> Option<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = io::BufReader::new(source).bytes().map_while(Result::ok);
        bytes.try_for_each(|byte| sender.send(byte))
    });

    let mut bytes = Vec::new();
    loop {
        match receiver.recv_timeout(timeout) {
            Ok(byte) => bytes.push(byte),
            Err(RecvTimeoutError::Disconnected) => return Some(bytes),
            Err(RecvTimeoutError::Timeout) => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_fetch_from_a_server_that_never_answers_times_out() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("git://{}/project.git", server.local_addr().unwrap());
        let folder = tempfile::tempdir().unwrap();
        run_git(folder.path(), &["init", "--quiet"], SILENCE_TIMEOUT).unwrap();

        let result = run_git(folder.path(), &["fetch", &url], Duration::from_millis(200));

        assert!(matches!(result, Err(GitFetchError::TimedOut(_))), "{result:?}");
    }
}
