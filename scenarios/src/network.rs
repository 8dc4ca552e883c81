//! The hosts that a sandbox may reach through the gateway.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PRIVATE: &str = "private:";

/// `example.com`, `*.example.com` or `*`, with an optional `:port`. Only a rule that starts with
/// `private:` reaches loopback and private addresses.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct HostRule(String);

impl HostRule {
    pub fn is_private(&self) -> bool {
        self.0.starts_with(PRIVATE)
    }

    /// A rule with no port means 80 and 443, except that `*` means every port.
    pub fn matches(&self, host: &str, port: u16) -> bool {
        let (pattern, listed_port) = self.parts();
        let host = host.trim_end_matches('.');
        let port_matches = listed_port
            .map_or(pattern == "*" || [80, 443].contains(&port), |listed| {
                listed.parse() == Ok(port)
            });
        port_matches
            && pattern.strip_prefix('*').map_or(host == pattern, |suffix| host.ends_with(suffix))
    }

    fn parts(&self) -> (&str, Option<&str>) {
        let rule = self.0.strip_prefix(PRIVATE).unwrap_or(&self.0);
        rule.split_once(':').map_or((rule, None), |(pattern, port)| (pattern, Some(port)))
    }
}

impl TryFrom<String> for HostRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let rule = Self(text.trim().to_lowercase());
        let (pattern, port) = rule.parts();
        let name = pattern.strip_prefix("*.").unwrap_or(pattern);
        let is_name = !name.is_empty()
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-_".contains(letter));
        if (is_name || (pattern == "*" && !rule.is_private()))
            && port.is_none_or(|port| port.parse::<u16>().is_ok())
        {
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

    #[test]
    fn a_rule_matches_only_what_it_names() {
        for (rule, host, port, matches) in [
            ("Example.com", "example.com.", 443, true),
            ("example.com", "example.com", 22, false),
            ("example.com", "a.example.com", 443, false),
            ("*.example.com", "a.b.example.com", 80, true),
            ("*.example.com", "badexample.com", 443, false),
            ("private:localhost:8080", "localhost", 8080, true),
            ("*", "anything.example", 22, true),
        ] {
            assert_eq!(
                HostRule::try_from(rule.to_owned()).unwrap().matches(host, port),
                matches,
                "{rule} {host}"
            );
        }
        for rule in ["https://example.com", "private:*", "a*.com", ""] {
            assert!(HostRule::try_from(rule.to_owned()).is_err(), "{rule}");
        }
    }
}
