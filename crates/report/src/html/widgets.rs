//! This module renders the small elements that many pages use, such as badges and labels.

use canarygrid_analysis::{Status, Tier};
use canarygrid_wire::Mode;
use maud::{Markup, Render, html};

use crate::numbers::format_number;
use crate::ruling::Ruling;
use crate::text::capitalize;

/// The colour of a badge or a chart element. The style sheet gives each tone its own symbol too, so
/// that a reader does not have to tell colours apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// Something passed, or is healthy.
    Good,
    /// Something is uncertain, or needs attention.
    Warning,
    /// Something failed or regressed.
    Bad,
    /// Something differs, and is neither better nor worse.
    Different,
    /// Work is in progress.
    Busy,
    /// Nothing needs attention.
    Quiet,
}

impl Tone {
    pub(super) fn css_class(self) -> &'static str {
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

/// Renders a short coloured label. Its first letter is made upper case.
pub fn badge(tone: impl Into<Tone>, text: &str) -> Markup {
    html! { span.badge.(tone.into().css_class()) { (capitalize(text)) } }
}

/// Renders the name of a mode. Any mode but live gets a warning that it shows only mechanics.
pub fn mode_label(mode: Mode) -> Markup {
    html! {
        span.tag {
            (mode.name())
            @if mode != Mode::Live { ": mechanics only" }
        }
    }
}

/// Wraps a table so that it scrolls sideways when it is too wide, while the page stays in place.
/// The wrapper can take the focus, so the keyboard scrolls it too.
pub fn scrolling(table: Markup) -> Markup {
    html! { div.scrolling tabindex="0" { (table) } }
}

/// Renders the symbol of a tone, with no text.
pub(super) fn render_symbol(tone: impl Into<Tone>) -> Markup {
    html! { span.symbol.(tone.into().css_class()) {} }
}

/// Renders a remark in a less prominent style than the page's main text.
pub(super) fn render_note(text: &str) -> Markup {
    html! { p.note { (text) } }
}

/// Renders at most `max_bytes` of `text`. If some is left out, an ellipsis says how much.
pub(super) fn render_truncated(text: &str, max_bytes: usize) -> Markup {
    let shown = &text[..text.floor_char_boundary(max_bytes)];
    let hidden_bytes = text.len() - shown.len();
    html! {
        (shown)
        @if hidden_bytes > 0 {
            span.muted title={ (format_number(hidden_bytes as f64)) " more bytes" } { "…" }
        }
    }
}
