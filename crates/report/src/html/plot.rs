//! This module holds what all charts share: axes with round numbers, and the frame of a plot.
//!
//! A position in a chart is a fraction from 0 to 1, and is written to SVG as a percentage. A chart
//! therefore fits any width without scaling its text.

use maud::{Markup, html};

/// An axis has about this many steps.
const TARGET_STEPS: f64 = 4.0;
/// A step is one of these numbers times a power of ten.
const ROUND_FACTORS: [f64; 4] = [1.0, 2.0, 2.5, 5.0];
/// The style sheet has this many pairs of colour and dash pattern. Further series reuse them.
const SERIES_STYLES: usize = 6;
/// A label that is centred outside this range could be cut off by the edge of the chart.
const CENTRED_LABELS_FROM: f64 = 0.08;
const CENTRED_LABELS_TO: f64 = 0.92;

/// A linear axis whose ends and ticks are round numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// Returns an axis that covers every finite value. It also covers zero, so that a small change
    /// looks small.
    pub(super) fn covering(values: impl IntoIterator<Item = f64>) -> Self {
        let mut low: f64 = 0.0;
        let mut high: f64 = 0.0;
        for value in values.into_iter().filter(|value| value.is_finite()) {
            low = low.min(value);
            high = high.max(value);
        }
        if low == high {
            return Self { low, high: 1.0, step: 1.0 };
        }

        let step = round_step_up((high - low) / TARGET_STEPS);
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, step }
    }

    /// Returns the position of `value`, from 0 at the low end to 1 at the high end. A value outside
    /// the axis is placed at the nearer end.
    pub(super) fn fraction(self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Returns the SVG coordinate of `value` when this axis is horizontal.
    pub(super) fn x(self, value: f64) -> String {
        format_svg_length(self.fraction(value))
    }

    /// Returns the SVG coordinate of `value` when this axis is vertical. In SVG, zero is the top.
    pub(super) fn y(self, value: f64) -> String {
        format_svg_length(1.0 - self.fraction(value))
    }

    /// Returns the values that get a tick, from the low end to the high end.
    pub(super) fn ticks(self) -> impl Iterator<Item = f64> {
        let steps = ((self.high - self.low) / self.step).round() as u32;
        (0..=steps).map(move |index| self.low + f64::from(index) * self.step)
    }
}

/// Returns the smallest round number that is at least `step`.
fn round_step_up(step: f64) -> f64 {
    let power_of_ten = 10f64.powf(step.log10().floor());
    for factor in ROUND_FACTORS {
        if factor * power_of_ten >= step {
            return factor * power_of_ten;
        }
    }
    10.0 * power_of_ten
}

/// The grid lines and axis labels around a drawing.
pub(super) struct PlotFrame<'a> {
    /// A screen reader says this in place of the chart.
    pub(super) description: &'a str,
    /// Each label of the horizontal axis follows its position, from 0 to 1.
    pub(super) x_labels: &'a [(f64, String)],
    pub(super) y_axis: Axis,
    pub(super) format_y: &'a dyn Fn(f64) -> String,
}

impl PlotFrame<'_> {
    /// Renders the frame with `drawing`, which holds SVG elements, on top of it.
    pub(super) fn render_around(&self, drawing: Markup) -> Markup {
        html! {
            div.plot {
                svg role="img" aria-label=(self.description) {
                    @for tick in self.y_axis.ticks() {
                        @let y = self.y_axis.y(tick);
                        line.rule x1="0" x2="100%" y1=(y) y2=(y) {}
                        text.end x="-8" y=(y) dy="4" { ((self.format_y)(tick)) }
                    }
                    @for (position, label) in self.x_labels {
                        @let x = format_svg_length(*position);
                        text.(choose_anchor_class(*position)) x=(x) y="100%" dy="20" { (label) }
                    }
                    (drawing)
                }
            }
        }
    }
}

/// Formats a fraction from 0 to 1 as an SVG length in percent.
pub(super) fn format_svg_length(fraction: f64) -> String {
    format!("{:.2}%", fraction * 100.0)
}

/// Returns the CSS class that aligns a label at this horizontal position so that it stays inside
/// the chart.
pub(super) fn choose_anchor_class(position: f64) -> &'static str {
    match position {
        ..CENTRED_LABELS_FROM => "start",
        ..CENTRED_LABELS_TO => "middle",
        _ => "end",
    }
}

/// Returns the CSS class that gives the series with this index its colour and dash pattern.
pub(super) fn choose_series_class(index: usize) -> String {
    format!("series-{}", index % SERIES_STYLES)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_ticks(values: &[f64]) -> Vec<f64> {
        Axis::covering(values.iter().copied()).ticks().collect()
    }

    #[test]
    fn ticks_are_round_and_include_zero() {
        assert_eq!(list_ticks(&[61.0, 93.0]), [0.0, 25.0, 50.0, 75.0, 100.0]);
        assert_eq!(list_ticks(&[-12.0, 28.0]), [-20.0, -10.0, 0.0, 10.0, 20.0, 30.0]);
        assert_eq!(list_ticks(&[0.0, f64::NAN, f64::INFINITY]), [0.0, 1.0]);
    }
}
