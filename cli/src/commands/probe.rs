use std::path::PathBuf;

use canarygrid_evidence::Run;
use canarygrid_report::Document;
use canarygrid_store::Arm;
use canarygrid_wire::Mode;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use crate::arms::choose_arms;
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::Format;
use crate::planning::Request;
use crate::probes::{self, Finding, Observed, Probe};
use crate::session::{Session, URGENT, Venue};

#[derive(clap::Args)]
pub(super) struct Args {
    #[arg(value_name = "ARM", required = true)]
    arms: Vec<String>,
    /// The model for every arm
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Run only these probes
    #[arg(long, value_name = "PROBE", value_delimiter = ',', value_parser = PossibleValuesParser::new(probes::all().map(|probe| probe.name)))]
    only: Vec<String>,
    /// Keep the trials in this run folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    venue: Venue,
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let arms = choose_arms(&args.arms, args.model.as_deref(), Mode::Scripted, config)?;
    let chosen: Vec<&Probe> = probes::all()
        .filter(|probe| args.only.is_empty() || args.only.iter().any(|name| name == probe.name))
        .collect();
    let manifests: Vec<_> = arms.iter().map(|arm| &arm.manifest).collect();
    let scenarios =
        chosen.iter().map(|probe| probe.scenario(&manifests)).collect::<Result<Vec<_>>>()?;
    let request = Request::new(Mode::Scripted, 1, config, arms).with_scenarios(&scenarios)?;
    let scratch = tempfile::tempdir().map_err(Failure::infrastructure)?;
    let out = args.out.as_deref().unwrap_or(scratch.path());
    let run = Run::open(
        Session::open(&args.venue, URGENT, async |session| session.experiment(request, out).await)
            .await?,
    )?;

    let names = || run.plan.arms.iter().map(|arm| arm.name.as_str());
    let (mut rows, mut data, mut exit) = (Vec::new(), Vec::new(), Exit::Pass);
    for probe in chosen {
        let findings = run
            .plan
            .arms
            .iter()
            .map(|arm| finding(&run, arm, probe))
            .collect::<Result<Vec<_>>>()?;
        if findings.iter().any(|finding| matches!(finding, Finding::Unknown(_))) {
            exit = Exit::Infrastructure;
        }
        let cells = findings.iter().map(|finding| match finding {
            Finding::Measured(text) => text.clone(),
            Finding::DoesNotApply(why) => format!("n/a: {why}"),
            Finding::Unknown(why) => format!("unknown: {why}"),
        });
        rows.push(
            [probe.area, probe.question]
                .map(String::from)
                .into_iter()
                .chain(cells)
                .map(Into::into)
                .collect(),
        );
        let by_arm: serde_json::Map<_, _> = names()
            .zip(&findings)
            .map(|(name, finding)| (name.to_owned(), json!(finding)))
            .collect();
        data.push(json!({"probe": probe.name, "area": probe.area, "question": probe.question, "arms": by_arm}));
    }
    let mut document = Document::default();
    document.table(["area", "probe"].into_iter().chain(names()), rows);
    args.format.emit(&json!({"format": 1, "probes": data}), || document)?;
    Ok(exit)
}

fn finding(run: &Run, arm: &Arm, probe: &Probe) -> Result<Finding> {
    Ok(match run.results(&arm.name, probe.name).next().transpose()? {
        _ if !arm.manifest.calls_a_model() => Finding::DoesNotApply("calls no model".to_owned()),
        Some((_, evidence)) => probe.read(&Observed::new(&arm.manifest, evidence)?),
        None => Finding::Unknown("an infrastructure error".to_owned()),
    })
}
