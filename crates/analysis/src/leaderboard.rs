//! Several live arms side by side, on the scenarios that they share.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_wire::Mode;
use serde::Serialize;

use crate::metric::mean;
use crate::statistics::{ROUNDING, Tally, chance_of_so_few, median, normal_quantile};
use crate::{LeftOut, Metric, Side, Status, TrialRow};

const COST: Metric = Metric::CostUsd;
const STEPS: Metric = Metric::Steps;

/// The chance of telling any two equal arms apart, and of an interval missing.
const ALPHA: f64 = 0.05;

/// Rates run from 0 to 1. Every scenario counts alike, however many trials it has.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Leaderboard {
    pub scenarios: usize,
    /// The k of pass@k and pass^k: the fewest graded trials that any arm has of any scenario.
    pub k: usize,
    /// Best first, and empty if the arms share no scenario.
    pub standings: Vec<Standing>,
    /// Arms that have no graded live trial.
    pub unranked: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Standing {
    pub arm: String,
    pub model: Option<String>,
    /// One more than the number of arms that are significantly better.
    pub rank: usize,
    /// The arms whose success cannot be told from this one's.
    pub tied_with: Vec<String>,
    pub success: f64,
    /// At 95%, for these scenarios.
    pub interval: [f64; 2],
    /// The chance that at least one of k trials succeeds.
    pub pass_at_k: f64,
    /// The chance that all k do.
    pub pass_all_k: f64,
    /// The share of trials that succeeded without retrying a failed call.
    pub first_try: Option<f64>,
    /// Failed trials are paid for too.
    pub usd_per_success: Option<f64>,
    pub duration_ms: Option<f64>,
    pub success_by_length: BTreeMap<Length, f64>,
}

/// Of a scenario: its median number of steps over all arms, so that it is the same for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Length {
    Short,
    Medium,
    Long,
}

/// An arm's graded live trials, by scenario.
struct Entrant<'a> {
    side: &'a Side,
    scenarios: BTreeMap<&'a str, Vec<&'a TrialRow>>,
}

impl Length {
    pub const ALL: [Self; 3] = [Self::Short, Self::Medium, Self::Long];

    pub fn name(self) -> &'static str {
        match self {
            Self::Short => "up to 10 steps",
            Self::Medium => "11 to 30 steps",
            Self::Long => "over 30 steps",
        }
    }

    fn of(steps: f64) -> Self {
        match steps {
            ..=10.0 => Self::Short,
            ..=30.0 => Self::Medium,
            _ => Self::Long,
        }
    }
}

/// Scripted trials show no skill, so they are never ranked.
pub fn leaderboard(sides: &[Side]) -> Leaderboard {
    let mut entrants = Vec::from_iter(sides.iter().map(Entrant::of));
    entrants.sort_by_key(|entrant| &entrant.side.name);
    let unranked = entrants.extract_if(.., |entrant| entrant.scenarios.is_empty());
    let unranked = unranked.map(|entrant| entrant.side.name.clone()).collect();

    let names = BTreeSet::from_iter(entrants.iter().flat_map(|arm| arm.scenarios.keys().copied()));
    let (mut lengths, mut left_out) = (Vec::new(), Vec::new());
    for scenario in names {
        if let Some(why) = why_unshared(scenario, &entrants) {
            left_out.push(LeftOut { scenario: scenario.to_owned(), why });
            entrants.iter_mut().for_each(|entrant| drop(entrant.scenarios.remove(scenario)));
        } else {
            let steps =
                trials_of(scenario, &entrants).filter_map(|trial| trial.measures.get(STEPS));
            lengths.push(median(steps).map(Length::of));
        }
    }
    let k = entrants.iter().flat_map(Entrant::tallies).map(|tally| tally.trials).min().unwrap_or(0);
    let mut standings = Vec::from_iter(
        entrants.iter().filter_map(|entrant| entrant.standing(&entrants, k, &lengths)),
    );
    standings.sort_by(|a, b| a.rank.cmp(&b.rank).then(b.success.total_cmp(&a.success)));
    Leaderboard { scenarios: lengths.len(), k, standings, unranked, left_out }
}

fn trials_of<'a>(scenario: &str, entrants: &[Entrant<'a>]) -> impl Iterator<Item = &'a TrialRow> {
    entrants.iter().filter_map(move |entrant| entrant.scenarios.get(scenario)).flatten().copied()
}

fn why_unshared(scenario: &str, entrants: &[Entrant]) -> Option<String> {
    if let Some(absent) = entrants.iter().find(|arm| !arm.scenarios.contains_key(scenario)) {
        return Some(format!("{} has no graded live trial of it", absent.side.name));
    }
    let digests = trials_of(scenario, entrants).filter_map(|trial| trial.scenario_digest.as_ref());
    (BTreeSet::from_iter(digests).len() > 1).then(|| "it was edited between the trials".to_owned())
}

impl<'a> Entrant<'a> {
    fn of(side: &'a Side) -> Self {
        let mut scenarios = side.by_scenario();
        scenarios.retain(|_, trials| {
            trials.retain(|trial| trial.mode == Mode::Live && trial.status.success().is_some());
            !trials.is_empty()
        });
        Self { side, scenarios }
    }

    fn tallies(&self) -> impl Iterator<Item = Tally> {
        let passes = |trials: &Vec<&TrialRow>| Tally::of(trials.iter().copied().map(passed));
        self.scenarios.values().map(passes)
    }

    fn success(&self) -> Option<f64> {
        mean(self.tallies().map(Tally::rate))
    }

    /// Unknown if it is in any scenario, since a mean over the rest would not be comparable.
    fn mean(&self, value: impl Fn(&TrialRow) -> Option<f64>) -> Option<f64> {
        let each =
            self.scenarios.values().map(|trials| mean(trials.iter().copied().filter_map(&value)));
        mean(each.collect::<Option<Vec<_>>>()?.into_iter())
    }

