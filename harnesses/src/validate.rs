//! This module checks the rules of a manifest that its types cannot express.
//!
//! Each error is a message for the user, which names the field and says how to correct it.

use std::path::Path;

use canarygrid_scenarios::is_plain_relative;
use pep440_rs::VersionSpecifiers;
use regex::Regex;

use crate::direct_route::check_routes;
use crate::{BASE_URL_PLACEHOLDER, InstallSource, Manifest, Placeholder};

/// This release reads this version of the manifest format.
const FORMAT: u32 = 1;
const MAX_NAME_BYTES: usize = 64;
/// Linux allows at most 128 KiB in one argument or variable.
const MAX_ARGUMENT_BYTES: usize = 100_000;

/// Checks `manifest`, and describes the first problem that it has.
pub fn validate(manifest: &Manifest) -> Result<(), String> {
    check_format(manifest)?;
    check_name("name", &manifest.name)?;
    if let Some(install) = &manifest.install {
        check_install(&install.to_source())?;
    }
    check_command(manifest)?;
    check_variable_names(manifest)?;
    check_arm_launch(manifest)?;
    check_turns(manifest)?;
    check_home_paths(manifest)?;
    check_reader(manifest)?;
    check_routes(manifest.route, manifest.direct.as_ref(), manifest.bypasses_gateway)?;
    check_workspace_paths(manifest)?;
    check_regular_expressions(manifest)?;
    for template in manifest.templates() {
        check_template(template)?;
    }
    Ok(())
}

fn check_format(manifest: &Manifest) -> Result<(), String> {
    match manifest.format {
        None | Some(FORMAT) => Ok(()),
        Some(format) => Err(format!(
            "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
        )),
    }
}

fn check_name(field: &str, name: &str) -> Result<(), String> {
    let starts_well = name.starts_with(|character: char| character.is_ascii_alphanumeric());
    let has_only_allowed_characters = name
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || matches!(character, '.' | '_' | '-'));

    if starts_well && has_only_allowed_characters && name.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    Err(format!(
        "`{field}` is {name:?}; use up to {MAX_NAME_BYTES} letters, digits, dots, dashes and underscores"
    ))
}

fn check_install(source: &InstallSource) -> Result<(), String> {
    match source {
        InstallSource::Pypi(pypi) => {
            check_name("install.pypi.package", &pypi.package)?;
            check_runtime("install.pypi.python", pypi.python.as_deref())?;
            if let Some(Err(error)) = pypi.releases.as_deref().map(str::parse::<VersionSpecifiers>)
            {
                return Err(format!("`install.pypi.releases` is not like \">=1,<2\": {error}"));
            }
            let node = pypi.then_npm.as_ref().and_then(|npm| npm.node.as_deref());
            check_runtime("install.pypi.then_npm.node", node)
        }
        InstallSource::Npm(npm) => check_runtime("install.npm.node", npm.node.as_deref()),
        InstallSource::Conda(conda) => check_name("install.conda.package", &conda.package),
        _ => Ok(()),
    }
}

fn check_runtime(field: &str, version: Option<&str>) -> Result<(), String> {
    match version {
        Some(version) if version.split('.').any(|part| part.parse::<u8>().is_err()) => {
            Err(format!("`{field}` is {version:?}; give a version such as \"3.12\" or \"22\""))
        }
        _ => Ok(()),
    }
}

fn check_command(manifest: &Manifest) -> Result<(), String> {
    let program = manifest.command.first();
    if program.is_none_or(String::is_empty) {
        let problem = r#"`command` is empty; give a list such as [my-agent, --task, "{prompt}"]"#;
        return Err(problem.to_owned());
    }
    Ok(())
}

fn check_variable_names(manifest: &Manifest) -> Result<(), String> {
    let platform_names = manifest.platforms.values().flat_map(|mode| mode.env.keys());
    for name in manifest.env.keys().chain(manifest.arm_launch.env.keys()).chain(platform_names) {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(format!(
                "`env` has {name:?}, which cannot name a variable; write NAME: value"
            ));
        }
    }
    Ok(())
}

