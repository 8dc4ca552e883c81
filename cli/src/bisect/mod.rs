//! Searches a harness's releases for the first that has a change.

mod bisection;
mod criterion;

use canarygrid_analysis::{FingerprintChange, Side, Tier};
use canarygrid_scenarios::Scenario;
use serde::Serialize;

use self::bisection::Bisection;
pub(crate) use self::criterion::Criterion;
use self::criterion::Departure;
use crate::arms::ChosenArm;
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::tell;
use crate::session::Session;
use crate::survey::{fingerprint_of, survey};

pub(crate) struct Search<'a> {
    pub(crate) session: &'a Session,
    pub(crate) config: &'a Config,
    /// As the user named it.
    pub(crate) harness: &'a str,
    pub(crate) arm: ChosenArm,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) criterion: Criterion,
}

#[derive(Default, Serialize)]
pub(crate) struct Found {
    format: u32,
    pub(crate) harness: String,
    pub(crate) when: String,
    pub(crate) last_good: String,
    pub(crate) first_bad: String,
    pub(crate) summary: Vec<String>,
    changes: Vec<FingerprintChange>,
    /// In the order tried, the two ends first.
    pub(crate) tried: Vec<String>,
    pub(crate) skipped: Vec<Skipped>,
    /// False when skipped releases lie between `last_good` and `first_bad`.
    pub(crate) exact: bool,
}

#[derive(Serialize)]
pub(crate) struct Skipped {
    pub(crate) version: String,
    pub(crate) why: String,
    #[serde(skip)]
    position: usize,
}

impl Search<'_> {
    pub(crate) async fn between(&self, good: &str, bad: &str) -> Result<Found> {
        let releases = self.session.unless_interrupted(self.arm.releases()).await?;
        let ((good_at, good), (bad_at, bad)) =
            (releases.find(good).await?, releases.find(bad).await?);
        if good_at >= bad_at {
            let problem = format!("--good {good} must be an earlier release than --bad {bad}");
            return Err(Failure::input(problem));
        }
        let mut found = Found {
            format: 1,
            harness: self.harness.to_owned(),
            when: self.criterion.name().to_owned(),
            tried: vec![good.clone(), bad.clone()],
            last_good: good,
            ..Found::default()
        };
        let baseline = self.try_version(&found.last_good).await?;
        let departure = self.departure(&baseline, &bad).await?;
        let gravity = departure.gravity;
        found.blame(bad, departure);
        if gravity == Tier::Green {
            let Found { when, last_good, first_bad, .. } = &found;
            return Err(Failure::input(format!(
                "{when} is the same in {last_good} and {first_bad}; `{}` shows what is not",
                found.diff_command()
            )));
        }

        let mut bisection = Bisection::new(good_at, bad_at);
        while let Some(position) = bisection.next() {
            let version = async { Ok(releases.version(position).await?) };
            let is_bad = match self.session.unless_interrupted(version).await? {
                None => None,
                // Two releases of a package may carry one harness.
                Some(version) if version == found.last_good => Some(false),
                Some(version) if version == found.first_bad => Some(true),
                Some(version) => {
                    let departure = self.departure(&baseline, &version).await;
                    found.note(version, position, departure, gravity)?
                }
            };
            bisection.record(position, is_bad);
        }
        let doubtful = bisection.good..bisection.bad;
        Ok(Found {
            exact: !found.skipped.iter().any(|it| doubtful.contains(&it.position)),
            ..found
        })
    }

    async fn departure(&self, baseline: &Side, version: &str) -> Result<Departure> {
        self.criterion.departure(baseline, &self.try_version(version).await?, self.config)
    }

    async fn try_version(&self, version: &str) -> Result<Side> {
        tell(&format!("trying {version}"));
        let arm = self.arm.at_version(version);
        let side = survey(self.session, vec![arm], &self.scenarios, self.config).await?.remove(0);
        fingerprint_of(&side)?;
        Ok(side)
    }
}

impl Found {
    pub(crate) fn diff_command(&self) -> String {
        let Self { harness, last_good, first_bad, .. } = self;
        format!("canarygrid diff {harness}@{last_good} {harness}@{first_bad}")
    }

    /// Gives whether the release is bad, or `None` if it has to be skipped.
    fn note(
        &mut self,
        version: String,
        position: usize,
        departure: Result<Departure>,
        gravity: Tier,
    ) -> Result<Option<bool>> {
        self.tried.push(version.clone());
        let is_bad = departure.as_ref().ok().map(|departure| departure.gravity >= gravity);
        match departure {
            Ok(departure) if is_bad == Some(true) => self.blame(version, departure),
            Ok(_) => self.last_good = version,
            Err(failure) if failure.exit == Exit::Interrupted => return Err(failure),
            Err(Failure { message, .. }) => {
                tell(&format!("skipping {version}: {message}"));
                let why = Vec::from_iter(message.split_whitespace()).join(" ");
                self.skipped.push(Skipped { version, why, position });
            }
        }
        Ok(is_bad)
    }

    fn blame(&mut self, version: String, Departure { described, changes, .. }: Departure) {
        (self.first_bad, self.summary, self.changes) = (version, described, changes);
    }
}
