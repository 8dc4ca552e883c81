//! From what a user calls a scenario to the scenario.

use std::path::{Path, PathBuf};

use canarygrid_scenarios::{Scenario, builtin, canonical_names, long_names};

use crate::config::Config;
use crate::exit::{Failure, Result};

const DEFINITION: &str = "scenario.yaml";

/// The scenarios that `specs` name, or else the config's, or else the canonical ones.
pub(crate) fn choose_scenarios(specs: &[String], config: &Config) -> Result<Vec<Scenario>> {
    match specs {
        [] => choose_scenarios_in(&config.scenarios, config.folder()),
        _ => choose_scenarios_in(specs, Path::new("")),
    }
}

/// Paths start from `base`.
pub(crate) fn choose_scenarios_in(specs: &[String], base: &Path) -> Result<Vec<Scenario>> {
    if specs.is_empty() {
        return canonical_scenarios();
    }
    let mut scenarios = Vec::new();
    for spec in specs {
        scenarios.extend(find(spec, base)?);
    }
    Ok(scenarios)
}

fn canonical_scenarios() -> Result<Vec<Scenario>> {
    canonical_names().filter_map(builtin).map(|scenario| Ok(scenario?)).collect()
}

/// A scenario's folder or file, a canonical name, or a folder of scenario folders.
fn find(spec: &str, base: &Path) -> Result<Vec<Scenario>> {
    let path = base.join(spec);
    let folder = if path.ends_with(DEFINITION) {
        Path::new(".").join(path.with_file_name(""))
    } else {
        path
    };
    if !Scenario::is_in(&folder)
        && let Some(scenario) = builtin(spec)
    {
        return Ok(vec![scenario?]);
    }
    let Ok(entries) = folder.read_dir() else {
        let names = canonical_names().chain(long_names()).collect::<Vec<_>>().join(", ");
        return Err(Failure::input(format!(
            "there is no scenario `{spec}`; choose from {names}, or give a scenario's folder"
        )));
    };
    let mut folders: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| Scenario::is_in(path)).collect();
    folders.sort();
    if folders.is_empty() || Scenario::is_in(&folder) {
        folders = vec![folder];
    }
    folders.iter().map(|folder| Ok(Scenario::load(folder)?)).collect()
}
