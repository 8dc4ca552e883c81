//! This module describes a change that a gate check measured, and what it means for the verdict.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Metric;
use crate::statistics::ROUNDING_TOLERANCE;

/// A change of blocking size prevents a pass if its p-value is at most this. Unlike an alpha, this
/// limit is the same in every interim analysis.
const SUSPECT_P_VALUE: f64 = 0.10;

/// P-values are printed with four decimals, so a smaller one is printed as "less than" this.
const MIN_PRINTED_P_VALUE: f64 = 0.0001;

/// A measure is the quantity in which a gate check looks for a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// The check looks at the success rate.
    Success,
    /// The check looks at an amount: tool calls, tokens or dollars.
    Cost(Metric),
    /// The check looks at the share of the tool calls in each family.
    Mix,
}

/// An effect is one change that a gate check measured, with the limits that it is held to.
///
/// Changes and limits are in percent for [`Measure::Cost`], and otherwise in percentage points.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Effect {
    /// This is the quantity that changed.
    pub measure: Measure,
    /// The change is in this scenario, or in the whole suite if this is `None`.
    pub scenario: Option<String>,
    /// This is the change from the baseline to the candidate. For the tool mix it is a distance.
    pub change: f64,
    /// This is the confidence interval of the change, and each end holds with the gate's confidence.
    /// Only the suite's success, tool calls, tokens and dollars have one.
    pub interval: Option<[f64; 2]>,
    /// This is the probability of so large a change if nothing has really changed. It is adjusted
    /// for the other metrics and scenarios that the same check tested.
    pub p_value: f64,
    /// The change is significant if its p-value is at most this.
    pub alpha: f64,
    /// A significant change of at least this size is a regression.
    pub blocks_at: f64,
    /// This is the confidence bound: the largest change for the worse that the trials leave
    /// plausible. Only the suite has one, and only if it has enough trials.
    pub bound: Option<f64>,
    /// A pass needs the bound to be at most this. Only the suite has a pass margin.
    pub margin: Option<f64>,
}

/// A finding is what one effect means for the verdict. Findings are ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// The effect does not prevent a pass.
    Clear,
    /// A change beyond the pass margin is still plausible.
    Unsettled,
    /// The change is large enough to block, but it is not certain enough.
    Suspect,
    /// The change is both large enough to block and significant.
    Regression,
}

impl Measure {
    /// Returns the name that reports and JSON use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Cost(metric) => metric.name(),
            Self::Mix => "tool_distribution",
        }
    }

    /// Returns the text that directly follows a number, with its leading space if it needs one.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Cost(_) => "%",
            Self::Success | Self::Mix => " points",
        }
    }
}

/// Returns whether a fall in a metric over the suite can block. Less effort can be the regression,
/// but a smaller bill for the same effort cannot.
pub(super) fn counts_a_fall(metric: Metric) -> bool {
    metric != Metric::CostUsd
}

impl Serialize for Measure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Effect {
    /// Returns what this effect means for the verdict.
    pub fn finding(&self) -> Finding {
        let is_large = self.reaches(self.blocks_at);
        if is_large && self.is_significant() {
            Finding::Regression
        } else if is_large && self.p_value <= SUSPECT_P_VALUE + ROUNDING_TOLERANCE {
            Finding::Suspect
        } else if self.is_within_pass_margin() {
            Finding::Clear
        } else {
            Finding::Unsettled
        }
    }

    /// Returns whether a rise and a fall can both block.
    pub fn is_two_sided(&self) -> bool {
        self.scenario.is_none()
            && matches!(self.measure, Measure::Cost(metric) if counts_a_fall(metric))
    }

    fn is_within_pass_margin(&self) -> bool {
        match self.margin {
            Some(margin) => self.bound.is_some_and(|bound| bound <= margin),
            None => true,
        }
    }

    /// Returns whether the change is unlikely to be chance.
    pub(super) fn is_significant(&self) -> bool {
        self.p_value <= self.alpha + ROUNDING_TOLERANCE
    }

    /// Returns whether the change for the worse is at least `size`.
    pub(super) fn reaches(&self, size: f64) -> bool {
        self.harm() + ROUNDING_TOLERANCE >= size
    }

    /// Returns the change in the direction that blocks. An improvement is negative.
    pub(super) fn harm(&self) -> f64 {
        match self.measure {
            Measure::Success => -self.change,
            // A fall counts as much as the rise that would undo it.
            Measure::Cost(_) if self.is_two_sided() && self.change < 0.0 => {
                -100.0 * self.change / (100.0 + self.change)
            }
            Measure::Cost(_) | Measure::Mix => self.change,
        }
    }
}

/// An effect prints as a clause, such as "tokens_in rose 31.0% over the suite (p = 0.0001)".
impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = self.measure.name();
        let unit = self.measure.unit();
        let verb = match self.measure {
            Measure::Mix => "shifted",
            _ if self.change < 0.0 => "fell",
            _ => "rose",
        };
        write!(formatter, "{name} {verb} {:.1}{unit} ", self.change.abs())?;

        match &self.scenario {
            Some(scenario) => write!(formatter, "in {scenario}")?,
            None => write!(formatter, "over the suite")?,
        }

        if self.p_value + ROUNDING_TOLERANCE < MIN_PRINTED_P_VALUE {
            write!(formatter, " (p < {MIN_PRINTED_P_VALUE})")
        } else {
            write!(formatter, " (p = {:.4})", self.p_value)
        }
    }
}
