//! This module summarizes a list of values: where their centre is, and how widely they spread.

/// Returns the arithmetic mean of one or more values, adding them in the order given.
pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Returns the arithmetic mean, or `None` if there are no values. The values are sorted before they
/// are added, so that their order cannot change even the last digit of the result.
pub(crate) fn sorted_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = sort(values);
    if values.is_empty() { None } else { Some(mean(&values)) }
}

/// Returns the middle value, or the midpoint of the two middle values, or `None` if there are none.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = sort(values);
    let upper = *values.get(values.len() / 2)?;
    let lower = values[(values.len() - 1) / 2];
    Some(upper.midpoint(lower))
}

/// Returns the sum of the squared distances between each value and the mean.
pub(crate) fn sum_of_squares(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|value| (value - centre).powi(2)).sum()
}

/// Returns the sample variance, or `None` if there are fewer than two values.
pub(crate) fn variance(values: &[f64]) -> Option<f64> {
    if values.len() < 2 {
        return None;
    }
    Some(sum_of_squares(values) / (values.len() - 1) as f64)
}

/// Returns a change in percent of the value before it, or `None` for a change from zero.
pub(crate) fn percent_change(before: f64, after: f64) -> Option<f64> {
    if after == before {
        Some(0.0)
    } else if before == 0.0 {
        None
    } else {
        Some((after - before) * 100.0 / before)
    }
}

fn sort(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}

/// A proportion counts the hits among some trials. A hit is a trial with an outcome such as success.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Proportion {
    pub(crate) hits: usize,
    pub(crate) trials: usize,
}

impl Proportion {
    /// Counts each item as a trial, and each `true` as a hit.
    pub(crate) fn count(outcomes: impl IntoIterator<Item = bool>) -> Self {
        let mut proportion = Self::default();
        for is_hit in outcomes {
            proportion.hits += usize::from(is_hit);
            proportion.trials += 1;
        }
        proportion
    }

    /// Returns the share of the trials that were hits, from 0 to 1.
    pub(crate) fn rate(self) -> f64 {
        self.hits as f64 / self.trials as f64
    }

    /// Returns the share of the trials that were hits, from 0 to 100.
    pub(crate) fn percent(self) -> f64 {
        100.0 * self.hits as f64 / self.trials as f64
    }
}
