use canarygrid_analysis::{Component, FingerprintChange, Metric, Side, Tier, diff, judge};
use canarygrid_report::{Document, describe};
use canarygrid_scenarios::Scenario;
use canarygrid_wire::Mode;
use canarygrid_worker::Releases;
use serde::Serialize;

use crate::arms::ChosenArm;
use crate::bisection::Bisection;
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::{Format, tell};
use crate::selection::choose_scenarios;
use crate::session::{Session, URGENT, Venue};
use crate::survey::{fingerprint_of, survey, survey_scenario};

/// The metrics that a scripted trial measures without noise.
const METRICS: [Metric; 5] = [
    Metric::TokensIn,
    Metric::TokensOut,
    Metric::ToolCallCount,
    Metric::RetryCount,
    Metric::ToolErrors,
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// A harness, an arm in canarygrid.yaml, or a manifest's path
    harness: String,
    /// A version from before the change
    #[arg(long, value_name = "V")]
    good: String,
    /// A later version that has it, or `latest`
    #[arg(long, value_name = "V")]
    bad: String,
    /// What changed: a component, one of its fields such as sampling.effort, a metric, or success
    #[arg(long, value_name = "COMPONENT.FIELD|METRIC")]
    when: String,
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The scenarios to play [default: a short one with every kind of step]
    #[arg(long = "scenario", value_name = "NAME|DIR", num_args = 1..)]
    scenarios: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    venue: Venue,
}

enum Criterion {
    Fingerprint(String),
    Metric(Metric),
    Success,
}

/// How a release differs from the good one.
struct Departure {
    /// A release is bad once this is as grave as in the version given as bad.
    gravity: Tier,
    described: Vec<String>,
    changes: Vec<FingerprintChange>,
}

#[derive(Serialize)]
struct Found {
    format: u32,
    harness: String,
    when: String,
    last_good: String,
    first_bad: String,
    summary: Vec<String>,
    changes: Vec<FingerprintChange>,
    /// In the order tried, the two ends first.
    tried: Vec<String>,
    skipped: Vec<Skipped>,
    /// False when skipped releases lie between `last_good` and `first_bad`.
    exact: bool,
}

#[derive(Serialize)]
struct Skipped {
    version: String,
    why: String,
    #[serde(skip)]
    position: usize,
}

struct Search<'a> {
    session: &'a Session,
    config: &'a Config,
    arm: ChosenArm,
    scenarios: Vec<Scenario>,
    criterion: Criterion,
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let criterion = Criterion::parse(&args.when)?;
    let arm = ChosenArm::new(&args.harness, args.model.as_deref(), Mode::Scripted, config)?;
    let scenarios = if args.scenarios.is_empty() {
        vec![survey_scenario()?]
    } else {
        choose_scenarios(&args.scenarios, config)?
    };
    let found = Session::open(&args.venue, URGENT, async |session| {
        Search { session, config, arm, scenarios, criterion }.run(&args).await
    })
    .await?;

    args.format.emit(&found, || {
        let Found { harness, last_good, first_bad, .. } = &found;
        let mut document = Document::default();
        document.heading(format!("{} first changed in {harness} {first_bad}; {last_good} is the last good release", found.when));
        let doubt = (!found.exact).then(|| "skipped releases lie between the two, and the change may be in one of them".to_owned());
        let skipped = found.skipped.iter().map(|Skipped { version, why, .. }| format!("{version} was skipped: {why}"));
        document.list(found.summary.iter().cloned().chain(doubt).chain(skipped));
        document.paragraph(format!("Tried {}. `canarygrid diff {harness}@{last_good} {harness}@{first_bad}` shows all that changed.", found.tried.join(", ")));
        document
    })?;
    Ok(Exit::Pass)
}

