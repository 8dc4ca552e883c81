//! How large a change must be to block, and how small to pass.

use schemars::JsonSchema;
use serde::Deserialize;

/// The sizes of change that the gate cares about.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Margins {
    /// A significant change of at least this size is a regression.
    pub block: BlockingSizes,
    /// A pass shows that the suite changed by no more than this.
    pub pass: PassMargins,
    /// A significant change in the suite's cost is drift from this many percent up to `block.cost`.
    pub drift: f64,
    /// Whether drift is a regression, and not just a warning.
    pub block_on_drift: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BlockingSizes {
    /// The suite's tool calls or tokens, in percent. A fall by the same factor counts too.
    pub cost: f64,
    /// A fall in the suite's success rate, in points.
    pub success: f64,
    /// A shift in the suite's tool mix, in points of share summed over families.
    pub mix: f64,
    /// A rise in one scenario's tool calls or tokens, in percent.
    pub scenario_cost: f64,
    /// A fall in one scenario's success rate, in points.
    pub scenario_success: f64,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PassMargins {
    /// Tool calls and tokens, in percent. A fall by the same factor counts too.
    pub cost: f64,
    /// A fall in the success rate, in points.
    pub success: f64,
    /// A shift in the tool mix, in points of share summed over families.
    pub mix: f64,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum MarginError {
    #[error("`gate.margins.{name}` is {value}, and must be a number above 0")]
    NotPositive { name: &'static str, value: f64 },
    #[error("`gate.margins.{name}` is {value}, and can be at most {most}")]
    TooLarge { name: &'static str, value: f64, most: f64 },
}

impl Default for Margins {
    fn default() -> Self {
        Self {
            block: BlockingSizes::default(),
            pass: PassMargins::default(),
            drift: 5.0,
            block_on_drift: false,
        }
    }
}

impl Default for BlockingSizes {
    fn default() -> Self {
        Self { cost: 15.0, success: 5.0, mix: 20.0, scenario_cost: 50.0, scenario_success: 50.0 }
    }
}

impl Default for PassMargins {
    fn default() -> Self {
        Self { cost: 25.0, success: 20.0, mix: 30.0 }
    }
}

impl Margins {
    pub fn validate(&self) -> Result<(), MarginError> {
        let Self { block, pass, drift, .. } = self;
        // The suite's cost is clipped at twice the median, so a change past 100% may not show.
        let ranges = [
            ("block.cost", block.cost, 100.0),
            ("block.success", block.success, 100.0),
            ("block.mix", block.mix, 200.0),
            ("block.scenario_cost", block.scenario_cost, f64::INFINITY),
            ("block.scenario_success", block.scenario_success, 100.0),
            ("pass.cost", pass.cost, 100.0),
            ("pass.success", pass.success, 100.0),
            ("pass.mix", pass.mix, 200.0),
            ("drift", *drift, 100.0),
        ];
        ranges.into_iter().try_for_each(|(name, value, most)| {
            if !value.is_finite() || value <= 0.0 {
                Err(MarginError::NotPositive { name, value })
            } else if value > most {
                Err(MarginError::TooLarge { name, value, most })
            } else {
                Ok(())
            }
        })
    }
}
