//! This module reads an arm's `args`, `env` and `permissions` from its settings.
//!
//! They are stored in the plan, and the agent can read them. So a value that looks like a
//! credential is refused.

use std::sync::LazyLock;

use canarygrid_harnesses::{ArmLaunch, Manifest, Permissions};
use regex::Regex;

use super::error::ArmError;
use crate::settings::ArmSettings;

/// The name of a variable that holds a credential usually ends in one of these words.
const SECRET_WORDS: [&str; 7] =
    ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS"];
/// A shorter value is a switch or a dummy, and not a credential.
const MIN_SECRET_LENGTH: usize = 8;

/// This matches the keys of well-known services, a credential in a header or a URL, and a private
/// key.
static CREDENTIAL: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r"(?x)
        \b(sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza)[A-Za-z0-9_-]{16,}
        | \b(AKIA|ASIA)[A-Z0-9]{16}\b
        | (?i:bearer|api-key:)\ +[A-Za-z0-9._~+/=-]{16,}
        | ://[^/\s:@]+:[^/\s@{$]+@
        | PRIVATE\ KEY-----",
    )
});

/// Returns what the arm called `arm` adds to the way in which `manifest` starts its harness.
pub(super) fn read_arm_launch(
    arm: &str,
    entry: &ArmSettings,
    manifest: &Manifest,
) -> Result<ArmLaunch, ArmError> {
    let mut launch = ArmLaunch::default();
    launch.args.clone_from(&entry.args);
    launch.env.clone_from(&entry.env);
    launch.permissions = entry.permissions;

    let refuse = |place| Err(ArmError::Secret { arm: arm.to_owned(), place });
    if let Some(index) = launch.args.iter().position(|argument| has_credential(argument)) {
        return refuse(format!("item {} of `args`", index + 1));
    }
    if let Some((name, _)) = launch.env.iter().find(|(name, value)| is_secret(name, value)) {
        return refuse(format!("`env.{name}`"));
    }
    if launch.permissions == Permissions::Own && manifest.permissions.skip_args.is_empty() {
        let harness = manifest.name.clone();
        return Err(ArmError::NoSkipArgs { arm: arm.to_owned(), harness });
    }
    Ok(launch)
}

fn has_credential(text: &str) -> bool {
    CREDENTIAL.as_ref().is_ok_and(|pattern| pattern.is_match(text))
}

fn is_secret(name: &str, value: &str) -> bool {
    let last_word = name.rsplit('_').next().unwrap_or(name);
    let has_secret_name = SECRET_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word));
    // Such a variable may also hold a placeholder, or the path of a file.
    let is_reference = value.starts_with(['{', '/', '.', '~']);
    has_credential(value) || (has_secret_name && !is_reference && value.len() >= MIN_SECRET_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_by_its_name_or_its_shape() {
        let made_up = "a1b2".repeat(6);
        for (name, value) in [
            ("GITHUB_TOKEN", made_up.clone()),
            ("db_password", "correct horse".to_owned()),
            ("ANYTHING", format!("sk-ant-{made_up}")),
            ("CUSTOM_HEADERS", format!("Authorization: Bearer {made_up}")),
            ("DATABASE_URL", "postgres://me:hunter2@db/app".to_owned()),
        ] {
            assert!(is_secret(name, &value), "{name}");
        }
    }

    #[test]
    fn ordinary_settings_are_not_credentials() {
        for (name, value) in [
            ("MAX_THINKING_TOKENS", "10000000"),
            ("API_KEY_HELPER_TTL_MS", "36000000"),
            ("ANTHROPIC_AUTH_TOKEN", "{api_key}"),
            ("CLIENT_KEY", "/workspace/test.pem"),
            ("SERVICE_TOKEN", "dummy"),
            ("CUSTOM_HEADERS", "Authorization: Bearer {api_key}"),
            ("RULES", "task-runner-with-a-very-long-name"),
        ] {
            assert!(!is_secret(name, value), "{name}");
        }
    }
}
