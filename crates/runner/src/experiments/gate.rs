//! This module runs the upgrade gate, and decides when a run has enough trials for a verdict.
//!
//! Live trials cost money, so the gate judges them at a few planned points, called looks, and
//! stops at the first look that settles the verdict. The `gate` command and the schedules both
//! make that decision with [`Gate::review`]. It needs nothing but the run's folder, so any process
//! can take over a run between two looks.

use std::ops::ControlFlow;
use std::path::Path;

use canarygrid_analysis::{
    Comparison, InterimAnalysis, Policy, Prices, ProbesByArm, Rule, Side, Status, Verdict,
};
use canarygrid_evidence::{EvidenceError, Findings, Run};
use canarygrid_store::{Failure, RunFolder};
use canarygrid_wire::Mode;

use super::run_probes::RunProbes;
use crate::events::ProgressEvent;
use crate::planning::{ALL_ROUNDS, PlanError, RequestOptions, RunRequest};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// The rules by which one run is judged and stopped.
pub(crate) struct Gate {
    policy: Policy,
    /// This is empty if the run is judged only once, after all its trials.
    looks: Vec<InterimAnalysis>,
}

/// What the gate concluded from a run's first rounds.
pub(crate) struct GateReview {
    pub(crate) findings: Findings,
    pub(crate) decision: GateDecision,
}

/// Says what happens to a run after a review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum GateDecision {
    /// The run goes on until it has this many rounds.
    Continue { rounds: u32 },
    /// This look settles the verdict.
    Final,
    /// More rounds would only add errors, because the provider is down, the budget is spent, or
    /// no agent ever finishes.
    GiveUp,
    /// The run does not stop early, so there is nothing to decide.
    JudgedOnce,
}

impl Gate {
    /// Returns the gate for a run of at most `max_trials` trials for each arm and scenario.
    pub(crate) fn new(mode: Mode, max_trials: u32, policy: Policy) -> Self {
        let stops_early = Self::stops_early(mode, &policy);
        Self {
            policy,
            looks: if stops_early { InterimAnalysis::schedule(max_trials) } else { Vec::new() },
        }
    }

    /// Returns the most trials that the gate runs if the user names no number.
    pub(crate) fn default_trials(mode: Mode, policy: &Policy) -> u32 {
        if Self::stops_early(mode, policy) { InterimAnalysis::DEFAULT_MAX_TRIALS } else { 1 }
    }

    /// Only the statistical rule allows for repeated looks, and only live trials need it.
    fn stops_early(mode: Mode, policy: &Policy) -> bool {
        mode == Mode::Live && policy.rule != Some(Rule::Tiers)
    }

    /// Returns the number of rounds before the first look, or `None` if the run is judged only once.
    pub(crate) fn first_look(&self) -> Option<u32> {
        self.looks.first().map(|look| look.trials)
    }

    /// Judges the first `rounds` rounds of the run. If that settles the verdict, it notes in the
    /// folder that the later trials are not missing. Repeating a review changes nothing.
    pub(crate) fn review(
        &self,
        run: &Run,
        rounds: u32,
        prices: &Prices,
    ) -> Result<GateReview, EvidenceError> {
        let mut review = self.judge(run.sides(prices)?, rounds);

        // Accepting the regression that stopped a run must not start it again, at the team's expense.
        let has_accepted = review.findings.judgement.blocking.iter().any(|change| change.accepted);
        if has_accepted && run.folder.stopped_after()? == Some(rounds) {
            review.decision = GateDecision::Final;
        }

        if matches!(review.decision, GateDecision::Final | GateDecision::GiveUp) {
            run.folder.note_look(rounds)?;
        }
        // An inconclusive run stays open, because resuming it may fill in what it lacks.
        let verdict = review.findings.judgement.verdict;
        if review.decision == GateDecision::Final && verdict != Verdict::Inconclusive {
            run.folder.stop_after(rounds)?;
        }
        Ok(review)
    }

