//! This module answers questions about providers from the settings, and reads their keys from the
//! environment. A vendor's own service is a provider even if the settings do not list it.

use canarygrid_gateway::{Provider, ProviderCredentials, ProviderOptions};
use canarygrid_wire::{ModelProtocol, Platform};
use canarygrid_worker::from_env;
use reqwest::Url;

use super::error::SettingsError;
use super::file::Settings;
use super::sections::ProviderSettings;

impl ProviderSettings {
    fn protocol(&self) -> Option<ModelProtocol> {
        self.protocol.or(self.platform.map(Platform::protocol))
    }
}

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
        protocols: &[ModelProtocol],
    ) -> Result<String, SettingsError> {
        if self.providers.is_empty()
            && let Some(preferred) = protocols.first()
        {
            return Ok(preferred.vendor().to_owned());
        }

        let mut fitting = Vec::new();
        for (name, provider) in &self.providers {
            let vendor = provider.protocol().map(ModelProtocol::vendor);
            if protocols.iter().any(|spoken| Some(spoken.vendor()) == vendor) {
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
    pub(crate) fn provider_protocol(&self, name: &str) -> Option<ModelProtocol> {
        self.find_provider(name)?.protocol()
    }

    /// Returns the provider's platform, if the settings know that it is on one.
    pub(crate) fn provider_platform(&self, name: &str) -> Option<Platform> {
        self.find_provider(name)?.platform
    }

    /// Checks what can be checked of each provider without its keys.
    pub(super) fn check_providers(&self) -> Result<(), String> {
        for (name, provider) in &self.providers {
            if provider.protocol().is_none() {
                return Err(format!("`providers.{name}` needs `protocol` or `platform`; add one"));
            }
            if provider.api_key_env.is_some() && provider.bearer_token_env.is_some() {
                return Err(format!(
                    "`providers.{name}` has both `api_key_env` and `bearer_token_env`; give the second header under `headers_env`"
                ));
            }
        }
        Ok(())
    }

    /// Returns whether the provider is a vendor's own service, by default or at one of `hosts`.
    pub(crate) fn is_vendor(&self, name: &str, hosts: &[String]) -> bool {
        let Some(provider) = self.find_provider(name) else { return false };
        let Some(base_url) = provider.base_url else { return provider.platform.is_none() };
        Url::parse(&base_url).is_ok_and(|url| hosts.iter().any(|host| url.host_str() == Some(host)))
    }

    /// Builds the provider, with its key from the environment.
    pub(crate) fn build_provider(&self, name: &str) -> Result<Provider, SettingsError> {
        let entry = self.find_provider(name).unwrap_or_default();
        let Some(protocol) = entry.protocol() else {
            let problem = format!("there is no provider `{name}`; add it under `providers`");
            return Err(self.invalid(problem));
        };

        let mut options = ProviderOptions::default();
        options.credentials = self.read_credentials(name, &entry)?;
        for (header, variable) in entry.headers_env {
            options.secret_headers.push((header, self.read_key(name, "headers_env", &variable)?));
        }
        options.headers = entry.headers.into_iter().collect();
        options.place.platform = entry.platform;
        options.place.base_url = entry.base_url;
        options.place.region = entry.region;
        options.place.project = entry.project;

        let provider = Provider::with_options(protocol, &options)
            .map_err(|error| self.invalid(format!("provider `{name}`: {error}")))?;
        Ok(provider.limited_to(entry.max_concurrent_calls))
    }

    fn find_provider(&self, name: &str) -> Option<ProviderSettings> {
        if let Some(listed) = self.providers.get(name) {
            return Some(listed.clone());
        }
        let protocol = ModelProtocol::ALL.iter().find(|protocol| protocol.vendor() == name)?;
        Some(ProviderSettings {
            protocol: Some(*protocol),
            api_key_env: Some(format!("{}_API_KEY", name.to_uppercase())),
            ..ProviderSettings::default()
        })
    }

    fn read_credentials(
        &self,
        name: &str,
        entry: &ProviderSettings,
    ) -> Result<ProviderCredentials, SettingsError> {
        Ok(if let Some(variable) = &entry.api_key_env {
            ProviderCredentials::Key(self.read_key(name, "api_key_env", variable)?)
        } else if let Some(variable) = &entry.bearer_token_env {
            ProviderCredentials::BearerToken(self.read_key(name, "bearer_token_env", variable)?)
        } else if entry.cloud_credentials == Some(false) {
            ProviderCredentials::None
        } else {
            ProviderCredentials::Cloud
        })
    }

    fn read_key(
        &self,
        provider: &str,
        field: &str,
        variable: &str,
    ) -> Result<String, SettingsError> {
        // A key that was pasted here by mistake must not appear in the message.
        if !variable.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
            return Err(self.invalid(format!(
                "`providers.{provider}.{field}` takes a variable's name, not the key"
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

    const ANTHROPIC: [ModelProtocol; 1] = [ModelProtocol::AnthropicMessages];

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
            settings.choose_default_provider("agent", ModelProtocol::ALL),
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