impl Search<'_> {
    async fn run(&self, args: &Args) -> Result<Found> {
        let releases = self.session.unless_interrupted(self.arm.releases()).await?;
        let ((good_at, mut last_good), (bad_at, mut first_bad)) =
            (releases.find(&args.good).await?, releases.find(&args.bad).await?);
        if good_at >= bad_at {
            return Err(Failure::input(format!(
                "--good {last_good} must be an earlier release than --bad {first_bad}"
            )));
        }
        let good = self.try_version(&last_good).await?;
        let mut departure =
            self.criterion.departure(&good, &self.try_version(&first_bad).await?, self.config)?;
        if departure.gravity == Tier::Green {
            let (harness, when) = (&args.harness, &args.when);
            return Err(Failure::input(format!(
                "{when} is the same in {last_good} and {first_bad}; `canarygrid diff {harness}@{last_good} {harness}@{first_bad}` shows what is not"
            )));
        }

        let (gravity, mut bisection) = (departure.gravity, Bisection::new(good_at, bad_at));
        let (mut tried, mut skipped) = (vec![last_good.clone(), first_bad.clone()], Vec::new());
        while let Some(position) = bisection.next() {
            let is_bad = match self.version_at(&releases, position).await? {
                None => None,
                // Two releases of a package may carry one harness.
                Some(version) if version == last_good || version == first_bad => {
                    Some(version == first_bad)
                }
                Some(version) => {
                    tried.push(version.clone());
                    match self
                        .try_version(&version)
                        .await
                        .and_then(|side| self.criterion.departure(&good, &side, self.config))
                    {
                        Ok(found) if found.gravity >= gravity => {
                            (first_bad, departure) = (version, found);
                            Some(true)
                        }
                        Ok(_) => {
                            last_good = version;
                            Some(false)
                        }
                        Err(failure) if failure.exit == Exit::Interrupted => return Err(failure),
                        Err(failure) => {
                            tell(&format!("skipping {version}: {}", failure.message));
                            skipped.push(Skipped {
                                version,
                                why: failure
                                    .message
                                    .split_whitespace()
                                    .collect::<Vec<_>>()
                                    .join(" "),
                                position,
                            });
                            None
                        }
                    }
                }
            };
            bisection.record(position, is_bad);
        }
        Ok(Found {
            format: 1,
            harness: args.harness.clone(),
            when: args.when.clone(),
            exact: !skipped
                .iter()
                .any(|release| (bisection.good..bisection.bad).contains(&release.position)),
            summary: departure.described,
            changes: departure.changes,
            last_good,
            first_bad,
            tried,
            skipped,
        })
    }

    async fn version_at(&self, releases: &Releases, position: usize) -> Result<Option<String>> {
        self.session.unless_interrupted(async { Ok(releases.version(position).await?) }).await
    }

    async fn try_version(&self, version: &str) -> Result<Side> {
        tell(&format!("trying {version}"));
        let arm = self.arm.at_version(version);
        let side = survey(self.session, vec![arm], &self.scenarios, self.config).await?.remove(0);
        fingerprint_of(&side)?;
        Ok(side)
    }
}

impl Criterion {
    fn parse(when: &str) -> Result<Self> {
        match METRICS.into_iter().find(|metric| metric.name() == when) {
            Some(metric) => Ok(Self::Metric(metric)),
            None if when == "success" => Ok(Self::Success),
            None => {
                Component::of(when).map(|_| Self::Fingerprint(when.to_owned())).map_err(|problem| {
                    Failure::input(format!(
                        "--when: {problem}, and is none of {}, success",
                        METRICS.map(Metric::name).join(", ")
                    ))
                })
            }
        }
    }

    fn departure(&self, good: &Side, other: &Side, config: &Config) -> Result<Departure> {
        let compared = || judge([(good, other)], &config.policy()).comparisons.remove(0);
        let (gravity, described, changes) = match self {
            Self::Fingerprint(selector) => {
                let mut changes = diff(fingerprint_of(good)?, fingerprint_of(other)?);
                changes.retain(|change| change.is_under(selector));
                let described = changes
                    .iter()
                    .map(|change| format!("{}: {}", change.path(), describe(change)))
                    .collect();
                (if changes.is_empty() { Tier::Green } else { Tier::Red }, described, changes)
            }
            Self::Metric(metric) => {
                let change = compared().suite.remove(metric);
                let change = change.ok_or_else(|| {
                    Failure::infrastructure(format!(
                        "{} is unknown for {}",
                        metric.name(),
                        other.name
                    ))
                })?;
                (
                    change.tier,
                    vec![format!(
                        "{}: {:.0} → {:.0}",
                        metric.name(),
                        change.baseline,
                        change.candidate
                    )],
                    Vec::new(),
                )
            }
            Self::Success => {
                let fallen = compared()
                    .scenarios
                    .into_iter()
                    .filter(|row| row.success.is_some_and(|change| change.tier == Tier::Red));
                let described: Vec<String> =
                    fallen.map(|row| format!("{} fails", row.scenario)).collect();
                (if described.is_empty() { Tier::Green } else { Tier::Red }, described, Vec::new())
            }
        };
        Ok(Departure { gravity, described, changes })
    }
}
