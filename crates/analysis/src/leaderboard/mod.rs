//! This module ranks several live arms on the scenarios that they all ran. Success comes first,
//! and dollars decide between arms whose success is tied.

mod contest;
mod cost;

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_wire::Mode;
use serde::Serialize;

use self::contest::Contest;
use self::cost::ArmCost;
use crate::pairing::explain_edited_scenario;
use crate::statistics::{
    ContingencyTable, Proportion, ROUNDING_TOLERANCE, hypergeometric_probability, median,
    sorted_mean, stratified_fisher_p_value, wilson_interval,
};
use crate::{LeftOut, Metric, Side, Status, TrialRow};

/// This is the probability that success ranks any two equal arms apart, and of an interval being wrong.
const ALPHA: f64 = 0.05;

/// This is the probability that dollars rank any two equal arms apart.
const DOLLARS_ALPHA: f64 = 0.02;

/// A ranking is a leaderboard, together with the ties in success that dollars broke.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// This holds the ranks, which already allow for the tiebreaks.
    #[serde(flatten)]
    pub leaderboard: Leaderboard,
    /// There is one entry for each pair of arms that only dollars tell apart.
    pub tiebreaks: Vec<Tiebreak>,
}

/// This names two arms whose success is tied, but of which one costs significantly less.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tiebreak {
    /// This arm costs less.
    pub cheaper: String,
    /// This arm costs more.
    pub dearer: String,
}

/// A leaderboard ranks arms. Rates run from 0 to 1, and every scenario has the same
/// weight, however many trials it has.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Leaderboard {
    /// The arms share this many scenarios.
    pub scenarios: usize,
    /// This is the k of pass@k and pass^k: the fewest graded trials that any arm has of any scenario.
    pub k: usize,
    /// The best arm comes first. The list is empty if the arms share no scenario.
    pub standings: Vec<LeaderboardEntry>,
    /// These arms have no graded live trial.
    pub unranked: Vec<String>,
    /// These scenarios could not be used.
    pub left_out: Vec<LeftOut>,
}

/// An entry holds the rank and the numbers of one arm.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LeaderboardEntry {
    /// This is the name of the arm.
    pub arm: String,
    /// This is the name of the model.
    pub model: Option<String>,
    /// This is one more than the number of arms that are significantly better, or as good and cheaper.
    pub rank: usize,
    /// These arms differ significantly from this one neither in success nor in dollars.
    pub tied_with: Vec<String>,
    /// This is the success rate.
    pub success: f64,
    /// This is the 95% confidence interval of the success rate on these scenarios.
    pub interval: [f64; 2],
    /// This is the probability that at least one of k trials succeeds.
    pub pass_at_k: f64,
    /// This is the probability that all of k trials succeed.
    pub pass_all_k: f64,
    /// This share of the trials succeeded without retrying a failed call.
    pub first_try: Option<f64>,
    /// This is the cost of one success in US dollars, including that of the failed trials.
    pub usd_per_success: Option<f64>,
    /// This is the mean duration of a trial.
    pub duration_ms: Option<f64>,
    /// This holds the success rate on the scenarios of each length.
    pub success_by_length: BTreeMap<ScenarioLength, f64>,
}

/// A scenario's length is its median number of steps over all arms, so it is the same for each arm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ScenarioLength {
    /// The scenario takes up to 10 steps.
    Short,
    /// The scenario takes 11 to 30 steps.
    Medium,
    /// The scenario takes over 30 steps.
    Long,
}

impl ScenarioLength {
    /// These are all the lengths, in order.
    pub const ALL: [Self; 3] = [Self::Short, Self::Medium, Self::Long];

    /// Returns the name that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Short => "up to 10 steps",
            Self::Medium => "11 to 30 steps",
            Self::Long => "over 30 steps",
        }
    }

    fn from_steps(steps: f64) -> Self {
        match steps {
            ..=10.0 => Self::Short,
            ..=30.0 => Self::Medium,
            _ => Self::Long,
        }
    }
}

/// This holds an arm's graded live trials, by scenario.
struct GradedArm<'a> {
    side: &'a Side,
    scenarios: BTreeMap<&'a str, Vec<&'a TrialRow>>,
}

