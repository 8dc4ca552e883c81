//! This module defines the `direct` section of a manifest, which says how the harness can be made
//! to believe that it talks to its own vendor.

use canarygrid_wire::Route;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A host name may have this many bytes in all, and each part between its dots this many.
const MAX_HOST_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

/// On the direct route the harness calls its vendor's own address, and the gateway answers there.
/// `{gateway}` then has no value, so every argument, variable and home file that uses it is left
/// out. The harness must honour `HTTPS_PROXY`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DirectRoute {
    /// The gateway answers for these host names, on port 443.
    pub hosts: Vec<String>,
    /// These environment variables are set to the path of a PEM file. It holds the certificate of
    /// the authority that the harness must trust.
    pub certificate_env: Vec<String>,
    /// These environment variables are set on this route only. Their values may use the same
    /// placeholders as `command`.
    #[serde(default)]
    pub env: IndexMap<String, String>,
    /// The arguments that equal one of these are left out on this route.
    #[serde(default)]
    pub without_args: Vec<String>,
}

impl DirectRoute {
    /// Checks the rules that the types cannot express, and describes the first one that is broken.
    fn validate(&self) -> Result<(), String> {
        if self.hosts.is_empty() {
            return Err("`direct.hosts` is empty; give a list such as [api.example.com]".to_owned());
        }
        if let Some(host) = self.hosts.iter().find(|host| !is_host_name(host)) {
            return Err(format!(
                "`direct.hosts` has {host:?}; give a host name in lower case, with no scheme, port or wildcard"
            ));
        }
        if self.certificate_env.is_empty() {
            return Err(
                "`direct.certificate_env` is empty; give a list such as [SSL_CERT_FILE]".to_owned()
            );
        }
        let mut names = self.certificate_env.iter().chain(self.env.keys());
        match names.find(|name| name.is_empty() || name.contains(['=', '\0'])) {
            Some(name) => Err(format!("`direct` has {name:?}, which cannot name a variable")),
            None => Ok(()),
        }
    }
}

/// Checks a manifest's `route` and `direct` fields, and describes the first problem that they have.
pub(crate) fn check_routes(
    route: Option<Route>,
    direct: Option<&DirectRoute>,
    bypasses_gateway: bool,
) -> Result<(), String> {
    match direct {
        Some(_) if bypasses_gateway => {
            Err("`direct` needs the gateway, and `bypasses_gateway` is set; drop one".to_owned())
        }
        Some(direct) => direct.validate(),
        None if route == Some(Route::Direct) => {
            Err("`route` is direct; add a `direct` section, or drop it".to_owned())
        }
        None => Ok(()),
    }
}

fn is_host_name(host: &str) -> bool {
    let is_label = |label: &str| {
        (1..=MAX_LABEL_BYTES).contains(&label.len())
            && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    host.len() <= MAX_HOST_BYTES && host.split('.').all(is_label)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_route(host: &str, variable: &str) -> DirectRoute {
        DirectRoute {
            hosts: vec![host.to_owned()],
            certificate_env: vec![variable.to_owned()],
            env: IndexMap::new(),
            without_args: Vec::new(),
        }
    }

    #[test]
    fn only_a_plain_host_name_is_accepted() {
        assert_eq!(build_route("api.example-2.com", "CA").validate(), Ok(()));
        for host in ["", "https://a.com", "a.com:443", "*.a.com", "A.com", "a..com", "ä.com"] {
            let problem = build_route(host, "CA").validate().unwrap_err();
            assert!(problem.starts_with("`direct.hosts` has"), "{host}: {problem}");
        }
    }

    #[test]
    fn a_route_that_cannot_work_is_refused() {
        let good = build_route("a.com", "CA");
        let no_hosts = DirectRoute { hosts: Vec::new(), ..good.clone() };
        let no_trust = DirectRoute { certificate_env: Vec::new(), ..good.clone() };

        for (result, expected) in [
            (check_routes(Some(Route::Direct), None, false), "add a `direct` section"),
            (check_routes(None, Some(&good), true), "`bypasses_gateway` is set"),
            (no_hosts.validate(), "`direct.hosts` is empty"),
            (no_trust.validate(), "`direct.certificate_env` is empty"),
            (build_route("a.com", "A=B").validate(), "cannot name a variable"),
        ] {
            assert!(result.unwrap_err().contains(expected), "{expected}");
        }
    }
}
