//! This module fills placeholders such as `{prompt}`. A manifest has no other template syntax.
//!
//! The worker fills a manifest's command and files, and the gateway fills the arguments of its
//! tools.

/// This placeholder stands for the gateway's URL as the client libraries of the arm's protocol take
/// it. It is no variant of [`Placeholder`], because programs may match on all of those.
pub const BASE_URL_PLACEHOLDER: &str = "base_url";

/// A placeholder stands for a value in a manifest's `command`, `env` or `home_files`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placeholder {
    /// This stands for the scenario's prompt.
    Prompt,
    /// This stands for the arm's model.
    Model,
    /// This stands for the vendor of the arm's protocol, such as `anthropic`.
    Vendor,
    /// This stands for the gateway's URL inside the sandbox.
    Gateway,
    /// This stands for a dummy key, which the gateway replaces with the real one.
    ApiKey,
    /// This stands for the folder in which the harness is installed.
    Bundle,
    /// This stands for the agent's home folder.
    Home,
    /// This stands for the folder in which the agent works.
    Workspace,
    /// This stands for the scenario's visible check.
    TestCommand,
    /// This stands for a shell script that plays the scenario's reference solution.
    Solution,
}

impl Placeholder {
    /// This array lists every placeholder.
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

    /// Returns the name that a manifest writes between the braces.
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

/// Replaces each `{name}` in `template` with the value that `values` lists for that name.
///
/// Returns `None` if the template uses a name whose value is `None`. Other braces, and a shell's
/// `${name}`, are left as they are. The template is read only once, so braces inside a value are
/// never taken for a placeholder.
pub fn fill_template(template: &str, values: &[(&str, Option<&str>)]) -> Option<String> {
    let mut filled = String::new();
    let mut rest = template;

    while let Some((before_brace, after_brace)) = rest.split_once('{') {
        filled.push_str(before_brace);

        let is_shell_variable = before_brace.ends_with('$');
        if !is_shell_variable
            && let Some((word, after_placeholder)) = after_brace.split_once('}')
            && let Some(&(_, value)) = values.iter().find(|(name, _)| *name == word)
        {
            filled.push_str(value?);
            rest = after_placeholder;
        } else {
            filled.push('{');
            rest = after_brace;
        }
    }

    filled.push_str(rest);
    Some(filled)
}
