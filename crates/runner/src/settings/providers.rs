//! This module answers questions about providers from the settings, and reads their keys from the
//! environment. A vendor's own service is a provider even if the settings do not list it.

use canarygrid_gateway::Provider;
use canarygrid_wire::Protocol;
use canarygrid_worker::from_env;
use reqwest::Url;

use super::error::SettingsError;
use super::file::Settings;
use super::sections::ProviderSettings;

impl Settings {
    /// Returns the names of the providers that the settings list.
    pub(crate) fn provider_names(&self) -> impl Iterator<Item = &str> {
        self.providers.keys().map(String::as_str)
    }

    /// Chooses the provider for an arm that names none. That is the one listed provider that fits
    /// the arm's `protocols`, or the vendor of the first protocol if no provider is listed.
    pub(crate) fn choose_default_provider(
        &self,
        arm: &str,
        protocols: &[Protocol],
    ) -> Result<String, SettingsError> {
        if self.providers.is_empty()
            && let Some(preferred) = protocols.first()
        {
            return Ok(preferred.vendor().to_owned());
        }

        let mut fitting = Vec::new();
        for (name, provider) in &self.providers {
            if protocols.iter().any(|spoken| spoken.vendor() == provider.protocol.vendor()) {
                fitting.push(name.as_str());
            }
        }
        match fitting[..] {
            [only] => Ok(only.to_owned()),
            [] => Err(self.invalid(format!(
                "no provider speaks a protocol of {arm}; add one under `providers`"
            ))),
            _ => Err(self.invalid(format!(
                "{arm} could use {}; list it under `arms` with a `provider`",
                fitting.join(" or ")
            ))),
        }
    }

    /// Returns the provider's protocol, or `None` for a provider that only a grid's workers may know.
    pub(crate) fn provider_protocol(&self, name: &str) -> Option<Protocol> {
        self.find_provider(name).map(|provider| provider.protocol)
    }

    /// Returns whether the provider is a vendor's own service, by default or at one of `hosts`.
    pub(crate) fn is_vendor(&self, name: &str, hosts: &[String]) -> bool {
        let Some(provider) = self.find_provider(name) else { return false };
        let Some(base_url) = provider.base_url else { return true };
        Url::parse(&base_url).is_ok_and(|url| hosts.iter().any(|host| url.host_str() == Some(host)))
    }

    /// Builds the provider, with its key from the environment.
    pub(crate) fn build_provider(&self, name: &str) -> Result<Provider, SettingsError> {
        let Some(entry) = self.find_provider(name) else {
            let problem = format!("there is no provider `{name}`; add it under `providers`");
            return Err(self.invalid(problem));
        };
        let key = match &entry.api_key_env {
            Some(variable) => Some(self.read_key(name, variable)?),
            None => None,
        };

        let provider = Provider::new(entry.protocol, entry.base_url.as_deref(), key)
            .map_err(|error| self.invalid(format!("provider `{name}`: {error}")))?;
        Ok(provider.limited_to(entry.max_concurrent_calls))
    }

    fn find_provider(&self, name: &str) -> Option<ProviderSettings> {
        if let Some(listed) = self.providers.get(name) {
            return Some(listed.clone());
        }
        let protocol = Protocol::ALL.into_iter().find(|protocol| protocol.vendor() == name)?;
        Some(ProviderSettings {
            protocol,
            base_url: None,
            api_key_env: Some(format!("{}_API_KEY", name.to_uppercase())),
            max_concurrent_calls: None,
        })
    }

    fn read_key(&self, provider: &str, variable: &str) -> Result<String, SettingsError> {
        // A key that was pasted here by mistake must not appear in the message.
        if !variable.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
            return Err(self.invalid(format!(
                "`providers.{provider}.api_key_env` takes a variable's name, not the key"
            )));
        }
        from_env(variable).ok_or_else(|| SettingsError::MissingKey {
            provider: provider.to_owned(),
            variable: variable.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{Project, UNSET_VARIABLE, assert_bad_input};

    const ANTHROPIC: [Protocol; 1] = [Protocol::AnthropicMessages];

    #[test]
    fn the_vendor_is_the_default_provider_when_none_is_listed() {
        let chosen = Settings::default().choose_default_provider("agent", &ANTHROPIC);
        assert_eq!(chosen.unwrap(), "anthropic");
    }

    #[test]
    fn the_one_listed_provider_that_fits_is_the_default() {
        let settings = Project::new().settings(
            "providers: {one: {protocol: openai-chat}, two: {protocol: anthropic-messages}}",
        );

        assert_eq!(settings.choose_default_provider("agent", &ANTHROPIC).unwrap(), "two");
        assert_bad_input(
            settings.choose_default_provider("agent", &Protocol::ALL),
            "agent could use one or two",
        );
    }

    #[test]
    fn the_vendor_is_not_used_when_other_providers_are_listed() {
        let settings = Project::new().settings("providers: {one: {protocol: openai-chat}}");
        let chosen = settings.choose_default_provider("agent", &ANTHROPIC);
        assert_bad_input(chosen, "no provider speaks a protocol of agent");
    }

    #[test]
    fn a_missing_key_names_its_variable() {
        let settings = Project::new().settings(&format!(
            "providers: {{one: {{protocol: openai-chat, api_key_env: {UNSET_VARIABLE}}}}}"
        ));
        assert_bad_input(settings.build_provider("one"), &format!("set {UNSET_VARIABLE}"));
    }

    #[test]
    fn a_key_in_place_of_a_variable_is_not_repeated() {
        let settings = Project::new()
            .settings("providers: {one: {protocol: openai-chat, api_key_env: sk-s3cret}}");

        let message = settings.build_provider("one").err().unwrap().to_string();
        assert!(message.contains("takes a variable's name"), "{message}");
        assert!(!message.contains("s3cret"), "{message}");
    }
}
