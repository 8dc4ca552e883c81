//! This module defines the rules with which the scripted model stands in for a strict gateway.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::TextPattern;

/// A call in any conversation that breaks one of these rules is refused, with status 400 unless the
/// rule names another.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GatewayRules {
    /// If this list is given, every message must have one of its roles.
    pub roles: Option<Vec<String>>,
    /// The body may have none of these fields. Each is a JSON Pointer in which `*` stands for any
    /// item or field, such as `/tools/*/defer_loading`.
    pub refused_fields: Vec<String>,
    /// No header of one of these names may match its pattern.
    pub refused_headers: IndexMap<String, TextPattern>,
    /// Each of these headers must be there and match its pattern, or the status is 401.
    pub required_headers: IndexMap<String, TextPattern>,
    /// A request whose path holds one of these texts gets status 404.
    pub refused_paths: Vec<String>,
    /// Set this to enforce the vendor's own rules: calls and results pair up, no text block is
    /// empty, there are at most 4 cache marks, tool names are legal and unique, schemas are
    /// objects, thinking comes back unchanged, and all text is well-formed Unicode.
    pub validates: bool,
}

impl GatewayRules {
    /// Checks the rules, and describes the first problem in a message for the user.
    pub(crate) fn check(&self) -> Result<(), String> {
        if self.roles.as_ref().is_some_and(Vec::is_empty) {
            return Err("`stage.gateway.roles` is empty; list the roles to accept".to_owned());
        }
        if let Some(field) = self.refused_fields.iter().find(|field| !field.starts_with('/')) {
            return Err(format!("`stage.gateway.refused_fields` has {field:?}; start it with `/`"));
        }
        if self.refused_paths.iter().any(String::is_empty) {
            return Err("`stage.gateway.refused_paths` has an empty path; remove it".to_owned());
        }

        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let mut names = self.refused_headers.keys().chain(self.required_headers.keys());
        match names.find(|name| name.is_empty() || !name.bytes().all(is_legal)) {
            Some(name) => Err(format!(
                "`stage.gateway` names the header {name:?}; use only letters, digits, `-` and `_`"
            )),
            None => Ok(()),
        }
    }
}