/// Returns only the leaderboard of [`rank_arms`].
pub fn build_leaderboard(sides: &[Side]) -> Leaderboard {
    rank_arms(sides).leaderboard
}

/// Ranks the sides. Scripted trials show no skill, so they are never ranked.
pub fn rank_arms(sides: &[Side]) -> Ranking {
    let mut arms: Vec<GradedArm> = sides.iter().map(GradedArm::new).collect();
    arms.sort_by_key(|arm| &arm.side.name);
    let without_trials = arms.extract_if(.., |arm| arm.scenarios.is_empty());
    let unranked = without_trials.map(|arm| arm.side.name.clone()).collect();

    let scenarios: BTreeSet<&str> =
        arms.iter().flat_map(|arm| arm.scenarios.keys().copied()).collect();
    let mut lengths = Vec::new();
    let mut left_out = Vec::new();
    for scenario in scenarios {
        let trials: Vec<&TrialRow> =
            arms.iter().filter_map(|arm| arm.scenarios.get(scenario)).flatten().copied().collect();
        let obstacle =
            explain_missing_arm(scenario, &arms).or_else(|| explain_edited_scenario(&trials));
        if let Some(why) = obstacle {
            left_out.push(LeftOut { scenario: scenario.to_owned(), why });
            for arm in &mut arms {
                arm.scenarios.remove(scenario);
            }
        } else {
            let steps = trials.iter().filter_map(|trial| trial.measures.get(Metric::Steps));
            lengths.push(median(steps).map(ScenarioLength::from_steps));
        }
    }

    let k = arms.iter().flat_map(GradedArm::passes).map(|passes| passes.trials).min().unwrap_or(0);
    let contest = test_all_pairs(&arms);
    let name_of = |position: usize| arms[position].side.name.clone();

    let mut standings = Vec::new();
    let mut tiebreaks = Vec::new();
    for (position, arm) in arms.iter().enumerate() {
        let tied_with = contest.list_tied(position).into_iter().map(name_of).collect();
        standings.extend(arm.build_entry(contest.rank(position), tied_with, k, &lengths));
        for &cheaper in &contest.cheaper[position] {
            tiebreaks.push(Tiebreak { cheaper: name_of(cheaper), dearer: name_of(position) });
        }
    }
    standings.sort_by(|left, right| {
        left.rank.cmp(&right.rank).then(right.success.total_cmp(&left.success))
    });

    let leaderboard = Leaderboard { scenarios: lengths.len(), k, standings, unranked, left_out };
    Ranking { leaderboard, tiebreaks }
}

/// Divides each alpha among all ordered pairs of arms.
fn test_all_pairs(arms: &[GradedArm]) -> Contest {
    let pair_count = (arms.len() * arms.len().saturating_sub(1)).max(1) as f64;
    let costs: Vec<ArmCost> = arms
        .iter()
        .map(|arm| ArmCost::new(&arm.scenarios, arm.usd_per_trial(), arm.success_rate()))
        .collect();

    Contest::hold(
        arms.len(),
        |first, second| arms[first].succeeds_more(&arms[second], ALPHA / pair_count),
        |first, second| costs[first].is_lower(&costs[second], DOLLARS_ALPHA / pair_count),
    )
}

fn explain_missing_arm(scenario: &str, arms: &[GradedArm]) -> Option<String> {
    let missing = arms.iter().find(|arm| !arm.scenarios.contains_key(scenario))?;
    Some(format!("{} has no graded live trial of it", missing.side.name))
}

impl<'a> GradedArm<'a> {
    fn new(side: &'a Side) -> Self {
        let mut scenarios = side.by_scenario();
        for trials in scenarios.values_mut() {
            trials.retain(|trial| trial.mode == Mode::Live && trial.status.success().is_some());
        }
        scenarios.retain(|_, trials| !trials.is_empty());
        Self { side, scenarios }
    }

    /// Counts the trials that passed in each scenario.
    fn passes(&self) -> impl Iterator<Item = Proportion> {
        self.scenarios
            .values()
            .map(|trials| Proportion::count(trials.iter().copied().map(has_passed)))
    }

    fn success_rate(&self) -> Option<f64> {
        sorted_mean(self.passes().map(Proportion::rate))
    }