    fn judge(&self, mut sides: Vec<Side>, rounds: u32) -> GateReview {
        // A resumed run may hold more trials than this look is allowed to see.
        if rounds != ALL_ROUNDS {
            for side in &mut sides {
                side.trials.retain(|row| row.trial <= rounds);
            }
        }
        let look = self.looks.iter().copied().find(|look| look.trials == rounds);
        let findings = Findings::of_arms(sides, &Policy { look, ..self.policy.clone() });

        let judgement = &findings.judgement;
        let next_look = self.looks.iter().find(|later| later.trials > rounds);
        let decision = match (look, next_look) {
            (None, _) => GateDecision::JudgedOnce,
            (Some(look), Some(next)) if !look.is_final(judgement.verdict) => {
                if judgement.comparisons.iter().any(cannot_progress)
                    || never_reached_a_check(&findings.sides)
                {
                    GateDecision::GiveUp
                } else {
                    GateDecision::Continue { rounds: next.trials }
                }
            }
            (Some(_), _) => GateDecision::Final,
        };
        GateReview { findings, decision }
    }
}

fn cannot_progress(comparison: &Comparison) -> bool {
    let pending =
        comparison.baseline.count(Status::Pending) + comparison.candidate.count(Status::Pending);
    pending > 0 || is_lost_to_infrastructure(comparison)
}

/// Returns whether every trial of every arm crashed or timed out. More rounds would do the same.
fn never_reached_a_check(sides: &[Side]) -> bool {
    let early_ends = [Failure::AgentCrashed, Failure::AgentTimedOut].map(Failure::name);
    let mut trials = sides.iter().flat_map(|side| &side.trials);
    trials.all(|trial| trial.reason.as_deref().is_some_and(|reason| early_ends.contains(&reason)))
}

/// Returns whether infrastructure errors left nothing to compare.
pub(crate) fn is_lost_to_infrastructure(comparison: &Comparison) -> bool {
    let arms = [&comparison.baseline, &comparison.candidate];
    comparison.scenarios.is_empty()
        && arms.iter().any(|arm| arm.count(Status::InfrastructureError) > 0)
}

/// A run of the gate that a user asked for.
pub struct GateExperiment<'a> {
    gate: Gate,
    request: RunRequest<'a>,
    probes: Option<RunProbes<'a>>,
    out: &'a Path,
}

impl<'a> GateExperiment<'a> {
    /// Prepares a run in the folder `out`. The first arm in `options` is the baseline.
    pub fn new(
        options: &RequestOptions,
        policy: Policy,
        out: &'a Path,
        settings: &'a Settings,
    ) -> Result<Self, PlanError> {
        let default_trials = Gate::default_trials(options.mode(settings), &policy);
        let request = options.build_request_on_both_routes(default_trials, out, settings)?;
        let gate = Gate::new(request.mode(), request.trials(), policy);
        Ok(Self { gate, request, probes: None, out })
    }

    /// Makes the gate run the probes too. `options` must be those that it was prepared with.
    pub fn with_probes(self, options: &RequestOptions) -> Result<Self, PlanError> {
        Ok(Self { probes: Some(RunProbes::new(options, &self.request)?), ..self })
    }

    pub(crate) fn in_series(self, name: &str) -> Self {
        Self { request: self.request.in_series(name), ..self }
    }

    /// Returns whether `found` holds all that this gate's probes would find.
    pub(crate) fn has_probes_in(&self, found: &ProbesByArm) -> bool {
        self.probes.as_ref().is_none_or(|probes| probes.are_answered_by(found))
    }

