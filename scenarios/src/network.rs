//! This module defines the rules that say which hosts a sandbox may reach.
//!
//! Scenarios and manifests list them under `network`, and the gateway's proxy enforces them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PRIVATE_PREFIX: &str = "private:";
const ANY_HOST: &str = "*";
/// A rule that names a host but no port allows the ports of HTTP and HTTPS.
const DEFAULT_PORTS: [u16; 2] = [80, 443];

/// This names hosts that the agent may reach: `example.com`, `*.example.com`, or `*` for any public
/// host. Add `:port` for one port. Without it, a name allows ports 80 and 443, and `*` allows all
/// ports. To reach a loopback or private address, start with `private:`, as in
/// `private:localhost:8080`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct HostRule(String);

impl HostRule {
    /// Returns the rule that allows every port of every public host.
    pub(crate) fn any_public_host() -> Self {
        Self(ANY_HOST.to_owned())
    }

    /// Returns whether the rule allows loopback and private addresses.
    pub fn is_private(&self) -> bool {
        self.0.starts_with(PRIVATE_PREFIX)
    }

    /// Returns whether the rule names `host`, which must be in lower case, and `port`.
    pub fn matches(&self, host: &str, port: u16) -> bool {
        let (host_pattern, listed_port) = self.split_host_and_port();

        let host = host.trim_end_matches('.');
        let host_matches = match host_pattern.strip_prefix('*') {
            Some(suffix) => host.ends_with(suffix),
            None => host == host_pattern,
        };
        let port_matches = match listed_port {
            Some(listed_port) => listed_port.parse() == Ok(port),
            None => host_pattern == ANY_HOST || DEFAULT_PORTS.contains(&port),
        };
        host_matches && port_matches
    }

    fn split_host_and_port(&self) -> (&str, Option<&str>) {
        let rule = self.0.strip_prefix(PRIVATE_PREFIX).unwrap_or(&self.0);
        match rule.split_once(':') {
            Some((host_pattern, port)) => (host_pattern, Some(port)),
            None => (rule, None),
        }
    }

    fn is_valid(&self) -> bool {
        let (host_pattern, port) = self.split_host_and_port();
        let host_is_valid = if host_pattern == ANY_HOST {
            // A private host has to be named, so that no rule opens the worker's whole network.
            !self.is_private()
        } else {
            is_host_name(host_pattern.strip_prefix("*.").unwrap_or(host_pattern))
        };
        host_is_valid && port.is_none_or(|port| port.parse::<u16>().is_ok())
    }
}

fn is_host_name(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|character| {
            character.is_ascii_alphanumeric() || matches!(character, '.' | '-' | '_')
        })
}

impl TryFrom<String> for HostRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let rule = Self(text.trim().to_lowercase());
        if rule.is_valid() {
            return Ok(rule);
        }
        Err(format!(
            "{text:?} is not a host; write example.com, *.example.com, * or private:localhost:8080"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(text: &str) -> HostRule {
        HostRule::try_from(text.to_owned()).unwrap()
    }

    #[test]
    fn a_rule_matches_the_hosts_and_ports_that_it_names() {
        assert!(rule("Example.com").matches("example.com.", 443));
        assert!(rule("*.example.com").matches("a.b.example.com", 80));
        assert!(rule("private:localhost:8080").matches("localhost", 8080));
        assert!(rule("*").matches("anything.example", 22));
    }

    #[test]
    fn a_rule_matches_no_other_host_or_port() {
        assert!(!rule("example.com").matches("example.com", 22));
        assert!(!rule("example.com").matches("a.example.com", 443));
        assert!(!rule("*.example.com").matches("badexample.com", 443));
    }

    #[test]
    fn text_that_is_not_a_host_is_refused() {
        for text in ["https://example.com", "private:*", "a*.com", ""] {
            assert!(HostRule::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
