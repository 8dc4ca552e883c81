//! Textbook summaries and distributions.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::function::factorial::ln_binomial;

/// Keeps rounding from breaking a tie, or from moving a value off the threshold it is on.
pub(crate) const ROUNDING: f64 = 1e-9;

/// Beyond this, Student's t is the normal distribution to three decimals.
const MAX_FREEDOM: f64 = 5000.0;

/// Of at least one value.
pub(crate) fn average(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn sum_of_squares(values: &[f64]) -> f64 {
    let centre = average(values);
    values.iter().map(|value| (value - centre).powi(2)).sum()
}

/// The sample variance, which takes two values.
pub(crate) fn variance(values: &[f64]) -> Option<f64> {
    (values.len() > 1).then(|| sum_of_squares(values) / (values.len() - 1) as f64)
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

pub(crate) fn normal_quantile(level: f64) -> f64 {
    Normal::standard().inverse_cdf(level)
}

pub(crate) fn student_quantile(level: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom.min(MAX_FREEDOM))
        .map_or(f64::INFINITY, |student| student.inverse_cdf(level))
}

/// How many of some trials had an outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tally {
    pub(crate) hits: usize,
    pub(crate) trials: usize,
}

impl Tally {
    pub(crate) fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        outcomes.into_iter().fold(Self { hits: 0, trials: 0 }, |tally, hit| Self {
            hits: tally.hits + usize::from(hit),
            trials: tally.trials + 1,
        })
    }

    pub(crate) fn rate(self) -> f64 {
        self.hits as f64 / self.trials as f64
    }

    /// The chance that exactly `hits` are among `draws` of the trials: the hypergeometric law.
    pub(crate) fn chance(self, hits: usize, draws: usize) -> f64 {
        let ways = |from: usize, take: usize| ln_binomial(from as u64, take as u64);
        let misses = ways(self.trials - self.hits, draws - hits);
        (ways(self.hits, hits) + misses - ways(self.trials, draws)).exp()
    }
}

/// The chance of each number of hits on the second side, were the trials dealt out at random.
fn redealt([first, second]: [Tally; 2]) -> impl Iterator<Item = (usize, f64)> {
    let pooled = Tally { hits: first.hits + second.hits, trials: first.trials + second.trials };
    let possible = pooled.hits.saturating_sub(first.trials)..=pooled.hits.min(second.trials);
    possible.map(move |hits| (hits, pooled.chance(hits, second.trials)))
}

/// The exact chance that the second side has this few hits in total, over all the strata.
pub(crate) fn chance_of_so_few(strata: &[[Tally; 2]]) -> f64 {
    let observed: usize = strata.iter().map(|[_, second]| second.hits).sum();
    // Totals above the observed one never come back down, so they need no room.
    let mut totals = vec![1.0];
    for stratum in strata {
        let mut next = vec![0.0; observed.min(totals.len() + stratum[1].trials) + 1];
        for (hits, chance) in redealt(*stratum) {
            for (after, before) in next.iter_mut().skip(hits).zip(&totals) {
                *after += before * chance;
            }
        }
        totals = next;
    }
    totals.iter().sum::<f64>().min(1.0)
}

/// The exact chance that the rate falls by `fall` or more in at least one stratum.
pub(crate) fn chance_of_any_fall(strata: &[[Tally; 2]], fall: f64) -> f64 {
    let falls_less = |&[first, second]: &[Tally; 2]| {
        let fall_with = |hits| {
            let left = Tally { hits: first.hits + second.hits - hits, ..first };
            left.rate() - Tally { hits, ..second }.rate()
        };
        let as_far =
            redealt([first, second]).filter(|(hits, _)| fall_with(*hits) >= fall - ROUNDING);
        (1.0 - as_far.map(|(_, chance)| chance).sum::<f64>()).max(0.0)
    };
    1.0 - strata.iter().map(falls_less).product::<f64>()
}
