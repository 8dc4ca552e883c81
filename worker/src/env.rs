//! This module reads the process's environment variables.

/// Returns the value of an environment variable, or `None` if it is unset or blank.
///
/// A blank value counts as unset because deployment templates turn a missing value into one.
pub fn from_env(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
