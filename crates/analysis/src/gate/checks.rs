//! The five checks. Their alphas add up to 0.05.

use std::array;

use super::Gate;
use super::column::{
    Column, LEAST_VARIANCE, can_be_bounded, cost_uncertainty, mean_of, success_uncertainty,
};
use super::effect::{Effect, Finding, Measure};
use super::sample::{COSTS, FAMILIES, Sample};
use super::shuffle::{Deck, Lane, Shuffled, rise_statistic};
use crate::statistics::{Tally, chance_of_any_fall, chance_of_so_few, median, sum_of_squares};

const SUITE_COST_ALPHA: f64 = 0.015;
const SUITE_SUCCESS_ALPHA: f64 = 0.015;
const SUITE_MIX_ALPHA: f64 = 0.005;
const SCENARIO_COST_ALPHA: f64 = 0.010;
const SCENARIO_SUCCESS_ALPHA: f64 = 0.005;

/// A scenario's variance leans on the suite's typical one, as if that were this many more trials.
const PRIOR_TRIALS: f64 = 4.0;

/// Every measure's columns. A measure that no scenario knows on both sides has none.
pub(super) struct Suite<'a> {
    success: Vec<Column<'a>>,
    costs: [Vec<Column<'a>>; COSTS.len()],
    mix: [Vec<Column<'a>>; FAMILIES],
}

/// One cost in one scenario, with the scale that [`rise_statistic`] expects.
struct Rise<'a> {
    cost: usize,
    column: &'a Column<'a>,
    scale: f64,
}

impl<'a> Suite<'a> {
    pub(super) fn of(samples: &[Sample<'a>]) -> Self {
        Self {
            success: Column::across(samples, |trial| trial.success.map(f64::from)),
            costs: array::from_fn(|cost| Column::across(samples, |trial| trial.costs[cost])),
            mix: array::from_fn(|family| Column::across(samples, |trial| Some(trial.mix?[family]))),
        }
    }

    /// In how many scenarios each measure can be checked.
    pub(super) fn coverage(&self) -> impl Iterator<Item = (Measure, usize)> {
        let costs = COSTS.into_iter().map(Measure::Cost).zip(&self.costs);
        let all = [(Measure::Success, &self.success)].into_iter().chain(costs);
        all.chain([(Measure::Mix, &self.mix[0])]).map(|(measure, columns)| (measure, columns.len()))
    }

    fn rises(&self) -> Vec<Rise<'_>> {
        let mut rises = Vec::new();
        for (cost, columns) in self.costs.iter().enumerate() {
            let typical = median(columns.iter().map(Column::variance)).unwrap_or_default();
            let prior = PRIOR_TRIALS * typical.max(LEAST_VARIANCE);
            rises.extend(columns.iter().map(|column| {
                let spread = (sum_of_squares(&column.values) + prior) * column.leverage();
                Rise { cost, column, scale: spread.sqrt().recip() }
            }));
        }
        rises
    }
}

