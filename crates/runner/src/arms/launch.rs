//! This module reads an arm's `args`, `env` and `permissions` from its settings.
//!
//! They are stored in the plan, and the agent can read them. So a value that looks like a
//! credential is refused.

use std::sync::LazyLock;

use canarygrid_harnesses::{ArmLaunch, Manifest, Permissions};
use regex::Regex;

use super::error::ArmError;
use crate::settings::ArmSettings;

/// The name of a variable that holds a credential usually has one of these words.
const SECRET_WORDS: [&str; 7] =
    ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS"];
/// A shorter value is a switch or a dummy, and not a credential.
const MIN_SECRET_LENGTH: usize = 8;

/// This matches the keys of well-known services, a credential in a header or a URL, and a private
/// key.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x)
        \b(sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza)[A-Za-z0-9_-]{16,}
        | \b(AKIA|ASIA)[A-Z0-9]{16}\b
        | (?i:bearer|-(key|token|secret):)\ +[A-Za-z0-9._~+/=-]{16,}
        | ://[^/\s:@]+:[^/\s@{$]+@
        | PRIVATE\ KEY-----",
    )
    .expect("the pattern is valid")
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
    if let Some(index) = find_secret_argument(&launch.args) {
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

/// Returns the position of an argument that is a credential, or the value of a flag that takes one.
fn find_secret_argument(args: &[String]) -> Option<usize> {
    let mut previous = "";
    args.iter().position(|argument| {
        let flag = if previous.starts_with('-') && !previous.contains('=') { previous } else { "" };
        previous = argument;
        let (name, value) = argument.split_once('=').unwrap_or_default();
        is_secret(name, value)
            || is_secret(if argument.starts_with('-') { "" } else { flag }, argument)
    })
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let mut words = name.rsplit(['_', '-', '.']);
    let is_secret_word = |word: &str| SECRET_WORDS.contains(&word) || word.ends_with("PASSWORD");
    // A name such as `API_KEY_TTL_MS` or `TOKEN_URL` is only about a credential.
    let is_number_or_url = value.bytes().all(|byte| byte.is_ascii_digit()) || value.contains("://");
    let has_secret_name = words.next().is_some_and(is_secret_word)
        || (!is_number_or_url && words.any(is_secret_word));
    // The value may instead be a placeholder, the path of a file, or the name of a variable.
    let names_a_variable = (name.ends_with("ENV_KEY") || name.ends_with("ENV_VAR"))
        && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_reference = value.starts_with(['{', '/', '.', '~']) || names_a_variable;
    CREDENTIAL.is_match(value)
        || (has_secret_name && !is_reference && value.len() >= MIN_SECRET_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_by_its_name_or_its_shape() {
        let made_up = "a1b2".repeat(6);
        for (name, value) in [
            ("GITHUB_TOKEN", made_up.clone()),
            ("AWS_BEARER_TOKEN_BEDROCK", made_up.clone()),
            ("PGPASSWORD", "12345678".to_owned()),
            ("CUSTOM_HEADERS", format!("Ocp-Apim-Subscription-Key: {made_up}")),
            ("WEBHOOK_SECRET", format!("https://example.com/{made_up}")),
            ("DOTENV_KEY", made_up.clone()),
            ("db_password", "correct horse".to_owned()),
            ("ANYTHING", format!("sk-ant-{made_up}")),
            ("CUSTOM_HEADERS", format!("Authorization: Bearer {made_up}")),
            ("DATABASE_URL", "postgres://me:hunter2@db/app".to_owned()),
        ] {
            assert!(is_secret(name, &value), "{name}");
        }
    }

    #[test]
    fn the_value_of_a_flag_is_a_credential_if_the_flags_name_says_so() {
        for (args, expected) in [
            (&["--verbose", "--token", "a1b2c3d4e5"][..], Some(2)),
            (&["--api-key=a1b2c3d4e5"], Some(0)),
            (&["-c", "provider.token=a1b2c3d4e5"], Some(1)),
            (&["--use-token", "--permission-mode", "acceptEdits"], None),
            (&["--token={api_key}", "something-long"], None),
            (&["-c", "model_auto_compact_token_limit=20000000"], None),
        ] {
            let args: Vec<String> = args.iter().map(ToString::to_string).collect();
            assert_eq!(find_secret_argument(&args), expected, "{args:?}");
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
            ("TOKEN_URL", "https://example.com/token"),
            ("provider.env_key", "OPENAI_API_KEY"),
            ("CUSTOM_HEADERS", "Authorization: Bearer {api_key}"),
            ("RULES", "task-runner-with-a-very-long-name"),
        ] {
            assert!(!is_secret(name, value), "{name}");
        }
    }
}
