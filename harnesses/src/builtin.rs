//! The manifests that ship inside the binary.

use std::path::Path;

use crate::{Manifest, ManifestError};

const MANIFESTS: [(&str, &str); 6] = [
    ("aider", include_str!("../manifests/aider.yaml")),
    ("claude-code", include_str!("../manifests/claude-code.yaml")),
    ("codex", include_str!("../manifests/codex.yaml")),
    ("cursor", include_str!("../manifests/cursor.yaml")),
    ("nop", include_str!("../manifests/nop.yaml")),
    ("oracle", include_str!("../manifests/oracle.yaml")),
];

pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    MANIFESTS.iter().map(|(name, _)| *name)
}

pub fn builtin(name: &str) -> Option<Result<Manifest, ManifestError>> {
    let (_, text) = MANIFESTS.iter().find(|(known, _)| *known == name)?;
    Some(Manifest::parse(Path::new(name), text))
}