impl Gate<'_> {
    /// The suite's effects, then those of the scenarios that stand out.
    pub(super) fn effects(&self, suite: &Suite) -> Vec<Effect> {
        let clipped = suite
            .costs
            .each_ref()
            .map(|columns| Vec::from_iter(columns.iter().map(Column::clipped)));
        let rises = suite.rises();

        let mut deck = Deck::default();
        for (cost, columns) in clipped.iter().enumerate() {
            let scale = (standard_error(columns) * columns.len() as f64).recip();
            columns.iter().for_each(|column| deck.add(Lane::SuiteCost(cost), column, scale));
        }
        for (family, columns) in suite.mix.iter().enumerate() {
            let scale = (columns.len() as f64).recip();
            columns.iter().for_each(|column| deck.add(Lane::Mix(family), column, scale));
        }
        for rise in &rises {
            deck.add(Lane::ScenarioCost(rise.cost), rise.column, rise.scale);
        }
        let shuffles = deck.shuffle(self.shuffles);

        let mut effects = Vec::from_iter(self.suite_success(&suite.success));
        effects.extend(COSTS.into_iter().zip(&clipped).filter_map(|(metric, columns)| {
            self.suite_cost(Measure::Cost(metric), columns, &shuffles.suite_cost)
        }));
        effects.extend(self.suite_mix(&suite.mix, &shuffles.mix));
        effects.extend(self.scenario_success(&suite.success));
        effects.extend(self.scenario_cost(&rises, &shuffles.scenario_cost));
        effects
    }

    fn suite_success(&self, columns: &[Column]) -> Option<Effect> {
        columns.first()?;
        let change = 100.0 * mean_of(columns, Column::difference);
        let reach = can_be_bounded(columns)
            .then(|| 100.0 * success_uncertainty(columns, self.confidence()));
        let interval =
            reach.map(|reach| [(change - reach).max(-100.0), (change + reach).min(100.0)]);
        Some(Effect {
            measure: Measure::Success,
            scenario: None,
            change,
            interval,
            p_value: chance_of_so_few(&tallies(columns)),
            alpha: SUITE_SUCCESS_ALPHA * self.alpha_scale,
            blocks_at: self.margins.block.success,
            bound: interval.map(|[low, _]| if low < 0.0 { -low } else { 0.0 }),
            margin: Some(self.margins.pass.success),
        })
    }

    fn suite_cost(&self, measure: Measure, columns: &[Column], null: &Shuffled) -> Option<Effect> {
        columns.first()?;
        let change = mean_of(columns, Column::difference);
        let reach = can_be_bounded(columns).then(|| cost_uncertainty(columns, self.confidence()));
        Some(Effect {
            measure,
            scenario: None,
            change: percent(change),
            interval: reach.map(|reach| [change - reach, change + reach].map(percent)),
            p_value: null.p_value(change.abs() / standard_error(columns)),
            alpha: SUITE_COST_ALPHA * self.alpha_scale,
            blocks_at: self.margins.block.cost,
            bound: reach.map(|reach| percent(change.abs() + reach)),
            margin: Some(self.margins.pass.cost),
        })
    }

    fn suite_mix(&self, families: &[Vec<Column>], null: &Shuffled) -> Option<Effect> {
        let columns = families.first().filter(|columns| !columns.is_empty())?;
        let distance: f64 =
            families.iter().map(|columns| mean_of(columns, Column::difference).abs()).sum();
        let reach = null.quantile(self.confidence()).filter(|_| can_be_bounded(columns));
        Some(Effect {
            measure: Measure::Mix,
            scenario: None,
            change: 100.0 * distance,
            interval: None,
            p_value: null.p_value(distance),
            alpha: SUITE_MIX_ALPHA * self.alpha_scale,
            blocks_at: self.margins.block.mix,
            bound: reach.map(|reach| (100.0 * (distance + reach)).min(200.0)),
            margin: Some(self.margins.pass.mix),
        })
    }

    fn scenario_success(&self, columns: &[Column]) -> Vec<Effect> {
        let strata = tallies(columns);
        let fallen = columns.iter().filter(|column| column.difference() < 0.0);
        standing_out(fallen.map(|column| Effect {
            measure: Measure::Success,
            scenario: Some(column.scenario.to_owned()),
            change: 100.0 * column.difference(),
            interval: None,
            p_value: chance_of_any_fall(&strata, -column.difference()),
            alpha: SCENARIO_SUCCESS_ALPHA * self.alpha_scale,
            blocks_at: self.margins.block.scenario_success,
            bound: None,
            margin: None,
        }))
    }

    fn scenario_cost(&self, rises: &[Rise], null: &Shuffled) -> Vec<Effect> {
        let risen = rises.iter().filter(|rise| rise.column.difference() > 0.0);
        standing_out(risen.map(|&Rise { cost, column, scale }| Effect {
            measure: Measure::Cost(COSTS[cost]),
            scenario: Some(column.scenario.to_owned()),
            change: percent(column.difference()),
            interval: None,
            p_value: null.p_value(rise_statistic(column.difference() * scale, column.values.len())),
            alpha: SCENARIO_COST_ALPHA * self.alpha_scale,
            blocks_at: self.margins.block.scenario_cost,
            bound: None,
            margin: None,
        }))
    }
}

/// Of the suite's difference under shuffling. It puts the three costs on one scale.
fn standard_error(columns: &[Column]) -> f64 {
    let measured = mean_of(columns, |column| column.variance() * column.leverage());
    let least = LEAST_VARIANCE * mean_of(columns, Column::leverage);
    (measured.max(least) / columns.len() as f64).sqrt()
}

/// The effects that bear on the verdict, or else the one that comes closest.
fn standing_out(effects: impl Iterator<Item = Effect>) -> Vec<Effect> {
    let mut effects = Vec::from_iter(effects);
    effects.sort_by(|a, b| {
        let by_finding = b.finding().cmp(&a.finding());
        by_finding.then(a.p_value.total_cmp(&b.p_value)).then(b.harm().total_cmp(&a.harm()))
    });
    effects.truncate(effects.partition_point(|effect| effect.finding() != Finding::Clear).max(1));
    effects
}

fn tallies(columns: &[Column]) -> Vec<[Tally; 2]> {
    columns.iter().map(Column::tallies).collect()
}

fn percent(log_ratio: f64) -> f64 {
    100.0 * log_ratio.exp_m1()
}
