//! This module defines the route of an arm, which is the address at which it finds its model.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The route says who a harness believes that it is talking to. Harnesses send other tools and
/// headers to their own vendor than to any other server. The gateway answers on both routes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Route {
    /// The harness is given a base URL, as it is behind a company's gateway.
    Proxy,
    /// The harness calls its vendor's own address.
    Direct,
}

impl Route {
    /// This lists every route.
    pub const ALL: &[Self] = &[Self::Proxy, Self::Direct];

    /// Returns the route's name as users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proxy => "proxy",
            Self::Direct => "direct",
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
