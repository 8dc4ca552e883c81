//! A bill lists everything that a provider charges for one reply.
//!
//! [`Usage`](crate::Usage) alone cannot be priced, because the price also depends on the model, on
//! the length of each call's input and on the options that the call ran with. The gateway and the
//! readers of harnesses' logs decode a provider's `usage` object with the same functions here.

mod anthropic;
mod count;
mod gemini;
mod item;
mod openai;

pub use count::read_count;
pub use item::{Bill, BillItem};
