//! This module supplies the defaults that a calibration of the gate takes from the user's trials.

use canarygrid_analysis::{Metric, Side};

/// Returns the mean cost in US dollars of the trials whose cost is known, if there are any.
pub fn find_mean_cost(sides: &[Side]) -> Option<f64> {
    let trials = sides.iter().flat_map(|side| &side.trials);
    let costs: Vec<f64> = trials.filter_map(|trial| trial.measures.get(Metric::CostUsd)).collect();
    if costs.is_empty() {
        return None;
    }
    Some(costs.iter().sum::<f64>() / costs.len() as f64)
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::Status;

    use super::*;
    use crate::test_support::build_side;

    #[test]
    fn an_unknown_cost_does_not_count_as_zero() {
        let mut sides = [build_side("arm", 1, Status::Passed)];
        assert_eq!(find_mean_cost(&sides), None);

        sides[0].trials[0].measures.values.insert(Metric::CostUsd, 1.0);
        sides[0].trials[1].measures.values.insert(Metric::CostUsd, 2.0);
        assert_eq!(find_mean_cost(&sides), Some(1.5));
    }
}
