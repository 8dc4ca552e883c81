//! Axes with round numbers, and the frame that a chart is drawn in.

use maud::{Markup, html};

use super::parts::percentage;

const STEPS: f64 = 4.0;
/// Series beyond this many share their colours and dashes.
const SERIES_STYLES: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// Always includes zero, so that a small change looks small.
    pub(super) fn covering(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) = finite.fold((0f64, 0f64), |(low, high), it| (low.min(it), high.max(it)));
        if low == high {
            return Self { low, high: 1.0, step: 1.0 };
        }
        let rough = (high - low) / STEPS;
        let power = 10f64.powf(rough.log10().floor());
        let round = [1.0, 2.0, 2.5, 5.0].map(|factor| factor * power);
        let step = round.into_iter().find(|step| *step >= rough).unwrap_or(10.0 * power);
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, step }
    }

    /// From 0 at the low end to 1 at the high end, where anything beyond stops.
    pub(super) fn share(self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    pub(super) fn x(self, value: f64) -> String {
        percentage(self.share(value))
    }

    pub(super) fn y(self, value: f64) -> String {
        percentage(1.0 - self.share(value))
    }

    pub(super) fn ticks(self) -> impl Iterator<Item = f64> {
        let count = ((self.high - self.low) / self.step).round() as u32;
        (0..=count).map(move |tick| self.low + f64::from(tick) * self.step)
    }
}

/// A labelled place on the horizontal axis, from 0 to 1.
pub(super) type Tick = (f64, String);

pub(super) fn frame(
    description: &str,
    horizontal: impl IntoIterator<Item = Tick>,
    vertical: Axis,
    write: &dyn Fn(f64) -> String,
    drawing: Markup,
) -> Markup {
    html! {
        div.plot {
            svg role="img" aria-label=(description) {
                @for tick in vertical.ticks() {
                    @let y = vertical.y(tick);
                    line.rule x1="0" x2="100%" y1=(y) y2=(y) {}
                    text.end x="-8" y=(y) dy="4" { (write(tick)) }
                }
                @for (share, label) in horizontal {
                    text.(anchor(share)) x=(percentage(share)) y="100%" dy="20" { (label) }
                }
                (drawing)
            }
        }
    }
}

/// Turns a label inwards at either edge.
pub(super) fn anchor(share: f64) -> &'static str {
    match share {
        ..0.08 => "start",
        ..0.92 => "middle",
        _ => "end",
    }
}

pub(super) fn series(position: usize) -> String {
    format!("series-{}", position % SERIES_STYLES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_include_zero() {
        let ticks = |values: &[f64]| Vec::from_iter(Axis::covering(values.to_vec()).ticks());
        assert_eq!(ticks(&[61.0, 93.0]), [0.0, 25.0, 50.0, 75.0, 100.0]);
        assert_eq!(ticks(&[-12.0, 28.0]), [-20.0, -10.0, 0.0, 10.0, 20.0, 30.0]);
        assert_eq!(ticks(&[0.0, f64::NAN, f64::INFINITY]), [0.0, 1.0]);
    }
}
