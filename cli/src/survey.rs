//! One scripted trial per arm, which is all that a fingerprint takes.

use canarygrid_analysis::{Fingerprint, Side};
use canarygrid_evidence::Run;
use canarygrid_scenarios::Scenario;
use canarygrid_wire::Mode;

use crate::arms::ChosenArm;
use crate::config::Config;
use crate::exit::{Failure, Result};
use crate::planning::Request;
use crate::session::Session;

/// Every kind of step, with a failure, a long output and an edit of a file that was never read.
pub(crate) fn survey_scenario() -> Result<Scenario> {
    let workspace = [("greeting.txt", "hello\n"), ("unread.txt", "before\n")];
    Ok(Scenario::of("survey", include_str!("survey.yaml"), &workspace)?)
}

pub(crate) async fn survey(
    session: &Session,
    arms: Vec<ChosenArm>,
    scenarios: &[Scenario],
    config: &Config,
) -> Result<Vec<Side>> {
    let scratch = tempfile::tempdir().map_err(Failure::infrastructure)?;
    let request = Request::new(Mode::Scripted, 1, config, arms).with_scenarios(scenarios)?;
    Ok(Run::open(session.experiment(request, scratch.path()).await?)?.sides(&config.prices)?)
}

/// The side's fingerprint, or why its harness gave none.
pub(crate) fn fingerprint_of(side: &Side) -> Result<&Fingerprint> {
    side.fingerprints.values().next().ok_or_else(|| {
        match side.trials.iter().find_map(|trial| trial.detail.as_ref()) {
            Some(detail) => Failure::infrastructure(format!(
                "{} did not get as far as the model: {detail}",
                side.name
            )),
            None => Failure::input(format!(
                "{} sent the model no task, so it has no fingerprint",
                side.name
            )),
        }
    })
}
