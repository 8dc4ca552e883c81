//! This module turns the names that clouds and gateways give a model into its vendor's own name.

/// Bedrock puts one of these, and a dot, before a model that must run in one part of the world.
const BEDROCK_REGIONS: &[&str] = &["us", "us-gov", "eu", "apac", "au", "ca", "jp"];
/// Bedrock puts one of these before the vendor's own name for a model.
const BEDROCK_VENDORS: &[&str] = &["anthropic.", "openai."];
/// OpenRouter adds these to choose a route at the same price. Others, such as `free`, change it.
const ROUTING_SUFFIXES: &[&str] = &[":beta", ":exacto", ":floor", ":nitro", ":online", ":thinking"];
/// The names of the models in the built-in table start with these.
const FAMILY_PREFIXES: &[&str] = &["claude-", "deepseek-", "gemini-", "gpt-"];

/// Returns the names under which `model` may have a price, from the most exact to the most general.
pub(super) fn list_spellings(model: &str) -> Vec<String> {
    let bare = strip_path_and_option(model);
    let own_name = to_vendor_spelling(bare);
    let undated = strip_date(own_name.trim_end_matches("-latest"));

    let mut spellings: Vec<String> =
        [model, bare, strip_date(bare), &own_name, undated].map(String::from).into();
    spellings.extend(put_family_before_version(undated));
    spellings
}

/// Returns true if `model` is a profile of Bedrock that is limited to one part of the world.
pub(super) fn is_bedrock_regional(model: &str) -> bool {
    let prefix = strip_path_and_option(model).split_once('.');
    prefix.is_some_and(|(region, _)| BEDROCK_REGIONS.contains(&region))
}

/// Returns true if `model` is named like a vendor's model, and not like a deployment or a file.
pub(super) fn is_vendor_name(model: &str) -> bool {
    let own_name = to_vendor_spelling(strip_path_and_option(model));
    FAMILY_PREFIXES.iter().any(|prefix| own_name.starts_with(prefix))
}

/// Removes a `vendor/` prefix and an option such as `[1m]`.
fn strip_path_and_option(model: &str) -> &str {
    let without_path = model.rsplit('/').next().unwrap_or(model);
    without_path.split('[').next().unwrap_or(without_path)
}

fn to_vendor_spelling(model: &str) -> String {
    let lowercase = model.to_lowercase();
    let mut name = lowercase.as_str();
    for suffix in ROUTING_SUFFIXES {
        name = name.trim_end_matches(suffix);
    }
    for vendor in BEDROCK_VENDORS {
        if let Some((_, rest)) = name.split_once(vendor) {
            name = rest;
        }
    }
    if !name.starts_with("claude-") {
        return name.to_owned();
    }

    // Vertex writes the date after an `@`, and OpenRouter writes a dot in the version.
    match name.split_once('@') {
        Some((name, date)) if date.starts_with("20") => format!("{}-{date}", strip_revision(name)),
        Some((name, _alias)) => strip_revision(name).to_owned(),
        None => strip_revision(name).replace('.', "-"),
    }
}

/// Removes a cloud's revision, such as `-v1` or `-v2:0`.
fn strip_revision(model: &str) -> &str {
    match model.rsplit_once("-v") {
        Some((name, revision)) if revision.starts_with(|first: char| first.is_ascii_digit()) => {
            name
        }
        _ => model,
    }
}

/// Removes a trailing date, such as `-20250929` or `-2024-08-06`.
fn strip_date(model: &str) -> &str {
    const DIGITS_AFTER_CENTURY: usize = "YYMMDD".len();

    let Some((name, rest)) = model.rsplit_once("-20") else { return model };
    let digits = rest.bytes().filter(u8::is_ascii_digit).count();
    if digits == DIGITS_AFTER_CENTURY { name } else { model }
}

/// Turns `claude-4-5-sonnet`, as OpenRouter's replies and Cursor have it, into `claude-sonnet-4-5`.
fn put_family_before_version(model: &str) -> Option<String> {
    let (version, family) = model.strip_prefix("claude-")?.rsplit_once('-')?;
    let is_version = version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    if is_version { Some(format!("claude-{family}-{version}")) } else { None }
}