    /// Returns the mean of the scenarios' means. It is `None` if any scenario lacks the value,
    /// because a mean over the others could not be compared between arms.
    fn mean_over_scenarios(&self, read_value: impl Fn(&TrialRow) -> Option<f64>) -> Option<f64> {
        let mut means = Vec::new();
        for trials in self.scenarios.values() {
            means.push(sorted_mean(trials.iter().copied().filter_map(&read_value))?);
        }
        sorted_mean(means)
    }

    /// Returns the probability that exactly `hits` of `k` trials of a scenario succeed.
    fn probability_of_passes(&self, hits: usize, k: usize) -> Option<f64> {
        sorted_mean(self.passes().map(|passes| hypergeometric_probability(passes, k, hits)))
    }

    /// Applies the gate's exact test of success.
    fn succeeds_more(&self, other: &Self, alpha: f64) -> bool {
        let pairs = self.passes().zip(other.passes());
        let tables: Vec<_> =
            pairs.map(|(reference, tested)| ContingencyTable { reference, tested }).collect();
        self.success_rate() > other.success_rate()
            && stratified_fisher_p_value(&tables) <= alpha + ROUNDING_TOLERANCE
    }

    fn usd_per_trial(&self) -> Option<f64> {
        self.mean_over_scenarios(|trial| trial.measures.get(Metric::CostUsd))
    }

    /// `lengths` has one item for each shared scenario.
    fn build_entry(
        &self,
        rank: usize,
        tied_with: Vec<String>,
        k: usize,
        lengths: &[Option<ScenarioLength>],
    ) -> Option<LeaderboardEntry> {
        let success = self.success_rate()?;

        // This many trials would give the same precision if every scenario had equally many.
        let mean_trial_weight =
            sorted_mean(self.passes().map(|passes| 1.0 / passes.trials as f64))?;
        let effective_trials = lengths.len() as f64 / mean_trial_weight;

        Some(LeaderboardEntry {
            arm: self.side.name.clone(),
            model: self.side.summary().model,
            rank,
            tied_with,
            success,
            interval: wilson_interval(success, effective_trials, ALPHA),
            pass_at_k: 1.0 - self.probability_of_passes(0, k)?,
            pass_all_k: self.probability_of_passes(k, k)?,
            first_try: self.mean_over_scenarios(|trial| {
                let retries = trial.measures.get(Metric::RetryCount)?;
                Some(f64::from(retries == 0.0 && has_passed(trial)))
            }),
            usd_per_success: if success > 0.0 {
                self.usd_per_trial().map(|usd| usd / success)
            } else {
                None
            },
            duration_ms: self.mean_over_scenarios(|trial| trial.measures.get(Metric::DurationMs)),
            success_by_length: self.compute_success_by_length(lengths),
        })
    }

    fn compute_success_by_length(
        &self,
        lengths: &[Option<ScenarioLength>],
    ) -> BTreeMap<ScenarioLength, f64> {
        let mut rates = BTreeMap::new();
        for length in ScenarioLength::ALL {
            let matching = self.passes().zip(lengths).filter(|(_, own)| **own == Some(length));
            if let Some(rate) = sorted_mean(matching.map(|(passes, _)| passes.rate())) {
                rates.insert(length, rate);
            }
        }
        rates
    }
}

