//! This module says which of the vendors' published caching rules hold for a model.

use jiff::SignedDuration;

use crate::ModelProtocol;

pub(super) const FIVE_MINUTES: SignedDuration = SignedDuration::from_mins(5);
pub(super) const HALF_AN_HOUR: SignedDuration = SignedDuration::from_mins(30);
pub(super) const ONE_HOUR: SignedDuration = SignedDuration::from_hours(1);
pub(super) const TWELVE_HOURS: SignedDuration = SignedDuration::from_hours(12);

/// OpenAI counts cached tokens in multiples of this, and most of its models cache at each multiple.
pub(super) const SHORTEST_STEP_TOKENS: u64 = 128;
const GPT_5_5_STEP_TOKENS: u64 = 2048;

/// The models of each family keep the thinking of earlier turns from this version on.
const FIRST_TO_KEEP_THINKING: [(&str, Version); 3] =
    [("opus", (4, 5)), ("sonnet", (4, 6)), ("haiku", (5, 0))];

/// This is a model's major and minor version.
type Version = (u8, u8);

/// These are the ways in which a provider decides what to cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    /// Anthropic caches only the prefixes that the request marks.
    Anthropic,
    /// From GPT-5.6, OpenAI caches marked prefixes, and the one that ends with the last input.
    OpenaiBreakpoints,
    /// Before GPT-5.6, OpenAI caches every prompt at no charge, at steps of this many tokens.
    OpenaiSteps(u64),
}

impl Rules {
    /// Returns the rules for a call. A gateway that serves Claude in OpenAI's protocol passes the
    /// marks on, and Gemini and most other servers cache much as OpenAI's earlier models do.
    pub(super) fn choose(protocol: ModelProtocol, model: &str) -> Self {
        if protocol.vendor() == "anthropic" || model.contains("claude") {
            return Self::Anthropic;
        }
        match read_version(model, "gpt") {
            Some(version) if version >= (5, 6) => Self::OpenaiBreakpoints,
            Some((5, 5)) => Self::OpenaiSteps(GPT_5_5_STEP_TOKENS),
            _ => Self::OpenaiSteps(SHORTEST_STEP_TOKENS),
        }
    }
}

/// Returns true if Anthropic removes the thinking of earlier turns unless it is told to keep it.
pub(super) fn strips_earlier_thinking(model: &str) -> bool {
    FIRST_TO_KEEP_THINKING
        .iter()
        .any(|(family, first)| read_version(model, family).is_some_and(|version| version < *first))
}

/// Returns the version that follows `family` in a model's name, or `None` for another family.
///
/// A date is too large to be part of a version. Old names, which have only a date after the
/// family, come before every version.
fn read_version(model: &str, family: &str) -> Option<Version> {
    let (_, rest) = model.split_once(family)?;
    let words = rest.split(|letter: char| !letter.is_ascii_alphanumeric()).skip(1);
    let mut numbers = words.map_while(|word| word.parse().ok());
    let Some(major) = numbers.next() else { return Some((0, 0)) };
    Some((major, numbers.next().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_has_its_vendors_rules_in_any_spelling() {
        for (model, rules) in [
            ("gpt-4o", Rules::OpenaiSteps(128)),
            ("gpt-5-2025-08-07", Rules::OpenaiSteps(128)),
            ("gpt-oss-120b", Rules::OpenaiSteps(128)),
            ("deepseek-chat", Rules::OpenaiSteps(128)),
            ("openai/gpt-5.5", Rules::OpenaiSteps(2048)),
            ("gpt-5.6-sol", Rules::OpenaiBreakpoints),
            ("gpt-6-astra", Rules::OpenaiBreakpoints),
            ("anthropic/claude-opus-4.6", Rules::Anthropic),
        ] {
            assert_eq!(Rules::choose(ModelProtocol::OpenaiChat, model), rules, "{model}");
        }
    }

    #[test]
    fn only_earlier_models_strip_thinking() {
        for model in ["claude-opus-4-20250514", "claude-sonnet-4-5@20250929", "claude-haiku-4-5"] {
            assert!(strips_earlier_thinking(model), "{model}");
        }
        for model in ["claude-opus-4-5", "claude-sonnet-4.6", "claude-haiku-5-5", "claude-fable-5"]
        {
            assert!(!strips_earlier_thinking(model), "{model}");
        }
    }
}
