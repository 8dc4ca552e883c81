//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::LaneMarkers as Lanes;
pub use crate::LogReader as Reader;
pub use crate::fill_template as fill;
