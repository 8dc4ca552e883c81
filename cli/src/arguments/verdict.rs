//! This module defines the flags that say how a verdict is reached and reported. It also prints the
//! report, and turns the verdict into an exit code.

use std::path::{Path, PathBuf};

use canarygrid_analysis::{Judgement, MissingEvidence, Policy, Rule};
use canarygrid_evidence::Findings;
use canarygrid_report::{Document, ReportOptions, comparison_with, judgement_json};
use canarygrid_runner::results::{JudgedTimeline, build_html_report, failed_on_infrastructure};
use canarygrid_runner::settings::Settings;
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use crate::exit::{CommandError, Exit, Result};
use crate::output::{print_document, print_json, print_result, write_file};

/// The flags that say how a verdict is reached.
#[derive(clap::Args)]
pub(crate) struct PolicyArgs {
    /// What decides the verdict on live trials [default: gate]
    #[arg(long)]
    rule: Option<RuleName>,
    /// Let a pass lack scenarios that an arm did not run, that broke, or that were edited
    #[arg(long)]
    allow_missing_scenarios: bool,
    /// Let a pass lack trials that have not run, or that ended in an infrastructure error
    #[arg(long)]
    allow_missing_trials: bool,
    /// Let a pass rest on trials with no grade, such as a harness's own logs
    #[arg(long)]
    allow_missing_grades: bool,
    /// Let a pass lack calls, tokens or dollars for the candidate, although the baseline has them
    #[arg(long)]
    allow_missing_metrics: bool,
    /// Let a pass lack probes that did not run, or that ended in an infrastructure error
    #[arg(long)]
    allow_missing_probes: bool,
}

/// The flags that `gate` and `compare` share.
#[derive(clap::Args)]
pub(crate) struct VerdictArgs {
    #[command(flatten)]
    pub(crate) policy: PolicyArgs,
    /// Shorten no list, and show every change with its text
    #[arg(long)]
    full: bool,
    #[arg(long, value_enum, default_value_t)]
    format: VerdictFormat,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

/// The values of `--rule`.
#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    Gate,
    Tiers,
}

/// The values of `--format` for a verdict.
#[derive(Clone, Copy, Default, ValueEnum)]
enum VerdictFormat {
    #[default]
    Text,
    Json,
    /// Short enough for a pull-request comment
    Markdown,
    Junit,
    /// One file that opens offline
    Html,
}

impl PolicyArgs {
    /// Returns the policy of the settings, with what these flags add to it.
    pub(crate) fn build(&self, settings: &Settings) -> Policy {
        let flags = [
            (self.allow_missing_scenarios, MissingEvidence::Scenarios),
            (self.allow_missing_trials, MissingEvidence::Trials),
            (self.allow_missing_grades, MissingEvidence::Grades),
            (self.allow_missing_metrics, MissingEvidence::Metrics),
            (self.allow_missing_probes, MissingEvidence::Probes),
        ];
        let allowed = flags.into_iter().filter(|(is_given, _)| *is_given).map(|(_, kind)| kind);
        Policy { rule: self.rule(), ..settings.policy() }.allow_missing(allowed)
    }

    fn rule(&self) -> Option<Rule> {
        match self.rule? {
            RuleName::Gate => Some(Rule::Gate),
            RuleName::Tiers => Some(Rule::Tiers),
        }
    }

    /// Returns the flags with which `accept` finds the same changes.
    fn list_deciding_flags(&self) -> Vec<String> {
        let rule = self.rule.and_then(|rule| rule.to_possible_value());
        rule.iter().flat_map(|rule| ["--rule", rule.get_name()]).map(String::from).collect()
    }
}

impl VerdictArgs {
    /// Prints the report on `findings`, which were read from `sources`, and returns the exit code.
    /// `selection` holds the flags that chose the trials to compare.
    pub(crate) fn report(
        &self,
        findings: &Findings,
        sources: &[impl AsRef<Path>],
        selection: Vec<String>,
        settings: &Settings,
    ) -> Result<Exit> {
        let mut words = vec!["canarygrid".to_owned(), "accept".to_owned()];
        words.extend(sources.iter().map(|path| path.as_ref().display().to_string()));
        words.extend(selection.into_iter().chain(self.policy.list_deciding_flags()));
        if let Some(path) = settings.unusual_path() {
            words.extend(["--config".to_owned(), path.display().to_string()]);
        }

        let mut options = ReportOptions::new(self.full);
        options.accept_command = shlex::try_join(words.iter().map(String::as_str)).ok();
        let document = comparison_with(&findings.judgement, &options);
        self.report_as(&document, &judgement_json(&findings.judgement), findings, sources, settings)
    }

    /// Does the same as [`Self::report`] for a timeline of versions.
    pub(crate) fn report_timeline(
        &self,
        timeline: &JudgedTimeline,
        source: &Path,
        settings: &Settings,
    ) -> Result<Exit> {
        let JudgedTimeline { periods, findings } = timeline;
        let mut document = canarygrid_report::version_timeline(periods, &findings.judgement);
        if self.full {
            document.append(comparison_with(&findings.judgement, &ReportOptions::new(true)));
        }
        let mut data = judgement_json(&findings.judgement);
        data["timeline"] = json!(periods);
        self.report_as(&document, &data, findings, &[source], settings)
    }

    /// Prints `document` as text or Markdown, `data` as JSON, or `findings` in any other format.
    fn report_as(
        &self,
        document: &Document,
        data: &impl Serialize,
        findings: &Findings,
        sources: &[impl AsRef<Path>],
        settings: &Settings,
    ) -> Result<Exit> {
        let judgement = &findings.judgement;
        match self.format {
            VerdictFormat::Text => print_document(document)?,
            VerdictFormat::Json => print_json(data)?,
            VerdictFormat::Markdown if self.full => print_result(&document.to_markdown())?,
            VerdictFormat::Markdown => print_result(&document.to_comment())?,
            VerdictFormat::Junit => print_result(&build_junit(judgement)?)?,
            VerdictFormat::Html => {
                print_result(&build_html_report(findings, sources, &settings.prices)?)?;
            }
        }
        if let Some(path) = &self.junit {
            write_file(path, &build_junit(judgement)?)?;
        }

        if failed_on_infrastructure(judgement) {
            Ok(Exit::Infrastructure)
        } else {
            Ok(judgement.verdict.into())
        }
    }
}

fn build_junit(judgement: &Judgement) -> Result<String> {
    canarygrid_report::junit(judgement).map_err(CommandError::infrastructure)
}
