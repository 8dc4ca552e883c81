//! The `schema` command prints the JSON Schema of a file that users write.

use canarygrid_harnesses::Manifest;
use canarygrid_probes::ProbeDefinition;
use canarygrid_runner::settings::Settings;
use canarygrid_scenarios::Definition;
use clap::ValueEnum;
use schemars::generate::SchemaSettings;

use crate::exit::{Exit, Result};
use crate::output::print_json;

/// The files that have a schema.
#[derive(Clone, Copy, ValueEnum)]
pub(super) enum SchemaFile {
    Config,
    Scenario,
    Manifest,
    Probe,
}

pub(super) fn execute(file: SchemaFile) -> Result<Exit> {
    // Draft 7 is the one that editors understand for YAML.
    let generator = SchemaSettings::draft07().into_generator();
    let schema = match file {
        SchemaFile::Config => generator.into_root_schema_for::<Settings>(),
        SchemaFile::Scenario => generator.into_root_schema_for::<Definition>(),
        SchemaFile::Manifest => generator.into_root_schema_for::<Manifest>(),
        SchemaFile::Probe => generator.into_root_schema_for::<ProbeDefinition>(),
    };
    print_json(schema.as_value())?;
    Ok(Exit::Pass)
}
