//! Where a page may lead. A server has an address for everything, and a file for little.

use canarygrid_analysis::TrialRow;
use maud::{Markup, Render, html};

#[derive(Debug, Clone, Copy)]
pub enum Target<'a> {
    Trial(&'a TrialRow),
    Pair([&'a TrialRow; 2]),
    /// The same page, showing the rows around this position.
    Rows(usize),
    /// One event of a trial, with none of its text cut.
    Event(&'a TrialRow, usize),
    File(&'a TrialRow, &'a str),
}

/// Gives a target's address, if it has one.
pub type Links<'a> = &'a dyn Fn(Target) -> Option<String>;

/// The content alone, where there is nowhere to go.
pub(super) fn linked(address: Option<&str>, content: impl Render) -> Markup {
    html! {
        @if let Some(address) = address { a href=(address) { (content) } } @else { (content) }
    }
}
