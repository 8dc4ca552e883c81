//! This module defines what a trial can tell its gateway, beside the back end and the hosts.

use std::time::Duration;

use canarygrid_clock::Clock;

use crate::vendor_identity::VendorIdentity;

/// These are the choices of a gateway that have a default.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GatewayOptions {
    /// The times in the wire log come from this clock.
    pub clock: Clock,
    /// The agent may run for this long. A provider that is silent for as long has failed the call.
    pub agent_timeout: Duration,
    /// If this is false, the tools with which a provider uses the web are taken out of each request.
    pub allows_web_tools: bool,
    /// If this is set, the gateway answers for the vendor's hosts as it does at its own address.
    pub vendor: Option<VendorIdentity>,
    /// These are the prompts of the turns after the first, which belong to the main lane too.
    pub later_prompts: Vec<String>,
}

impl Default for GatewayOptions {
    fn default() -> Self {
        Self {
            clock: Clock::system(),
            agent_timeout: Duration::MAX,
            allows_web_tools: true,
            vendor: None,
            later_prompts: Vec::new(),
        }
    }
}
