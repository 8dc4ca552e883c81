use canarygrid_harnesses::{builtin, builtin_names};
use canarygrid_report::Document;
use canarygrid_wire::Mode;
use canarygrid_worker::Installed;
use clap::Subcommand;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use crate::arms::ChosenArm;
use crate::config::Config;
use crate::exit::{Exit, Result};
use crate::output::{Format, tell, write};
use crate::session::with_docker;

const PARALLEL_LOOKUPS: usize = 8;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the harnesses, and their installed versions
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// List the versions of a harness that the package index has, oldest first
    Versions {
        /// A harness, an arm in canarygrid.yaml, or a manifest's path
        harness: String,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Build the sandbox image unless it is here, and print its name
    BaseImage,
    /// Remove installed versions, and leftovers. They are installed again when next needed
    Prune {
        /// NAME or NAME@VERSION [default: all but the versions that canarygrid.yaml pins]
        #[arg(value_name = "HARNESS")]
        harnesses: Vec<String>,
    },
}

pub(super) async fn execute(command: Command, config: &Config) -> Result<Exit> {
    match command {
        Command::List { format } => list(format).await,
        Command::Versions { harness, format } => versions(&harness, format, config).await,
        Command::BaseImage => {
            with_docker(async |installer| {
                crate::output::write(&format!("{}\n", installer.prepare().await?))
            })
            .await
        }
        Command::Prune { harnesses } => prune(&harnesses, config).await,
    }
    .map(|()| Exit::Pass)
}

async fn list(format: Format) -> Result<()> {
    let inventory = with_docker(async |installer| Ok(installer.inventory().await?)).await;
    let inventory = inventory
        .inspect_err(|failure| {
            tell(&format!("installed versions are unknown: {}", failure.message))
        })
        .ok();
    let mut names: Vec<&str> = builtin_names().collect();
    names.extend(inventory.iter().flatten().map(|installed| installed.harness.as_str()));
    names.sort_unstable();
    names.dedup();

    let (mut rows, mut data) = (Vec::new(), Vec::new());
    for name in names {
        let description = builtin(name).transpose()?.map_or_else(
            || "From a manifest of your own.".to_owned(),
            |manifest| manifest.description,
        );
        let versions = inventory.as_ref().map(|inventory| {
            inventory
                .iter()
                .filter(|installed| installed.harness == name)
                .map(|installed| installed.version.as_str())
                .collect::<Vec<_>>()
        });
        data.push(json!({"name": name, "description": description, "installed": versions}));
        rows.push(vec![
            name.into(),
            description.into(),
            versions.map_or("?".to_owned(), |versions| versions.join(", ")).into(),
        ]);
    }
    let mut document = Document::default();
    document.table(["harness", "what it is", "installed"], rows);
    format.emit(&json!({"format": 1, "harnesses": data}), || document)
}

async fn versions(harness: &str, format: Format, config: &Config) -> Result<()> {
    let releases = ChosenArm::new(harness, None, Mode::Scripted, config)?.releases().await?;
    let lookups = stream::iter(0..releases.count())
        .map(|position| releases.version(position))
        .buffered(PARALLEL_LOOKUPS);
    let mut versions: Vec<String> =
        lookups.try_collect::<Vec<_>>().await?.into_iter().flatten().collect();
    versions.dedup();
    if format == Format::Text {
        return write(&(versions.join("\n") + "\n"));
    }
    let mut document = Document::default();
    document.list(versions.clone());
    format.emit(&json!({"format": 1, "versions": versions}), || document)
}

async fn prune(named: &[String], config: &Config) -> Result<()> {
    let pinned = config
        .arms
        .keys()
        .map(|arm| ChosenArm::new(arm, None, Mode::Scripted, config))
        .collect::<Result<Vec<_>>>()?;
    let unwanted = |Installed { harness, version, .. }: &Installed| {
        if named.is_empty() {
            !pinned
                .iter()
                .any(|arm| arm.manifest.name == *harness && arm.version.as_ref() == Some(version))
        } else {
            named.contains(harness) || named.contains(&format!("{harness}@{version}"))
        }
    };
    let pruned =
        with_docker(async |installer| Ok(installer.prune(unwanted, named.is_empty()).await?))
            .await?;
    let removed = pruned
        .harnesses
        .iter()
        .map(|Installed { harness, version, .. }| format!("removed {harness}@{version}\n"));
    let leftovers =
        (pruned.leftovers > 0).then(|| format!("removed {} leftovers\n", pruned.leftovers));
    let report: String = removed.chain(leftovers).collect();
    write(if report.is_empty() { "nothing to remove\n" } else { &report })
}
