//! The options that say how a source's trials form arms.

use std::collections::HashMap;
use std::path::Path;

use canarygrid_analysis::{Grouping, Prices, Side, TrialRow, parse_time};
use clap::ValueEnum;
use jiff::Timestamp;

use super::read_source;
use crate::exit::{Failure, Result};
use crate::output::tell;

#[derive(clap::Args, Default)]
pub(crate) struct Selection {
    /// Make an arm of each harness version, or of each model
    #[arg(long, value_name = "WHAT")]
    by: Option<Property>,
    /// Make two arms: the trials before DATE, and those since (2026-03-04, in UTC)
    #[arg(long, value_name = "DATE", value_parser = parse_time, conflicts_with = "by")]
    split_at: Option<Timestamp>,
    /// Pool all trials, where the names of files and folders are not scenarios
    #[arg(long)]
    no_scenarios: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Property {
    Version,
    Model,
}

impl Selection {
    pub(crate) fn read(&self, sources: &[impl AsRef<Path>], prices: &Prices) -> Result<Vec<Side>> {
        let mut originals = Vec::new();
        for source in sources {
            originals.extend(read_source(source.as_ref(), prices)?);
        }
        let mut rows: Vec<TrialRow> =
            originals.iter_mut().flat_map(|side| std::mem::take(&mut side.trials)).collect();
        if self.no_scenarios {
            for row in &mut rows {
                (row.scenario, row.scenario_digest) = (TrialRow::NO_SCENARIO.to_owned(), None);
            }
        }
        if let Some(grouping) = self.grouping() {
            rows = regroup(rows, grouping)?;
        }
        let mut sides = Side::group(rows);
        for side in &mut sides {
            if let Some(original) = originals.iter().find(|original| original.name == side.name) {
                *side = Side { trials: std::mem::take(&mut side.trials), ..original.clone() };
            }
        }
        if self.no_scenarios || self.grouping().is_some() {
            sides.iter_mut().for_each(renumber);
        }
        Ok(sides)
    }

    fn grouping(&self) -> Option<Grouping> {
        let by = self.by.map(|property| match property {
            Property::Version => Grouping::Version,
            Property::Model => Grouping::Model,
        });
        by.or(self.split_at.map(Grouping::SplitAt))
    }
}

fn regroup(rows: Vec<TrialRow>, grouping: Grouping) -> Result<Vec<TrialRow>> {
    let (all, column) = (rows.len(), grouping.column());
    let rows = grouping.apply(rows);
    if rows.is_empty() {
        return Err(Failure::input(format!(
            "no trial has a known `{column}`; put each side in a folder, and give both"
        )));
    }
    if rows.len() < all {
        let missing = all - rows.len();
        tell(&format!("warning: left out {missing} of {all} trials, whose `{column}` is unknown"));
    }
    Ok(rows)
}

fn renumber(side: &mut Side) {
    let mut counts = HashMap::new();
    for trial in &mut side.trials {
        trial.trial = *counts.entry(trial.scenario.clone()).and_modify(|it| *it += 1).or_insert(1);
    }
}
