//! This module holds the `gate.margins` settings: how large a change must be to block, and how small
//! it must be shown to be for a pass. Each gate check reads its own margins from here.
//!
//! The settings named `cost` apply to tool calls and tokens, not to dollars.
//!
//! The doc comments of the settings are their descriptions in `schemas/config.json`.

use schemars::JsonSchema;
use serde::Deserialize;

/// Two tool mixes with no family in common are this many points apart.
pub(super) const MAX_TOOL_MIX_POINTS: f64 = 200.0;

/// A success rate cannot fall by more points than this.
const MAX_SUCCESS_POINTS: f64 = 100.0;

/// The suite's consumption is clipped at twice the median, so a larger change may not show.
const MAX_SUITE_CONSUMPTION_PERCENT: f64 = 100.0;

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

/// This error names a margin that is out of range.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum MarginError {
    /// The margin is zero, negative or not a finite number.
    #[error("`gate.margins.{name}` is {value}, and must be a number above 0")]
    NotPositive { name: &'static str, value: f64 },
    /// The margin is larger than any change that the gate can measure.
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
    /// Returns an error for the first margin that is out of range.
    pub fn validate(&self) -> Result<(), MarginError> {
        check_range("block.cost", self.block.cost, MAX_SUITE_CONSUMPTION_PERCENT)?;
        check_range("block.success", self.block.success, MAX_SUCCESS_POINTS)?;
        check_range("block.mix", self.block.mix, MAX_TOOL_MIX_POINTS)?;
        check_range("block.scenario_cost", self.block.scenario_cost, f64::INFINITY)?;
        check_range("block.scenario_success", self.block.scenario_success, MAX_SUCCESS_POINTS)?;
        check_range("pass.cost", self.pass.cost, MAX_SUITE_CONSUMPTION_PERCENT)?;
        check_range("pass.success", self.pass.success, MAX_SUCCESS_POINTS)?;
        check_range("pass.mix", self.pass.mix, MAX_TOOL_MIX_POINTS)?;
        check_range("drift", self.drift, MAX_SUITE_CONSUMPTION_PERCENT)
    }
}

fn check_range(name: &'static str, value: f64, most: f64) -> Result<(), MarginError> {
    if !value.is_finite() || value <= 0.0 {
        Err(MarginError::NotPositive { name, value })
    } else if value > most {
        Err(MarginError::TooLarge { name, value, most })
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn validate(json: &str) -> Result<(), MarginError> {
        serde_json::from_str::<Margins>(json).unwrap().validate()
    }

    #[test]
    fn a_margin_that_is_out_of_range_is_named() {
        assert_eq!(validate(r#"{"pass": {"cost": 10}}"#), Ok(()));

        let zero = validate(r#"{"block": {"mix": 0}}"#).unwrap_err();
        assert!(zero.to_string().starts_with("`gate.margins.block.mix` is 0"));

        let too_large = validate(r#"{"pass": {"success": 101}}"#).unwrap_err();
        assert!(too_large.to_string().ends_with("can be at most 100"));
    }
}