fn has_passed(trial: &TrialRow) -> bool {
    trial.status == Status::Passed
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scenario n takes 8 + 30n steps. Each trial costs $2, and each first one retries a call.
    fn arm(name: &str, trials: u32, passes: &[u32]) -> Side {
        let mut rows = Vec::new();
        for (number, &passes) in (0_u32..).zip(passes) {
            for trial in 0..trials {
                let mut row = TrialRow::new(name, &format!("task-{number}"), trial);
                row.status = if trial < passes { Status::Passed } else { Status::Failed };
                row.measures.values.extend([
                    (Metric::CostUsd, 2.0),
                    (Metric::Steps, f64::from(8 + 30 * number)),
                    (Metric::RetryCount, f64::from(trial == 0)),
                ]);
                rows.push(row);
            }
        }
        Side::new(name, rows)
    }

    #[test]
    fn the_columns_match_a_worked_example() {
        let board = build_leaderboard(&[arm("a", 5, &[4, 1]), arm("b", 2, &[0, 0])]);
        let [a, b] = &board.standings[..] else { panic!("{board:?}") };
        let numbers = [a.success, a.interval[0], a.interval[1], a.pass_at_k, a.pass_all_k];
        assert_eq!(
            numbers.map(|rate| (rate * 1000.0).round()),
            [500.0, 237.0, 763.0, 700.0, 300.0]
        );
        assert_eq!((board.k, a.first_try, a.duration_ms), (2, Some(0.3), None));
        assert_eq!((a.usd_per_success, b.usd_per_success), (Some(4.0), None));
        assert_eq!(
            a.success_by_length,
            [(ScenarioLength::Short, 0.8), (ScenarioLength::Long, 0.2)].into()
        );
    }

    #[test]
    fn arms_that_cannot_be_told_apart_are_tied_in_any_order() {
        let mut sides =
            [arm("weak", 10, &[2, 1]), arm("good", 10, &[9, 8]), arm("best", 10, &[10, 9])];
        let board = build_leaderboard(&sides);
        let places = board
            .standings
            .iter()
            .map(|entry| format!("{} {} {:?}", entry.rank, entry.arm, entry.tied_with));
        assert_eq!(
            places.collect::<Vec<_>>(),
            [r#"1 best ["good"]"#, r#"1 good ["best"]"#, "3 weak []"]
        );
        sides.reverse();
        assert_eq!(build_leaderboard(&sides), board);
    }

    /// Gives the side's trials these dollars in turn.
    fn priced(mut side: Side, dollars: &[f64]) -> Side {
        for (trial, usd) in side.trials.iter_mut().zip(dollars.iter().cycle()) {
            trial.measures.values.insert(Metric::CostUsd, *usd);
        }
        side
    }

    fn list_places(sides: &[Side]) -> Vec<String> {
        let standings = build_leaderboard(sides).standings;
        let places = standings.iter();
        places.map(|entry| format!("{} {} {:?}", entry.rank, entry.arm, entry.tied_with)).collect()
    }

    #[test]
    fn dollars_break_a_tie_in_success_but_never_outrank_success() {
        let sides = [
            priced(arm("dear", 10, &[10, 10]), &[1.2, 1.3, 1.5]),
            priced(arm("cheap", 10, &[10, 9]), &[0.3, 0.4, 0.35]),
            priced(arm("weak", 10, &[2, 1]), &[0.01]),
        ];
        assert_eq!(list_places(&sides), ["1 cheap []", "2 dear []", "3 weak []"]);
        assert_eq!(
            rank_arms(&sides).tiebreaks,
            [Tiebreak { cheaper: "cheap".into(), dearer: "dear".into() }]
        );
    }

    #[test]
    fn a_lower_mean_that_may_be_chance_breaks_no_tie() {
        let sides = [
            priced(arm("a", 3, &[3, 3]), &[0.5, 1.0, 2.0]),
            priced(arm("b", 3, &[3, 3]), &[0.4, 0.8, 1.6]),
        ];
        assert_eq!(list_places(&sides), [r#"1 a ["b"]"#, r#"1 b ["a"]"#]);
    }

    #[test]
    fn an_arm_that_fails_cheaply_wins_no_tie() {
        let sides = [priced(arm("crashes", 3, &[0]), &[0.01]), arm("works", 3, &[3])];
        assert_eq!(list_places(&sides), [r#"1 works ["crashes"]"#, r#"1 crashes ["works"]"#]);
    }

    #[test]
    fn only_live_trials_of_shared_scenarios_count() {
        let mut scripted = arm("scripted", 5, &[5, 5]);
        for trial in &mut scripted.trials {
            trial.mode = Mode::Scripted;
        }
        let board = build_leaderboard(&[arm("a", 5, &[5, 0]), arm("b", 5, &[4]), scripted]);
        assert_eq!((board.scenarios, board.standings[0].success), (1, 1.0));
        assert_eq!(board.left_out[0].why, "b has no graded live trial of it");
        assert_eq!(board.unranked, ["scripted"]);
    }
}
