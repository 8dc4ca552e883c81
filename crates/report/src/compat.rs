//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::MetricValue as Reading;
pub use crate::describe_change as describe;
pub use crate::format_count as counted;
pub use crate::format_rate as rate;

impl crate::Cell {
    /// Returns a cell that holds a number.
    pub fn figure(text: impl ToString) -> Self {
        Self::number(text)
    }
}