    /// By the gate's exact test, with alpha divided among every ordered pair of the arms.
    fn beats(&self, other: &Self, arms: usize) -> bool {
        let strata = Vec::from_iter(self.tallies().zip(other.tallies()).map(<[Tally; 2]>::from));
        self.success() > other.success()
            && chance_of_so_few(&strata) <= ALPHA / (arms * (arms - 1)) as f64 + ROUNDING
    }

    fn standing(&self, all: &[Self], k: usize, lengths: &[Option<Length>]) -> Option<Standing> {
        let success = self.success()?;
        let rivals = all.iter().filter(|rival| rival.side.name != self.side.name);
        let (better, rest): (Vec<_>, Vec<_>) =
            rivals.partition(|rival| rival.beats(self, all.len()));
        let tied = rest.into_iter().filter(|rival| !self.beats(rival, all.len()));
        // As many trials as would give an even suite the same precision.
        let trials =
            lengths.len() as f64 / mean(self.tallies().map(|tally| 1.0 / tally.trials as f64))?;
        let success_at = |length| {
            let fitting = self.tallies().zip(lengths).filter(|(_, own)| **own == Some(length));
            Some((length, mean(fitting.map(|(tally, _)| tally.rate()))?))
        };
        let usd = self.mean(|trial| trial.measures.get(COST));
        Some(Standing {
            arm: self.side.name.clone(),
            model: self.side.summary().model,
            rank: 1 + better.len(),
            tied_with: tied.map(|rival| rival.side.name.clone()).collect(),
            success,
            interval: wilson_interval(success, trials),
            pass_at_k: 1.0 - mean(self.tallies().map(|tally| tally.chance(0, k)))?,
            pass_all_k: mean(self.tallies().map(|tally| tally.chance(k, k)))?,
            first_try: self.mean(|trial| {
                Some(f64::from(trial.measures.get(Metric::RetryCount)? == 0.0 && passed(trial)))
            }),
            usd_per_success: usd.filter(|_| success > 0.0).map(|usd| usd / success),
            duration_ms: self.mean(|trial| trial.measures.get(Metric::DurationMs)),
            success_by_length: Length::ALL.into_iter().filter_map(success_at).collect(),
        })
    }
}

fn passed(trial: &TrialRow) -> bool {
    trial.status == Status::Passed
}

/// Errs on the wide side when scenarios differ in difficulty, and has width even at 0 or 1.
fn wilson_interval(rate: f64, trials: f64) -> [f64; 2] {
    let pull = normal_quantile(1.0 - ALPHA / 2.0).powi(2) / trials;
    let reach = (pull * rate * (1.0 - rate) + pull * pull / 4.0).sqrt();
    [-reach, reach].map(|reach| ((rate + pull / 2.0 + reach) / (1.0 + pull)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scenario n takes 8 + 30n steps. Each trial costs $2, and each first one retries a call.
    fn arm(name: &str, trials: u32, passes: &[u32]) -> Side {
        let scenario = |(number, &passes): (u32, &u32)| {
            (0..trials).map(move |trial| {
                let mut row = TrialRow::new(name, &format!("task-{number}"), trial);
                row.status = if trial < passes { Status::Passed } else { Status::Failed };
                let (steps, retries) = (f64::from(8 + 30 * number), f64::from(trial == 0));
                row.measures.values =
                    [(COST, 2.0), (STEPS, steps), (Metric::RetryCount, retries)].into();
                row
            })
        };
        Side::new(name, (0..).zip(passes).flat_map(scenario).collect())
    }

    #[test]
    fn the_columns_match_a_worked_example() {
        let board = leaderboard(&[arm("a", 5, &[4, 1]), arm("b", 2, &[0, 0])]);
        let [a, b] = &board.standings[..] else { panic!("{board:?}") };
        let figures = [a.success, a.interval[0], a.interval[1], a.pass_at_k, a.pass_all_k];
        assert_eq!(
            figures.map(|rate| (rate * 1000.0).round()),
            [500.0, 237.0, 763.0, 700.0, 300.0]
        );
        assert_eq!((board.k, a.first_try, a.duration_ms), (2, Some(0.3), None));
        assert_eq!((a.usd_per_success, b.usd_per_success), (Some(4.0), None));
        assert_eq!(a.success_by_length, [(Length::Short, 0.8), (Length::Long, 0.2)].into());
    }

    #[test]
    fn arms_that_cannot_be_told_apart_are_tied_in_any_order() {
        let mut sides =
            [arm("weak", 10, &[2, 1]), arm("good", 10, &[9, 8]), arm("best", 10, &[10, 9])];
        let board = leaderboard(&sides);
        let places =
            board.standings.iter().map(|it| format!("{} {} {:?}", it.rank, it.arm, it.tied_with));
        assert_eq!(
            Vec::from_iter(places),
            [r#"1 best ["good"]"#, r#"1 good ["best"]"#, "3 weak []"]
        );
        sides.reverse();
        assert_eq!(leaderboard(&sides), board);
    }

    #[test]
    fn only_live_trials_of_shared_scenarios_count() {
        let mut scripted = arm("scripted", 5, &[5, 5]);
        scripted.trials.iter_mut().for_each(|trial| trial.mode = Mode::Scripted);
        let board = leaderboard(&[arm("a", 5, &[5, 0]), arm("b", 5, &[4]), scripted]);
        assert_eq!((board.scenarios, board.standings[0].success), (1, 1.0));
        assert_eq!(board.left_out[0].why, "b has no graded live trial of it");
        assert_eq!(board.unranked, ["scripted"]);
    }
}
