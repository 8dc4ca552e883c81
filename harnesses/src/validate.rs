//! What a manifest's types cannot rule out.

use std::path::Path;

use canarygrid_scenarios::is_plain_relative;

use crate::{Install, Manifest, Placeholder};

const FORMAT: u32 = 1;
const MAX_NAME_BYTES: usize = 64;

pub fn validate(manifest: &Manifest) -> Result<(), String> {
    if let Some(format) = manifest.format.filter(|format| *format != FORMAT) {
        return Err(format!(
            "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
        ));
    }
    check_name("name", &manifest.name)?;
    if let Some(Install::Pypi(pypi)) = &manifest.install {
        check_name("install.pypi.package", &pypi.package)?;
    }
    if manifest.command.first().is_none_or(String::is_empty) {
        return Err(
            r#"`command` is empty; give a list such as [my-agent, --task, "{prompt}"]"#.to_owned()
        );
    }
    if let Some(name) =
        manifest.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0']))
    {
        return Err(format!("`env` has {name:?}, which cannot name a variable; write NAME: value"));
    }
    let mut in_home = manifest.home_files.keys().chain(&manifest.logs);
    if let Some(path) = in_home.find(|path| !is_plain_relative(Path::new(path))) {
        return Err(format!(
            "{path:?} is not inside the agent's home; give a relative path without `..`"
        ));
    }
    let is_kept = |file: &str| manifest.logs.iter().any(|log| Path::new(file).starts_with(log));
    if let Some(file) = manifest
        .reader
        .as_ref()
        .and_then(|reader| reader.file.as_ref())
        .filter(|file| !is_kept(file))
    {
        return Err(format!("`reader.file` is {file:?}, which `logs` does not keep; add it there"));
    }
    if manifest.bypasses_gateway && manifest.reader.is_none() {
        return Err("`bypasses_gateway` leaves nothing to measure; add a `reader`".to_owned());
    }
    let mut in_workspace = manifest.conventions.hooks.keys().chain(&manifest.conventions.skills);
    if let Some(path) = in_workspace.find(|path| !is_plain_relative(Path::new(path))) {
        return Err(format!(
            "`conventions` has {path:?}; give a path inside the workspace, without `..`"
        ));
    }
    let masks = manifest.masks.noise.iter().chain(&manifest.masks.decoration);
    for expression in masks.chain(&manifest.failed_results).chain(&manifest.done_when) {
        regex::Regex::new(expression)
            .map_err(|error| format!("a regular expression is broken: {error}"))?;
    }
    manifest.templates().try_for_each(|template| check_template(template))
}

fn check_name(field: &str, name: &str) -> Result<(), String> {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let starts_well = name.starts_with(|letter: char| letter.is_ascii_alphanumeric());
    if starts_well && name.len() <= MAX_NAME_BYTES && name.chars().all(allowed) {
        return Ok(());
    }
    Err(format!(
        "`{field}` is {name:?}; use up to {MAX_NAME_BYTES} letters, digits, dots, dashes and underscores"
    ))
}

/// Braces are common in inline scripts, so only a value that is wholly `{word}` is taken for a slip.
fn check_template(template: &str) -> Result<(), String> {
    if template.contains('\0') {
        return Err(format!("{template:?} holds a NUL; remove it"));
    }
    let value = template
        .split_once('=')
        .filter(|(flag, _)| flag.starts_with('-'))
        .map_or(template, |(_, value)| value);
    let word = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let names = Placeholder::ALL.map(Placeholder::name);
    let is_word = |word: &&str| {
        !word.is_empty() && word.chars().all(|letter| letter.is_alphabetic() || letter == '_')
    };
    match word.filter(is_word) {
        Some(word) if !names.contains(&word) => {
            Err(format!("{{{word}}} is not a placeholder; use one of {{{}}}", names.join("}, {")))
        }
        _ => Ok(()),
    }
}
