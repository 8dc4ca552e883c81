//! This module splits a long timeline into pages, and renders the links between those pages.

use std::ops::Range;

use maud::{Markup, html};
use serde::Serialize;

use super::links::{Links, Target};
use crate::numbers::format_number;

const ROWS_PER_PAGE: usize = 100;

/// The rows of a timeline that one page shows. Positions are counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Window {
    first: usize,
    count: usize,
    /// The whole timeline has this many rows.
    total: usize,
    /// This is true if the window shows a single row with all of its text.
    #[serde(rename = "whole")]
    shows_full_text: bool,
}

impl Window {
    /// Returns the page that holds `position`, in a timeline of `total` rows. A position past the
    /// end returns the last page.
    pub fn around(position: usize, total: usize) -> Self {
        let first = find_page_start(position.min(total.saturating_sub(1)));
        Self { first, count: ROWS_PER_PAGE.min(total - first), total, shows_full_text: false }
    }

    /// Returns a window that shows one row with all of its text, or `None` if there is no such row.
    pub fn only(position: usize, total: usize) -> Option<Self> {
        if position >= total {
            return None;
        }
        Some(Self { first: position, count: 1, total, shows_full_text: true })
    }

    /// Returns the positions of the rows that are shown.
    pub fn range(self) -> Range<usize> {
        self.first..self.first + self.count
    }

    pub(super) fn shows_full_text(self) -> bool {
        self.shows_full_text
    }

    /// Renders the links to other pages. It renders nothing if this page shows every row.
    pub(super) fn render_pager(self, links: Links) -> Markup {
        if self.count >= self.total {
            return html! {};
        }
        html! {
            nav.pager aria-label="Timeline pages" {
                span { (self.describe_range()) }
                @for (label, position) in self.list_buttons() {
                    @if let Some(address) = links(Target::Rows(position)) {
                        a.button href=(address) { (label) }
                    }
                }
            }
        }
    }

    /// Returns a text such as `101 to 200 of 230`. It counts rows from 1, as the page does.
    fn describe_range(self) -> String {
        let first = format_number((self.first + 1) as f64);
        let last = format_number(self.range().end as f64);
        let total = format_number(self.total as f64);
        if self.count > 1 {
            format!("{first} to {last} of {total}")
        } else {
            format!("{first} of {total}")
        }
    }

    /// Lists the label of each button of the pager, with the position that the button leads to.
    fn list_buttons(self) -> Vec<(&'static str, usize)> {
        if self.shows_full_text {
            return vec![("Back to the timeline", self.first)];
        }

        let mut buttons = Vec::new();
        if self.first >= ROWS_PER_PAGE {
            buttons.push(("First", 0));
            buttons.push(("Earlier", self.first - ROWS_PER_PAGE));
        }
        if self.range().end < self.total {
            buttons.push(("Later", self.range().end));
            buttons.push(("Last", find_page_start(self.total - 1)));
        }
        buttons
    }
}

fn find_page_start(position: usize) -> usize {
    position - position % ROWS_PER_PAGE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_stays_within_the_rows() {
        assert_eq!(Window::around(150, 230).range(), 100..200);
        assert_eq!(Window::around(usize::MAX, 230).range(), 200..230);
        assert_eq!(Window::around(7, 0).range(), 0..0);
        assert_eq!(Window::only(230, 230), None);
    }

    #[test]
    fn the_pager_offers_only_pages_that_exist() {
        assert_eq!(Window::around(0, 230).list_buttons(), [("Later", 100), ("Last", 200)]);
        assert_eq!(Window::around(229, 230).list_buttons(), [("First", 0), ("Earlier", 100)]);
    }
}