fn check_arm_launch(manifest: &Manifest) -> Result<(), String> {
    let launch = &manifest.arm_launch;
    let mut values = launch.args.iter().chain(launch.env.values());
    if values.any(|value| value.len() > MAX_ARGUMENT_BYTES || value.contains('\0')) {
        return Err(format!(
            "a value in `args` or `env` is over {MAX_ARGUMENT_BYTES} bytes or holds a NUL; move it into a file of the overlay"
        ));
    }
    Ok(())
}

fn check_turns(manifest: &Manifest) -> Result<(), String> {
    let Some(turns) = &manifest.turns.same_process else {
        return Ok(());
    };
    if turns.write_message("one") == turns.write_message("another") {
        return Err(
            "`turns.same_process.message` has no {prompt}; add it to a text there".to_owned()
        );
    }
    if let Err(error) = Regex::new(&turns.ends_when) {
        return Err(format!("`turns.same_process.ends_when` is broken: {error}"));
    }
    Ok(())
}

fn check_home_paths(manifest: &Manifest) -> Result<(), String> {
    for path in manifest.home_files.keys().chain(&manifest.logs) {
        if !is_plain_relative(Path::new(path)) {
            return Err(format!(
                "{path:?} is not inside the agent's home; give a relative path without `..`"
            ));
        }
    }
    Ok(())
}

fn check_reader(manifest: &Manifest) -> Result<(), String> {
    if let Some(reader) = &manifest.reader
        && let Some(file) = &reader.file
        && !manifest.logs.iter().any(|log| Path::new(file).starts_with(log))
    {
        return Err(format!("`reader.file` is {file:?}, which `logs` does not keep; add it there"));
    }
    if manifest.bypasses_gateway && manifest.reader.is_none() {
        return Err("`bypasses_gateway` leaves nothing to measure; add a `reader`".to_owned());
    }
    Ok(())
}

fn check_workspace_paths(manifest: &Manifest) -> Result<(), String> {
    let conventions = &manifest.conventions;
    for path in conventions.hooks.keys().chain(&conventions.skills) {
        if !is_plain_relative(Path::new(path)) {
            return Err(format!(
                "`conventions` has {path:?}; give a path inside the workspace, without `..`"
            ));
        }
    }
    Ok(())
}

fn check_regular_expressions(manifest: &Manifest) -> Result<(), String> {
    let masks = manifest.masks.noise.iter().chain(&manifest.masks.decoration);
    let errors = manifest.provider_errors.key.iter().chain(&manifest.provider_errors.other);
    for expression in masks.chain(errors).chain(&manifest.failed_results).chain(&manifest.done_when)
    {
        if let Err(error) = Regex::new(expression) {
            return Err(format!("a regular expression is broken: {error}"));
        }
    }
    Ok(())
}

fn check_template(template: &str) -> Result<(), String> {
    if template.contains('\0') {
        return Err(format!("{template:?} holds a NUL; remove it"));
    }

    let names = [&Placeholder::ALL.map(Placeholder::name)[..], &[BASE_URL_PLACEHOLDER]].concat();
    if let Some(word) = find_intended_placeholder(template)
        && !names.contains(&word)
    {
        let choices = format!("{{{}}}", names.join("}, {"));
        return Err(format!("{{{word}}} is not a placeholder; use one of {choices}"));
    }
    Ok(())
}

/// Returns the word in a template that is exactly `{word}` or `--flag={word}`.
///
/// Braces are common in inline scripts, so no other use of them is taken for a misspelled
/// placeholder.
fn find_intended_placeholder(template: &str) -> Option<&str> {
    let value = match template.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => value,
        _ => template,
    };
    let word = value.strip_prefix('{')?.strip_suffix('}')?;

    let is_word = !word.is_empty()
        && word.chars().all(|character| character.is_alphabetic() || character == '_');
    is_word.then_some(word)
}
