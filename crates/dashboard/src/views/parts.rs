//! What several views show alike.

use std::time::{Duration, Instant};

use canarygrid_report::html::{Tone, badge};
use jiff::Timestamp;
use maud::{Markup, Render, html};

use super::{Address, Format, Report};
use crate::Site;
use crate::card::{ArmCard, Card, State};
use crate::library::{Heading, read_each};
use crate::problem::Result;

/// How long a page works on missing cards before it shows what it has, and comes back for more.
const PATIENCE: Duration = Duration::from_millis(400);
pub(super) const CATCH_UP_MS: u32 = 100;

impl Site {
    /// One for each heading: `None` where time ran out, which it never does for JSON.
    pub(super) fn cards(&self, headings: &[Heading], format: Format) -> Vec<Option<Result<Card>>> {
        let kept = read_each(headings, |heading| self.kept_card(&heading.run).transpose());
        let mut spent = Duration::ZERO;
        let mut work_out = |heading: &Heading| {
            let started = Instant::now();
            let card = (format == Format::Json || spent < PATIENCE)
                .then(|| self.fresh_card(&heading.run))?;
            // One that will be needed again must not keep those behind it waiting for ever.
            if self.kept_card(&heading.run).is_ok_and(|kept| kept.is_some()) {
                spent += started.elapsed();
            }
            Some(card)
        };
        kept.into_iter().zip(headings).map(|(kept, it)| kept.or_else(|| work_out(it))).collect()
    }
}

pub(crate) fn empty(title: &str, advice: Markup) -> Markup {
    html! { div.empty { h2 { (title) } p { (advice) } } }
}

pub(super) fn moment(at: Timestamp) -> Markup {
    html! { time datetime=(at.to_string()) { (at.strftime("%F %H:%M UTC").to_string()) } }
}

pub(super) fn run_link(run: &str) -> Markup {
    html! { a href=(Report { run: run.to_owned() }.href()) { (run) } }
}

pub(super) fn progress(card: &Card) -> Markup {
    html! { progress max=(card.planned) value=(card.done) aria-label="Trials with a result" {} }
}

impl Render for State {
    fn render(&self) -> Markup {
        match self {
            Self::Queued => badge(Tone::Quiet, "queued"),
            Self::Running => badge(Tone::Busy, "running"),
            Self::Finished => badge(Tone::Quiet, "finished"),
            Self::Cancelled => badge(Tone::Quiet, "cancelled"),
            Self::BudgetSpent => badge(Tone::Warning, "budget spent"),
            Self::Failed => badge(Tone::Warning, "not stored"),
        }
    }
}

impl ArmCard {
    /// With its version, if the name does not give that.
    pub(super) fn title(&self) -> String {
        match self.version.as_ref().filter(|version| !self.name.contains(*version)) {
            Some(version) => format!("{} ({version})", self.name),
            None => self.name.clone(),
        }
    }
}
