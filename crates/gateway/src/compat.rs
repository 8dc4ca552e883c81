//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::BackEnd as Model;
pub use crate::SkippedStep as Skipped;
pub use crate::mask_secret as mask;

use crate::{Gateway, Halt};

impl Gateway {
    /// Returns why a budget refused a call, if one has.
    #[deprecated(note = "use `halt_reason`")]
    pub fn halt(&self) -> Option<Halt> {
        self.halt_reason()
    }
}
