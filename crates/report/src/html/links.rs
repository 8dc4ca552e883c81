//! This module lets a template link to a trial without knowing the trial's address.
//!
//! The caller of a template supplies the addresses. The dashboard has one for every target, while
//! a report in a single file has them only for the trials that it includes.

use canarygrid_analysis::TrialRow;
use maud::{Markup, Render, html};

/// Something that a page can link to. Positions are counted from 0.
#[derive(Debug, Clone, Copy)]
pub enum Target<'a> {
    /// The link opens the page of one trial.
    Trial(&'a TrialRow),
    /// The link opens a baseline trial and a candidate trial side by side.
    Pair([&'a TrialRow; 2]),
    /// The link opens the current page at the part of its timeline that holds this position.
    Rows(usize),
    /// The link opens the trial's event at this position, with all of its text.
    Event(&'a TrialRow, usize),
    /// The link opens the trial's stored file at this path.
    File(&'a TrialRow, &'a str),
}

/// A function that returns the address of a target, or `None` if the target has no address.
pub type Links<'a> = &'a dyn Fn(Target) -> Option<String>;

/// Renders `content` as a link to `address`. Without an address, it renders the content alone.
pub(super) fn render_link(address: Option<&str>, content: impl Render) -> Markup {
    match address {
        Some(address) => html! { a href=(address) { (content) } },
        None => content.render(),
    }
}
