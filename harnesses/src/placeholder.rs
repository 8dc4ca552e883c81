//! `{name}` placeholders, which are all the template language that a manifest has.

/// What a manifest's `command`, `env` and `home_files` can refer to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placeholder {
    Prompt,
    Model,
    Vendor,
    Gateway,
    ApiKey,
    Bundle,
    Home,
    Workspace,
    TestCommand,
    Solution,
}

impl Placeholder {
    pub const ALL: [Self; 10] = [
        Self::Prompt,
        Self::Model,
        Self::Vendor,
        Self::Gateway,
        Self::ApiKey,
        Self::Bundle,
        Self::Home,
        Self::Workspace,
        Self::TestCommand,
        Self::Solution,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Model => "model",
            Self::Vendor => "vendor",
            Self::Gateway => "gateway",
            Self::ApiKey => "api_key",
            Self::Bundle => "bundle",
            Self::Home => "home",
            Self::Workspace => "workspace",
            Self::TestCommand => "test_command",
            Self::Solution => "solution",
        }
    }
}

/// Fills `template` in one pass, so a value is never read as a template itself.
///
/// Gives `None` when the template names a placeholder that has no value. Other braces, and a
/// shell's `${name}`, stay as they are.
pub fn fill(template: &str, values: &[(&str, Option<&str>)]) -> Option<String> {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('{') {
        filled.push_str(before);
        let named = values
            .iter()
            .find_map(|(name, value)| Some((after.strip_prefix(name)?.strip_prefix('}')?, value)));
        match named.filter(|_| !before.ends_with('$')) {
            Some((tail, value)) => {
                filled.push_str((*value)?);
                rest = tail;
            }
            None => {
                filled.push('{');
                rest = after;
            }
        }
    }
    Some(filled + rest)
}
