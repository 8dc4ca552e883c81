//! This module reads the trial of a probe that has been prepared for one harness.

use canarygrid_analysis::{ProbeAnswer, ProbeCheck, ProbeReading, Score};
use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::{Digest, Scenario};
use canarygrid_store::Outcome;

use crate::definition::ProbeDefinition;
use crate::expectation::{Expectation, Observation};
use crate::judge::Judge;
use crate::observe::{Observed, Observer};
use crate::trial::ProbeTrial;

const NO_TASK: &str = "it sent the model no task";

/// A probe that is ready to run on one harness.
pub struct PreparedProbe {
    /// This is the scenario to run, with the scripted model.
    pub scenario: Scenario,
    pub(crate) manifest: Manifest,
    /// This has every placeholder filled in.
    pub(crate) definition: ProbeDefinition,
    /// The worker runs these commands, and stores their output by their positions.
    pub(crate) inspections: Vec<String>,
    pub(crate) judges: Vec<Judge>,
    pub(crate) digest: Digest,
}

impl PreparedProbe {
    /// Names the scenario, and everything that decides how its trial is read.
    pub fn digest(&self) -> Digest {
        self.digest.clone()
    }

    /// Returns whether the trial is likely to spend much of its time doing nothing.
    pub fn waits(&self) -> bool {
        self.definition.launch.contains_key("stop_when_idle")
    }

    /// Returns whether `reading` shows a harness that had to be stopped, although it should exit.
    pub fn shows_hang(&self, reading: &ProbeReading) -> bool {
        // The first check is that the model got its task, and no expectation stands for it.
        let mut checks = self.definition.expect.iter().zip(reading.checks.iter().skip(1));
        checks.any(|(expected, check)| {
            matches!(expected.observe, Observation::Exits) && check.is_unmet()
        })
    }

    /// Checks each expectation against `trial`, and sums up the result.
    pub fn read(&self, trial: &ProbeTrial) -> ProbeReading {
        let observer = Observer {
            trial,
            manifest: &self.manifest,
            probe: &self.definition,
            inspections: &self.inspections,
        };
        let mut checks = vec![self.check_task_is_sent(trial)];
        checks.extend(self.judges.iter().map(|judge| judge.check(&observer)));
        ProbeReading::new(self.sum_up(&observer, &checks), checks)
    }

    fn check_task_is_sent(&self, trial: &ProbeTrial) -> ProbeCheck {
        if self.definition.may_skip_model || trial.main_calls().next().is_some() {
            return ProbeCheck::new("the model gets its task".to_owned(), Score::Met(true));
        }
        let statement = format!("the harness {} and never calls the model", trial.describe_end());
        let mut check = ProbeCheck::new(statement, Score::Met(false));
        check.evidence = trial.describe_course().join("\n");
        check
    }

    fn sum_up(&self, observer: &Observer, checks: &[ProbeCheck]) -> ProbeAnswer {
        let trial = observer.trial;
        let first_unmet = checks.iter().find(|check| check.is_unmet());
        let finding = self.definition.finding.as_ref();

        // A harness that cannot take the probe's turns is never started.
        if let Outcome::Unsupported { detail } = &trial.attempt.outcome
            && self.definition.turns.is_some()
            && trial.wire.calls().is_empty()
        {
            return ProbeAnswer::DoesNotApply(detail.clone());
        }

        // A harness may refuse what a probe adds, but one that never starts tells us nothing.
        let adds_something =
            !self.definition.given.is_empty() || !self.definition.launch.is_empty();
        if checks.first().is_some_and(ProbeCheck::is_unmet)
            && (finding.is_some() || !adds_something)
        {
            return ProbeAnswer::Unknown(NO_TASK.to_owned());
        }
        if let Some(reason) = find_missing_ability(trial) {
            return ProbeAnswer::DoesNotApply(reason);
        }
        let Some(finding) = finding else {
            return ProbeAnswer::Measured(match first_unmet {
                Some(check) => check.statement.clone(),
                None => describe_measurements(checks),
            });
        };

        let observed = match finding.observe.clone() {
            Some(observe) => observer.observe(&Expectation { observe, ..Expectation::default() }),
            None => Observed::Flag(first_unmet.is_none()),
        };
        match observed {
            Observed::Missing(reason) => ProbeAnswer::Unknown(reason),
            Observed::DoesNotApply(reason) => ProbeAnswer::DoesNotApply(reason.to_owned()),
            value => {
                let text = value.to_text();
                ProbeAnswer::Measured(finding.words.get(&text).cloned().unwrap_or(text))
            }
        }
    }
}

/// Says why the harness could not play the probe at all. A tool that a `call` step names and the
/// harness lacks is no such reason, because that is often just what a probe asks about.
fn find_missing_ability(trial: &ProbeTrial) -> Option<String> {
    let skipped = trial.attempt.skipped_steps.iter().map(|step| step.kind.as_str());
    let mut skipped_call = false;
    for kind in skipped {
        match kind {
            "call" => skipped_call = true,
            "shell" => return Some("takes no shell command".to_owned()),
            "delegate" => return Some("offers no subagent".to_owned()),
            kind => return Some(format!("cannot play a `{kind}` step")),
        }
    }
    match &trial.attempt.outcome {
        Outcome::Unsupported { detail } if !skipped_call => Some(detail.clone()),
        _ => None,
    }
}

fn describe_measurements(checks: &[ProbeCheck]) -> String {
    let has_no_right_answer =
        |check: &&ProbeCheck| !matches!(check.score, Score::Met(_) | Score::Markers { .. });
    let values: Vec<&str> =
        checks.iter().filter(has_no_right_answer).map(|check| check.value.as_str()).collect();
    if values.is_empty() { "yes".to_owned() } else { values.join("; ") }
}

#[cfg(test)]
mod tests;
