//! The part of a long timeline that one page shows.

use std::ops::Range;

use maud::{Markup, html};
use serde::Serialize;

use super::links::{Links, Target};
use crate::figures::number;

const ROWS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Window {
    first: usize,
    count: usize,
    total: usize,
    /// Whether no text is cut.
    whole: bool,
}

impl Window {
    /// A position past the end gives the last rows.
    pub fn around(position: usize, total: usize) -> Self {
        let first = position.min(total.saturating_sub(1)) / ROWS * ROWS;
        Self { first, count: ROWS.min(total - first), total, whole: false }
    }

    /// One row, in full.
    pub fn only(position: usize, total: usize) -> Option<Self> {
        (position < total).then_some(Self { first: position, count: 1, total, whole: true })
    }

    pub fn range(self) -> Range<usize> {
        self.first..self.first + self.count
    }

    pub(super) fn is_whole(self) -> bool {
        self.whole
    }

    /// Empty if everything is shown.
    pub(super) fn pager(self, links: Links) -> Markup {
        let Range { start, end } = self.range();
        let moves = if self.whole {
            vec![("Back to the timeline", Some(start))]
        } else {
            let (earlier, later) = (start.checked_sub(ROWS), (end < self.total).then_some(end));
            let (first, last) = (earlier.map(|_| 0), later.map(|_| (self.total - 1) / ROWS * ROWS));
            vec![("First", first), ("Earlier", earlier), ("Later", later), ("Last", last)]
        };
        let [from, to, total] = [start + 1, end, self.total].map(|count| number(count as f64));
        html! {
            @if self.count < self.total {
                nav.pager aria-label="Timeline pages" {
                    span { (from) @if self.count > 1 { " to " (to) } " of " (total) }
                    @for (name, position) in moves {
                        @if let Some(address) = position.and_then(|it| links(Target::Rows(it))) {
                            a.button href=(address) { (name) }
                        }
                    }
                }
            }
        }
    }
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
}
