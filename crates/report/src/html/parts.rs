//! The small pieces that pages are made of.

use canarygrid_analysis::{Status, Tier};
use canarygrid_wire::Mode;
use maud::{Markup, Render, html};

use crate::Ruling;
use crate::figures::capitalized;

/// A colour, which the style sheet always pairs with a symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Warning,
    Bad,
    Different,
    Busy,
    Quiet,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
            Self::Different => "different",
            Self::Busy => "busy",
            Self::Quiet => "quiet",
        }
    }
}

impl From<Tier> for Tone {
    fn from(tier: Tier) -> Self {
        match tier {
            Tier::Green => Self::Good,
            Tier::Yellow => Self::Warning,
            Tier::Red => Self::Bad,
        }
    }
}

impl From<Ruling> for Tone {
    fn from(ruling: Ruling) -> Self {
        if ruling == Ruling::Different { Self::Different } else { ruling.tier().into() }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => Self::Good,
            Status::Failed => Self::Bad,
            Status::InfrastructureError => Self::Warning,
            Status::Unsupported => Self::Different,
            Status::Ungraded | Status::Pending => Self::Quiet,
        }
    }
}

impl Render for Ruling {
    fn render(&self) -> Markup {
        badge(*self, self.name())
    }
}

pub fn badge(tone: impl Into<Tone>, text: &str) -> Markup {
    html! { span.badge.(tone.into().class()) { (capitalized(text)) } }
}

pub fn mode_label(mode: Mode) -> Markup {
    html! { span.tag { (mode.name()) @if mode != Mode::Live { ": mechanics only" } } }
}

/// Lets a wide table scroll by itself, by keyboard too, and leave the page where it is.
pub fn scrolling(table: Markup) -> Markup {
    html! { div.scrolling tabindex="0" { (table) } }
}

/// A share from 0 to 1 as an SVG length, so that a drawing fits any width and its text stays legible.
pub(super) fn percentage(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}
