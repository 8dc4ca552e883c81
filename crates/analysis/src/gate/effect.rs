//! What one check measured, and what that amounts to.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Metric;
use crate::statistics::ROUNDING;

/// A change of blocking size withholds a pass at this p-value, at every look.
pub(super) const SUSPICION: f64 = 0.10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Success,
    Cost(Metric),
    Mix,
}

/// Changes and limits are in percent for a cost, and otherwise in points.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Effect {
    pub measure: Measure,
    /// `None` for the whole suite.
    pub scenario: Option<String>,
    /// From the baseline to the candidate. For the mix, a distance.
    pub change: f64,
    /// Each end holds with the gate's confidence. For the suite's costs and success.
    pub interval: Option<[f64; 2]>,
    /// Adjusted for the other metrics and scenarios of its check.
    pub p_value: f64,
    pub alpha: f64,
    pub blocks_at: f64,
    /// The largest change for the worse that the trials leave possible. For the suite, given
    /// enough trials.
    pub bound: Option<f64>,
    /// What the bound must be within for a pass. For the suite.
    pub margin: Option<f64>,
}

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// Nothing here stands in the way of a pass.
    Clear,
    /// A change beyond the margin is still possible.
    Unsettled,
    /// Large enough to block, but not certain enough.
    Suspect,
    Regression,
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Cost(metric) => metric.name(),
            Self::Mix => "tool_distribution",
        }
    }

    /// What follows a figure.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Cost(_) => "%",
            Self::Success | Self::Mix => " points",
        }
    }
}

impl Serialize for Measure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Effect {
    pub fn finding(&self) -> Finding {
        let is_large = self.reaches(self.blocks_at);
        let is_bounded =
            self.margin.is_none_or(|margin| self.bound.is_some_and(|bound| bound <= margin));
        if is_large && self.is_significant() {
            Finding::Regression
        } else if is_large && self.p_value <= SUSPICION + ROUNDING {
            Finding::Suspect
        } else if is_bounded {
            Finding::Clear
        } else {
            Finding::Unsettled
        }
    }

    pub(super) fn is_significant(&self) -> bool {
        self.p_value <= self.alpha + ROUNDING
    }

    pub(super) fn reaches(&self, size: f64) -> bool {
        self.harm() + ROUNDING >= size
    }

    /// The change in the direction that blocks.
    pub(super) fn harm(&self) -> f64 {
        match self.measure {
            Measure::Success => -self.change,
            // Less effort can be the regression, so a suite's fall counts as the rise that undoes it.
            Measure::Cost(_) if self.scenario.is_none() && self.change < 0.0 => {
                -100.0 * self.change / (100.0 + self.change)
            }
            Measure::Cost(_) | Measure::Mix => self.change,
        }
    }
}

/// A clause such as "tokens_in rose 31.0% over the suite (p = 0.0001)".
impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let verb = match self.measure {
            Measure::Mix => "shifted",
            _ if self.change < 0.0 => "fell",
            _ => "rose",
        };
        let (name, unit) = (self.measure.name(), self.measure.unit());
        write!(formatter, "{name} {verb} {:.1}{unit} ", self.change.abs())?;
        match &self.scenario {
            Some(scenario) => write!(formatter, "in {scenario}")?,
            None => write!(formatter, "over the suite")?,
        }
        match self.p_value {
            p if p + ROUNDING < 0.0001 => write!(formatter, " (p < 0.0001)"),
            p => write!(formatter, " (p = {p:.4})"),
        }
    }
}
