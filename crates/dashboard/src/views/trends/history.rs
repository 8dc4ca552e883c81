//! A series' runs as lines, and the moments at which what they measured changed.

use canarygrid_analysis::Metric;
use canarygrid_report::html::{Line, LineChart, Mark, Point};
use canarygrid_report::{Reading, rate};
use canarygrid_wire::Source;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::card::{ArmCard, Card};
use crate::views::{Address, Report};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    Success,
    Mean(Metric),
}

pub(super) struct History {
    /// Oldest first, and so are the turns.
    pub(super) runs: Vec<Card>,
    pub(super) turns: Vec<Turn>,
}

/// A new release in an arm, or a change in the setup of all.
#[derive(Serialize)]
pub(super) struct Turn {
    pub(super) at: Timestamp,
    pub(super) run_before: String,
    pub(super) run: String,
    pub(super) arm: Option<String>,
    pub(super) version: Option<String>,
    pub(super) description: String,
}

impl Quantity {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        [Self::Success].into_iter().chain(Metric::ALL.map(Self::Mean))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Mean(metric) => metric.name(),
        }
    }

    fn of(self, arm: &ArmCard) -> Option<f64> {
        let graded = arm.passed + arm.failed;
        match self {
            Self::Success => (graded > 0).then(|| arm.passed as f64 / graded as f64),
            Self::Mean(metric) => arm.means.get(&metric).copied(),
        }
    }

    fn write(self, value: f64, tokens_source: Source) -> String {
        match self {
            Self::Success => rate(value),
            Self::Mean(metric) => Reading { metric, value: Some(value), tokens_source }.to_string(),
        }
    }
}

impl History {
    pub(super) fn new(runs: Vec<Card>) -> Self {
        Self { turns: runs.windows(2).flat_map(|pair| turns(&pair[0], &pair[1])).collect(), runs }
    }

    pub(super) fn knows(&self, quantity: Quantity) -> bool {
        self.arms().any(|arm| quantity.of(arm).is_some())
    }

    pub(super) fn most_telling(&self) -> Quantity {
        Some(Quantity::Mean(Metric::TokensIn))
            .filter(|it| self.knows(*it))
            .unwrap_or(Quantity::Success)
    }

    pub(super) fn tokens_source(&self) -> Source {
        let is_estimated = self.arms().any(|arm| arm.tokens_source == Source::Estimated);
        if is_estimated { Source::Estimated } else { Source::Wire }
    }

    /// In a large chart, each point leads to its run.
    pub(super) fn chart(&self, quantity: Quantity, is_large: bool) -> LineChart {
        let tokens_source = self.tokens_source();
        let mark = |turn: &Turn| Mark {
            at: self.share(turn.at),
            label: turn.version.clone().unwrap_or_else(|| "setup".to_owned()),
        };
        LineChart {
            description: format!("{} in each run", quantity.name()),
            lines: self.lines(quantity, is_large),
            marks: self.turns.iter().map(mark).collect(),
            dates: self.dates(if is_large { 2 } else { 1 }),
            write: Box::new(move |value| quantity.write(value, tokens_source)),
        }
    }

    /// Arms are followed by their place in the run, since a schedule's may be renamed as it is pinned anew.
    fn lines(&self, quantity: Quantity, has_links: bool) -> Vec<Line> {
        let point = |run: &Card, place: usize| {
            let arm = run.arms.get(place);
            let value = arm.and_then(|arm| quantity.of(arm));
            let link = arm.zip(value).filter(|_| has_links).map(|(arm, value)| {
                let (run, figure) = (&run.heading.run, quantity.write(value, arm.tokens_source));
                (Report { run: run.clone() }.href(), format!("{figure}: {} in {run}", arm.title()))
            });
            Point { at: self.share(created(run)), value, link }
        };
        let line = |(place, arm): (usize, &ArmCard)| Line {
            name: arm.name.clone(),
            points: self.runs.iter().map(|run| point(run, place)).collect(),
        };
        self.runs.last().into_iter().flat_map(|run| run.arms.iter().enumerate()).map(line).collect()
    }

    fn dates(&self, intervals: u32) -> Vec<(f64, String)> {
        let (first, span) = self.extent();
        let pattern = if span > SignedDuration::from_hours(48) { "%F" } else { "%b %-d %H:%M" };
        let shares = (0..=intervals).map(|step| f64::from(step) / f64::from(intervals));
        shares.map(|it| (it, (first + span.mul_f64(it)).strftime(pattern).to_string())).collect()
    }

    fn share(&self, at: Timestamp) -> f64 {
        let (first, span) = self.extent();
        at.duration_since(first).div_duration_f64(span.max(SignedDuration::from_millis(1)))
    }

    fn extent(&self) -> (Timestamp, SignedDuration) {
        let [first, last] = [self.runs.first(), self.runs.last()].map(|it| it.map(created));
        let (first, last) = first.zip(last).unwrap_or_default();
        (first, last.duration_since(first))
    }

    fn arms(&self) -> impl Iterator<Item = &ArmCard> {
        self.runs.iter().flat_map(|run| &run.arms)
    }
}

fn created(run: &Card) -> Timestamp {
    run.heading.created_at.unwrap_or_default()
}

fn turns(before: &Card, now: &Card) -> Vec<Turn> {
    let turn = |arm, version, description| Turn {
        at: created(now),
        run_before: before.heading.run.clone(),
        run: now.heading.run.clone(),
        arm,
        version,
        description,
    };
    let release = |(old, new): (&ArmCard, &ArmCard)| {
        let (from, to) = old.version.as_ref().zip(new.version.as_ref()).filter(|(a, b)| a != b)?;
        let harness = new.harness.as_ref().unwrap_or(&new.name);
        let arm = (old.name == new.name).then(|| new.name.clone());
        Some(turn(arm, Some(to.clone()), format!("{harness} {from} → {to}")))
    };
    let setup = (before.setup != now.setup)
        .then(|| turn(None, None, "The scenarios, a model or the mode changed".to_owned()));
    before.arms.iter().zip(&now.arms).filter_map(release).chain(setup).collect()
}
