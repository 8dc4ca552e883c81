//! This module lists the platforms.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ModelProtocol;

/// A platform is a cloud through which a company buys a vendor's models.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Platform {
    /// Amazon Bedrock serves Claude.
    Bedrock,
    /// Google's Vertex AI serves Claude.
    Vertex,
    /// Microsoft Foundry serves Claude.
    Foundry,
    /// Azure OpenAI serves OpenAI's models.
    Azure,
}

impl Platform {
    /// Returns the protocol that the platform serves. Azure serves OpenAI's other one too.
    pub fn protocol(self) -> ModelProtocol {
        match self {
            Self::Bedrock | Self::Vertex | Self::Foundry => ModelProtocol::AnthropicMessages,
            Self::Azure => ModelProtocol::OpenaiChat,
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bedrock => "bedrock",
            Self::Vertex => "vertex",
            Self::Foundry => "foundry",
            Self::Azure => "azure",
        })
    }
}
