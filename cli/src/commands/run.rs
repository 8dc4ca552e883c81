use std::path::{Path, PathBuf};

use canarygrid_analysis::Status;
use canarygrid_evidence::{Findings, Run};
use canarygrid_store::RunFolder;
use canarygrid_wire::Mode;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::arms::choose_arms;
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::{show, tell, write};
use crate::planning::Request;
use crate::replay::{Recorded, replays};
use crate::selection::choose_scenarios;
use crate::session::{ROUTINE, Session, Venue};

#[derive(clap::Args)]
pub(super) struct Args {
    /// claude-code@2.1.92, an arm in canarygrid.yaml, or a manifest's path. The first is the baseline
    /// [default: the arms in canarygrid.yaml]
    #[arg(long = "arm", value_name = "ARM", num_args = 1..)]
    arms: Vec<String>,
    /// Leave the run to the grid, and print its name there
    #[arg(long, requires = "coordinator")]
    detach: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args, Default)]
pub(super) struct Options {
    /// A canonical scenario, a scenario's folder, or a folder of them [default: the canonical eight]
    #[arg(long = "scenario", value_name = "NAME|DIR", num_args = 1..)]
    scenarios: Vec<String>,
    /// The model for every arm
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Where the model's replies come from [default: scripted, which costs nothing]
    #[arg(long, value_parser = mode_parser())]
    mode: Option<Mode>,
    /// How many times each arm attempts each scenario [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    trials: Option<u32>,
    /// With --mode replay, the run whose replies to serve
    #[arg(long, value_name = "RUN")]
    recording: Option<PathBuf>,
    /// The arm of that run to replay [default: its first]
    #[arg(long, value_name = "NAME", requires = "recording")]
    recording_arm: Option<String>,
    #[command(flatten)]
    pub(super) place: Place,
}

#[derive(clap::Args, Default)]
pub(super) struct Place {
    /// The run folder. The same command resumes it [default: a new folder in canarygrid-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub(super) venue: Venue,
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::name))
        .try_map(|name| serde_json::from_value(name.into()))
}

impl Options {
    pub(super) fn mode(&self, config: &Config) -> Mode {
        self.mode.unwrap_or(if self.recording.is_some() { Mode::Replay } else { config.mode })
    }

    pub(super) fn request<'a>(
        &self,
        arms: &[String],
        default_trials: u32,
        config: &'a Config,
    ) -> Result<Request<'a>> {
        let mode = self.mode(config);
        match (mode, &self.recording) {
            (Mode::Replay, Some(recording)) => return self.replay(arms, recording, config),
            (Mode::Replay, None) => {
                return Err(Failure::input(
                    "--mode replay needs --recording, an earlier run's folder",
                ));
            }
            (_, Some(_)) => return Err(Failure::input("--recording is for --mode replay")),
            (_, None) => {}
        }
        let arms = choose_arms(arms, self.model.as_deref(), mode, config)?;
        let trials = self.trials.or(config.trials).unwrap_or(default_trials);
        Request::new(mode, trials, config, arms)
            .with_scenarios(&choose_scenarios(&self.scenarios, config)?)
    }

    /// The model, scenarios and number of trials default to the recording's.
    fn replay<'a>(
        &self,
        arms: &[String],
        recording: &Path,
        config: &'a Config,
    ) -> Result<Request<'a>> {
        let recorded = Recorded::open(recording, self.recording_arm.as_deref())?;
        let arms = choose_arms(
            arms,
            self.model.as_deref().or(recorded.arm.model.as_deref()),
            Mode::Replay,
            config,
        )?;
        let harness = &recorded.arm.manifest.name;
        if let Some(arm) = arms.iter().find(|arm| arm.manifest.name != *harness) {
            let name = &arm.name;
            return Err(Failure::input(format!(
                "the recording calls the tools of {harness}, so {name} cannot replay it; choose a version of {harness}"
            )));
        }
        let mut request = Request::new(
            Mode::Replay,
            self.trials.unwrap_or(recorded.run.plan.trials),
            config,
            arms,
        );
        for (scenario, attempts) in recorded.scenarios(&self.scenarios)? {
            request.add_recorded(&scenario, &attempts)?;
        }
        Ok(request)
    }
}

impl Place {
    pub(super) async fn run(&self, request: Request<'_>) -> Result<RunFolder> {
        Session::open(&self.venue, ROUTINE, async |session| session.run(request, &self.out()).await)
            .await
    }

    pub(super) fn out(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| {
            let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
            format!("canarygrid-runs/{now}-{:04x}", uuid::Uuid::new_v4().as_fields().1).into()
        })
    }
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let arms = if args.arms.is_empty() { config.arms.keys().cloned().collect() } else { args.arms };
    if arms.is_empty() {
        return Err(Failure::input(
            "name an arm, such as --arm claude-code@latest, or list `arms` in canarygrid.yaml",
        ));
    }
    let (request, place) = (args.options.request(&arms, 1, config)?, &args.options.place);
    if args.detach {
        let hand_over = async |session: &Session| session.hand_over(request, &place.out()).await;
        let name = Session::open(&place.venue, ROUTINE, hand_over).await?;
        return write(&format!("{name}\n")).map(|()| Exit::Pass);
    }
    Ok(conclude(&place.run(request).await?, config)?.0)
}

/// Prints what happened. A run passes no judgement, so only missing results make it fail.
pub(super) fn conclude(folder: &RunFolder, config: &Config) -> Result<(Exit, Findings)> {
    let run = Run::open(folder.clone())?;
    let findings = Findings::of_arms(run.sides(&config.prices)?, &config.policy());
    let Findings { sides, judgement, leaderboard, .. } = &findings;
    let mut document = canarygrid_report::run_summary(sides);
    document.append(canarygrid_report::replays(&replays(&run)?));
    document.append(leaderboard.as_ref().map(canarygrid_report::leaderboard).unwrap_or_default());
    document.append(canarygrid_report::comparison(judgement));
    show(&document)?;
    tell(&format!("\nThe run is in {folder}"));
    let unfinished = sides
        .iter()
        .any(|side| side.count(Status::InfrastructureError) + side.count(Status::Pending) > 0);
    Ok((if unfinished { Exit::Infrastructure } else { Exit::Pass }, findings))
}
