//! This module defines [`ViewContext`], through which every view reaches the store, the settings
//! and the coordinator.

use canarygrid_analysis::{Policy, Prices};

use crate::error::{Result, ViewError};
use crate::grid::Grid;
use crate::run_index::RunIndex;

/// The data sources and settings that all requests share.
///
/// Reading from the store or the coordinator blocks, so it must not be done in an async task.
pub(crate) struct ViewContext {
    pub(crate) runs: RunIndex,
    pub(crate) prices: Prices,
    pub(crate) policy: Policy,
    /// This is `None` if the dashboard shows runs that no coordinator serves.
    pub(crate) grid: Option<Grid>,
}

impl ViewContext {
    /// Returns the grid, for a view that does not exist without one.
    pub(crate) fn require_grid(&self) -> Result<&Grid> {
        self.grid.as_ref().ok_or_else(|| ViewError::not_found("grid behind these runs"))
    }
}