    /// Runs trials until the gate stops, and then the probes. Returns what they all found.
    pub async fn run(self, session: &Session) -> Result<Findings, SessionError> {
        let Self { gate, request, probes, out } = self;
        let prices = &request.settings().prices;
        let first_rounds = gate.first_look().unwrap_or(request.trials());

        let running =
            session.run_in_steps(request, out, first_rounds, |folder: &RunFolder, rounds| {
                let GateReview { findings, decision } =
                    gate.review(&Run::open(folder.clone())?, rounds, prices)?;
                if decision != GateDecision::JudgedOnce {
                    session.events().send(ProgressEvent::GateJudged {
                        trials: rounds,
                        verdict: findings.judgement.verdict,
                        is_final: decision == GateDecision::Final,
                    });
                }
                Ok(match decision {
                    GateDecision::Continue { rounds } => ControlFlow::Continue(rounds),
                    _ => ControlFlow::Break(findings),
                })
            });
        let findings = running.await?;

        // If no trial could run, the probes would only wait for the same errors.
        let is_lost = findings.judgement.comparisons.iter().all(is_lost_to_infrastructure);
        let Some(probes) = probes.filter(|_| !is_lost) else { return Ok(findings) };
        Ok(findings.with_probes(&probes.run(session, out).await?, &gate.policy))
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;

    use super::*;
    use crate::test_support::{Project, build_side, failed, record_results, store_run, strings};

    fn live_gate() -> Gate {
        Gate::new(Mode::Live, 10, Policy::default())
    }

    /// Judges a candidate whose trials all have `status` against a baseline that always passes.
    fn judge(status: Status, rounds: u32) -> (Verdict, GateDecision) {
        let sides = vec![build_side("old", 10, Status::Passed), build_side("new", 10, status)];
        let review = live_gate().judge(sides, rounds);
        (review.findings.judgement.verdict, review.decision)
    }

    #[test]
    fn only_live_trials_under_the_statistical_rule_stop_early() {
        let tiers = Policy { rule: Some(Rule::Tiers), ..Policy::default() };

        assert_eq!(live_gate().first_look(), Some(3));
        assert_eq!(Gate::default_trials(Mode::Live, &Policy::default()), 10);
        for (mode, policy) in [(Mode::Live, tiers), (Mode::Scripted, Policy::default())] {
            assert_eq!(Gate::default_trials(mode, &policy), 1);
            assert_eq!(Gate::new(mode, 10, policy).first_look(), None);
        }
    }

    #[test]
    fn a_regression_is_final_at_the_first_look() {
        assert_eq!(judge(Status::Failed, 3), (Verdict::Regression, GateDecision::Final));
    }

    #[test]
    fn a_pass_is_final_only_from_the_second_look() {
        assert_eq!(judge(Status::Passed, 3).1, GateDecision::Continue { rounds: 6 });
        assert_eq!(judge(Status::Passed, 6), (Verdict::Pass, GateDecision::Final));
    }

    #[test]
    fn the_gate_gives_up_when_trials_cannot_run() {
        for status in [Status::InfrastructureError, Status::Pending] {
            assert_eq!(judge(status, 3), (Verdict::Inconclusive, GateDecision::GiveUp));
        }
    }

    #[test]
    fn the_gate_gives_up_when_both_arms_always_crash_but_not_when_the_tasks_are_hard() {
        for (failure, expected) in [
            (Failure::AgentCrashed, GateDecision::GiveUp),
            (Failure::CheckFailed, GateDecision::Continue { rounds: 6 }),
        ] {
            let mut sides = ["old", "new"].map(|arm| build_side(arm, 10, Status::Failed));
            for row in sides.iter_mut().flat_map(|side| &mut side.trials) {
                row.reason = Some(failure.name().to_owned());
            }
            assert_eq!(live_gate().judge(sides.into(), 3).decision, expected);
        }
    }

    #[test]
    fn a_look_does_not_see_later_trials() {
        let mut candidate = build_side("new", 10, Status::Passed);
        for row in candidate.trials.iter_mut().filter(|row| row.trial > 3) {
            row.status = Status::Failed;
        }
        let sides = vec![build_side("old", 10, Status::Passed), candidate];

        let review = live_gate().judge(sides, 3);
        assert_eq!(review.decision, GateDecision::Continue { rounds: 6 });
    }

    #[test]
    fn a_run_that_was_submitted_whole_is_judged_once() {
        let expected = (Verdict::Regression, GateDecision::JudgedOnce);
        assert_eq!(judge(Status::Failed, ALL_ROUNDS), expected);
    }

    #[tokio::test]
    async fn a_final_verdict_is_noted_in_the_run_unless_it_is_inconclusive() {
        let project = Project::new();
        let settings = project.settings("mode: live");
        let out = project.path().join("run");
        let options = RequestOptions { arms: strings(&["oracle", "nop"]), ..Default::default() };
        let GateExperiment { gate, request, .. } =
            GateExperiment::new(&options, settings.policy(), &out, &settings).unwrap();
        let run = Run::open(store_run(request, &out).await).unwrap();

        let nothing_ran = gate.review(&run, 10, &settings.prices).unwrap();
        assert_eq!(nothing_ran.decision, GateDecision::Final);
        assert_eq!(run.folder.stopped_after().unwrap(), None);
        assert_eq!(run.deciding_look().unwrap().map(|look| look.alpha_scale), Some(0.5));

        record_results(&run.folder, "oracle", 3, &Outcome::Passed);
        record_results(&run.folder, "nop", 3, &failed());
        gate.review(&run, 3, &settings.prices).unwrap();
        assert_eq!(run.folder.stopped_after().unwrap(), Some(3));
    }
}
