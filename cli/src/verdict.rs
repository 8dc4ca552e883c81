//! Prints a judgement, and turns it into an exit code.

use std::path::{Path, PathBuf};

use canarygrid_analysis::{Comparison, Rule, Status, Verdict};
use canarygrid_evidence::Findings;
use clap::ValueEnum;

use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::{self, Format};
use crate::page::page;

#[derive(clap::Args)]
pub(crate) struct VerdictOptions {
    /// What decides the verdict on live trials [default: gate]
    #[arg(long)]
    rule: Option<RuleName>,
    #[arg(long, value_enum, default_value_t)]
    format: VerdictFormat,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    Gate,
    Tiers,
}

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

impl VerdictOptions {
    pub(crate) fn rule(&self) -> Option<Rule> {
        self.rule.map(|rule| match rule {
            RuleName::Gate => Rule::Gate,
            RuleName::Tiers => Rule::Tiers,
        })
    }

    pub(crate) fn deliver(
        &self,
        findings: &Findings,
        sources: &[impl AsRef<Path>],
        config: &Config,
    ) -> Result<Exit> {
        let judgement = &findings.judgement;
        let document = || canarygrid_report::comparison(judgement);
        let junit = || canarygrid_report::junit(judgement).map_err(Failure::infrastructure);
        match self.format {
            VerdictFormat::Text => Format::Text.emit(judgement, document),
            VerdictFormat::Json => Format::Json.emit(judgement, document),
            VerdictFormat::Markdown => output::write(&document().to_comment()),
            VerdictFormat::Junit => output::write(&junit()?),
            VerdictFormat::Html => output::write(&page(findings, sources, &config.prices)?),
        }?;
        if let Some(path) = &self.junit {
            output::save(path, &junit()?)?;
        }
        let broke_down = judgement.verdict == Verdict::Inconclusive
            && judgement.comparisons.iter().any(nothing_ran);
        Ok(if broke_down { Exit::Infrastructure } else { judgement.verdict.into() })
    }
}

/// Whether infrastructure errors left nothing to compare.
pub(crate) fn nothing_ran(comparison: &Comparison) -> bool {
    let arms = [&comparison.baseline, &comparison.candidate];
    comparison.scenarios.is_empty()
        && arms.iter().any(|arm| arm.count(Status::InfrastructureError) > 0)
}
