//! This module lists the manifests that are compiled into the binary.
//!
//! To add a built-in harness, put its manifest into `manifests/` and list it here.

/// Each entry is the name of a harness and the text of its manifest.
const MANIFESTS: &[(&str, &str)] = &[
    ("aider", include_str!("../manifests/aider.yaml")),
    ("claude-code", include_str!("../manifests/claude-code.yaml")),
    ("codex", include_str!("../manifests/codex.yaml")),
    ("copilot", include_str!("../manifests/copilot.yaml")),
    ("cursor", include_str!("../manifests/cursor.yaml")),
    ("cursor-sdk", include_str!("../manifests/cursor-sdk.yaml")),
    ("nop", include_str!("../manifests/nop.yaml")),
    ("openhands", include_str!("../manifests/openhands.yaml")),
    ("oracle", include_str!("../manifests/oracle.yaml")),
    ("vibe", include_str!("../manifests/vibe.yaml")),
];

/// Returns the names of the built-in harnesses.
pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    MANIFESTS.iter().map(|(name, _text)| *name)
}

/// Returns the YAML of the built-in harness with this name, or `None` if there is none.
pub fn builtin_text(name: &str) -> Option<&'static str> {
    MANIFESTS.iter().find(|(builtin_name, _text)| *builtin_name == name).map(|(_name, text)| *text)
}
