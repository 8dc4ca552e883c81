//! This module holds the `gate.margins` settings: how large a change must be to block, and how small
//! it must be shown to be for a pass. Each gate check reads its own margins from here.
//!
//! The settings named `consumption` apply to tool calls and tokens. Their earlier name is `cost`,
//! which a settings file may still use, and which the public fields keep.
//!
//! The doc comments of the settings are their descriptions in `schemas/config.json`.

use std::collections::BTreeSet;

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::json;

use crate::Metric;
use crate::allowance::MissingEvidence;
use crate::blocking_change::AcceptedUpgrade;

/// Two tool mixes with no family in common are this many points apart.
pub(super) const MAX_TOOL_MIX_POINTS: f64 = 200.0;

/// A success rate cannot fall by more points than this.
const MAX_SUCCESS_POINTS: f64 = 100.0;

/// The suite's amounts are clipped at twice the median, so a larger change may not show.
const MAX_SUITE_CONSUMPTION_PERCENT: f64 = 100.0;

/// The sizes of change that the gate cares about.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Margins {
    /// A significant change of at least this size is a regression.
    pub block: BlockingSizes,
    /// A pass shows that the suite changed by no more than this.
    pub pass: PassMargins,
    /// A significant change in the suite's tool calls, tokens or dollars is drift from this many percent up to the size that blocks.
    pub drift: f64,
    /// Whether drift is a regression, and not just a warning.
    pub block_on_drift: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(transform = add_earlier_names)]
pub struct BlockingSizes {
    /// The suite's tool calls or tokens, in percent. A fall by the same factor counts too.
    #[serde(rename = "consumption", alias = "cost")]
    pub cost: f64,
    /// A rise in the suite's dollars a trial, in percent. The default is the same as `consumption`.
    dollars: Option<f64>,
    /// A fall in the suite's success rate, in points.
    pub success: f64,
    /// A shift in the suite's tool mix, in points of share summed over families.
    pub mix: f64,
    /// A rise in one scenario's tool calls or tokens, in percent.
    #[serde(rename = "scenario_consumption", alias = "scenario_cost")]
    pub scenario_cost: f64,
    /// A rise in one scenario's dollars a trial, in percent. The default is the same as `scenario_consumption`.
    scenario_dollars: Option<f64>,
    /// A fall in one scenario's success rate, in points.
    pub scenario_success: f64,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(transform = add_earlier_names)]
pub struct PassMargins {
    /// Tool calls and tokens, in percent. A fall by the same factor counts too.
    #[serde(rename = "consumption", alias = "cost")]
    pub cost: f64,
    /// A rise in the suite's dollars a trial, in percent. The default is the same as `consumption`.
    dollars: Option<f64>,
    /// A fall in the success rate, in points.
    pub success: f64,
    /// A shift in the tool mix, in points of share summed over families.
    pub mix: f64,
    /// A pass may lack this evidence. The setting for it is `gate.allow_missing`. It is held here
    /// because `Policy` and `Margins` can be built by literal, and so cannot gain a field.
    #[serde(skip)]
    pub(crate) allowed_missing: BTreeSet<MissingEvidence>,
    /// A pass may have these changes. They are held here for the same reason.
    #[serde(skip)]
    pub(crate) accepted: Vec<AcceptedUpgrade>,
}

/// Lets a schema accept the earlier name of each setting, because schemars leaves out aliases.
fn add_earlier_names(schema: &mut Schema) {
    let properties = schema.get_mut("properties").and_then(|value| value.as_object_mut());
    let Some(properties) = properties else { return };
    for (earlier, name) in [("cost", "consumption"), ("scenario_cost", "scenario_consumption")] {
        if properties.contains_key(name) {
            let description = format!("The earlier name of `{name}`.");
            properties
                .insert(earlier.into(), json!({"type": "number", "description": description}));
        }
    }
}

impl BlockingSizes {
    /// Returns the change in a metric over the suite that blocks, in percent.
    pub(super) fn for_suite(&self, metric: Metric) -> f64 {
        choose_margin(metric, self.cost, self.dollars)
    }

    /// Returns the rise in a metric in one scenario that blocks, in percent.
    pub(super) fn for_scenario(&self, metric: Metric) -> f64 {
        choose_margin(metric, self.scenario_cost, self.scenario_dollars)
    }
}

impl PassMargins {
    /// Returns the change in a metric over the suite that a pass may leave possible, in percent.
    pub(super) fn for_suite(&self, metric: Metric) -> f64 {
        choose_margin(metric, self.cost, self.dollars)
    }
}

/// Dollars follow the margin for consumption unless they have their own. More tokens cost more, so
/// a team that allows more tokens would otherwise be blocked by their price.
fn choose_margin(metric: Metric, consumption: f64, dollars: Option<f64>) -> f64 {
    match dollars {
        Some(dollars) if metric == Metric::CostUsd => dollars,
        _ => consumption,
    }
}

/// This error names a margin that is out of range.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum MarginError {
    /// The margin is zero, negative or not a finite number.
    #[error("{} is {value}, and must be a number above 0", quote_setting(name))]
    NotPositive { name: &'static str, value: f64 },
    /// The margin is larger than any change that the gate can measure.
    #[error("{} is {value}, and can be at most {most}", quote_setting(name))]
    TooLarge { name: &'static str, value: f64, most: f64 },
}

/// Names a margin. One that has two names gets both, because the file may hold either.
fn quote_setting(name: &str) -> String {
    match name.strip_suffix("cost") {
        Some(start) => format!("`gate.margins.{start}consumption` or `gate.margins.{name}`"),
        None => format!("`gate.margins.{name}`"),
    }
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
        Self {
            cost: 15.0,
            dollars: None,
            success: 5.0,
            mix: 20.0,
            scenario_cost: 50.0,
            scenario_dollars: None,
            scenario_success: 50.0,
        }
    }
}

impl Default for PassMargins {
    fn default() -> Self {
        Self {
            cost: 25.0,
            dollars: None,
            success: 20.0,
            mix: 30.0,
            allowed_missing: BTreeSet::new(),
            accepted: Vec::new(),
        }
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
        for (name, dollars, most) in [
            ("block.dollars", self.block.dollars, MAX_SUITE_CONSUMPTION_PERCENT),
            ("block.scenario_dollars", self.block.scenario_dollars, f64::INFINITY),
            ("pass.dollars", self.pass.dollars, MAX_SUITE_CONSUMPTION_PERCENT),
        ] {
            if let Some(dollars) = dollars {
                check_range(name, dollars, most)?;
            }
        }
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

        let dollars = validate(r#"{"block": {"dollars": -1}}"#).unwrap_err();
        assert!(dollars.to_string().starts_with("`gate.margins.block.dollars` is -1"));
    }

    #[test]
    fn dollars_follow_consumption_under_either_name_unless_they_have_a_margin() {
        for (json, expected) in [
            ("{}", [15.0, 15.0]),
            (r#"{"cost": 40}"#, [40.0, 40.0]),
            (r#"{"consumption": 40}"#, [40.0, 40.0]),
            (r#"{"consumption": 40, "dollars": 10}"#, [40.0, 10.0]),
        ] {
            let block: BlockingSizes = serde_json::from_str(json).unwrap();
            let sizes = [Metric::TokensIn, Metric::CostUsd].map(|metric| block.for_suite(metric));
            assert_eq!(sizes, expected, "{json}");
        }
    }
}
