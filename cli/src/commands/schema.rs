use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::Definition;
use clap::ValueEnum;
use schemars::generate::SchemaSettings;

use crate::config::Config;
use crate::exit::{Exit, Result};
use crate::output::write;

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum File {
    Config,
    Scenario,
    Manifest,
}

pub(super) fn execute(file: File) -> Result<Exit> {
    // The draft that editors' YAML support reads.
    let generator = SchemaSettings::draft07().into_generator();
    let schema = match file {
        File::Config => generator.into_root_schema_for::<Config>(),
        File::Scenario => generator.into_root_schema_for::<Definition>(),
        File::Manifest => generator.into_root_schema_for::<Manifest>(),
    };
    write(&format!("{:#}\n", schema.as_value())).map(|()| Exit::Pass)
}
