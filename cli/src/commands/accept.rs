//! The `accept` command records that what blocked an upgrade is accepted. It runs no trial.

use std::io::{self, IsTerminal};

use canarygrid_analysis::{Judgement, Verdict};
use canarygrid_report::{Document, format_count, summarize};
use canarygrid_runner::results::{OpenChange, accept_changes, list_open_changes};
use canarygrid_runner::settings::Settings;

use crate::arguments::{PolicyArgs, SourcesArgs};
use crate::exit::{CommandError, Exit, Result};
use crate::output::{print_document, print_message, print_question};

/// The arguments of `accept`.
#[derive(clap::Args)]
pub(super) struct AcceptArgs {
    #[command(flatten)]
    sources: SourcesArgs,
    /// Why, for whoever reviews the file and reads the report
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Accept every change without asking, as happens when there is no terminal
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub(super) fn execute(args: &AcceptArgs, settings: &Settings) -> Result<Exit> {
    let sources = args.sources.read(settings)?;
    let policy = args.policy.build(settings);
    let judgement = sources.compare(policy.clone())?.judgement;

    let mut chosen = list_open_changes(&judgement);
    let mut reason = args.reason.clone();
    let mut document = Document::default();
    if chosen.is_empty() {
        document.paragraph("Nothing blocks, so there is nothing to accept.");
        return conclude(document, &judgement);
    }
    if !args.all && io::stdin().is_terminal() && io::stderr().is_terminal() {
        chosen = choose_changes(chosen)?;
        if reason.is_none() && !chosen.is_empty() {
            reason = Some(ask("Why? (optional)")?).filter(|answer| !answer.is_empty());
        }
    }
    if chosen.is_empty() {
        document.paragraph("Nothing was accepted.");
        return conclude(document, &judgement);
    }

    let entries = accept_changes(&chosen, reason.as_deref(), settings)?;
    let (count, path) = (format_count(chosen.len(), "change"), settings.accepted_path());
    document.paragraph(format!("Added {count} to {}, which you should commit:", path.display()));
    document.list(chosen.iter().map(|open| open.change.sentence.clone()));
    conclude(document, &sources.compare(policy.accept(entries))?.judgement)
}

/// Prints the verdict as it is now, with whatever still stands in the way of a pass.
fn conclude(mut document: Document, judgement: &Judgement) -> Result<Exit> {
    for summary in summarize(judgement) {
        let state = match summary.verdict {
            Verdict::Pass => "passes.",
            Verdict::Inconclusive => "has no verdict, and what it lacks cannot be accepted:",
            Verdict::Regression => "is still blocked:",
        };
        document.paragraph(format!("{} → {} {state}", summary.baseline, summary.candidate));
        document.list(summary.list_reasons());
    }
    print_document(&document)?;
    Ok(judgement.verdict.into())
}

/// Asks about each change in turn, and returns those that the user accepts.
fn choose_changes(changes: Vec<OpenChange>) -> Result<Vec<OpenChange>> {
    let total = changes.len();
    let mut remaining = changes.into_iter();
    let mut chosen = Vec::new();
    while let Some(open) = remaining.next() {
        let number = total - remaining.len();
        let (baseline, candidate) = (&open.upgrade.baseline, &open.upgrade.candidate);
        print_message(&format!(
            "\n[{number}/{total}] {baseline} → {candidate}\n{}",
            open.change.sentence
        ));
        loop {
            match ask("Accept it? [y]es, [n]o, [a]ll the rest, [d]one:")?.to_lowercase().as_str() {
                "y" | "yes" => chosen.push(open),
                "n" | "no" => {}
                "a" | "all" => chosen.extend([open].into_iter().chain(&mut remaining)),
                "d" | "done" => return Ok(chosen),
                _ => continue,
            }
            break;
        }
    }
    Ok(chosen)
}

fn ask(question: &str) -> Result<String> {
    print_question(question);
    match io::stdin().lines().next() {
        Some(Ok(answer)) => Ok(answer.trim().to_owned()),
        _ => Err(CommandError {
            exit: Exit::Interrupted,
            message: "no answer; nothing was accepted".to_owned(),
        }),
    }
}
