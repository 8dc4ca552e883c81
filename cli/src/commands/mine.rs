//! The `scenarios mine` command makes scenarios from the commits of a repository.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use canarygrid_report::{Cell, Document};
use canarygrid_runner::mining::{MinedCommit, Miner, MiningOptions, Recipe};
use canarygrid_runner::session::Urgency;
use canarygrid_runner::settings::Settings;
use serde_json::json;

use crate::arguments::GridArgs;
use crate::exit::{Exit, Result};
use crate::output::{OutputFormat, print_message};

/// The arguments of `scenarios mine`.
#[derive(clap::Args)]
pub(super) struct MineArgs {
    /// The folder of a git repository
    #[arg(value_name = "REPO")]
    repository: PathBuf,
    /// The folder for the scenarios. The same command resumes there
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The shell command that runs the tests, with no network [default: proposed]
    #[arg(long, value_name = "CMD")]
    test_command: Option<String>,
    /// A shell command that installs what the tests need. May be repeated [default: proposed]
    #[arg(long, value_name = "CMD")]
    setup: Vec<String>,
    /// The image to start from [default: Debian 12 with Python]
    #[arg(long, value_name = "NAME")]
    image: Option<String>,
    /// A pattern for the files that are tests. May be repeated [default: the usual names]
    #[arg(long, value_name = "PATTERN")]
    tests: Vec<String>,
    /// Stop at this many scenarios
    #[arg(long, value_name = "N", default_value = "30")]
    limit: NonZero<usize>,
    /// Mine only this commit
    #[arg(long, value_name = "REVISION")]
    commit: Option<String>,
    /// Have the model under `graders.judge` rewrite each prompt. This is one paid call a scenario
    #[arg(long)]
    rewrite_prompts: bool,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    grid: GridArgs,
}

pub(super) async fn execute(args: MineArgs, settings: &Settings) -> Result<Exit> {
    let test_command = args.test_command.unwrap_or_default();
    let options = MiningOptions {
        repository: args.repository,
        commit: args.commit,
        recipe: Recipe { image: args.image, setup: args.setup, test_command, tests: args.tests },
        limit: args.limit.get(),
        rewrites_prompts: args.rewrite_prompts,
        out: args.out.clone(),
    };
    let miner = Miner::new(options, settings)?;
    for command in &miner.recipe.setup {
        print_message(&format!("--setup: {command}"));
    }
    print_message(&format!("--test-command: {}", miner.recipe.test_command));

    let commits =
        args.grid.with_session(Urgency::Routine, async |session| miner.run(session).await).await?;

    let report = json!({"format": 1, "recipe": miner.recipe, "commits": commits});
    args.format.print(&report, || build_report(&commits, &args.out))?;
    let has_kept_any = commits.iter().any(|commit| commit.scenario.is_some());
    Ok(if has_kept_any { Exit::Pass } else { Exit::Inconclusive })
}

fn build_report(commits: &[MinedCommit], out: &Path) -> Document {
    let kept = commits.iter().filter(|commit| commit.scenario.is_some()).count();
    let mut document = Document::default();
    document.heading(format!(
        "{kept} of {} commits are scenarios in {}",
        commits.len(),
        out.display()
    ));

    let mut drops: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for MinedCommit { commit, dropped, .. } in commits {
        if let Some(reason) = dropped {
            let kind = reason.split_once(": ").map_or(reason.as_str(), |(kind, _detail)| kind);
            drops.entry(kind).or_default().push(format!("{commit:.8}"));
        }
    }
    if !drops.is_empty() {
        let rows = drops.iter().map(|(reason, hashes)| {
            vec![(*reason).into(), Cell::number(hashes.len()), (&hashes[0]).into()]
        });
        document.table(["dropped because", "commits", "the newest"], rows);
    }

    let thin = commits.iter().filter(|commit| commit.is_thin);
    let thin: Vec<&str> = thin.filter_map(|commit| commit.scenario.as_deref()).collect();
    if !thin.is_empty() {
        document.paragraph(format!(
            "These prompts may say too little, so rewrite them or delete their folders: {}.",
            thin.join(", ")
        ));
    }
    document
}
