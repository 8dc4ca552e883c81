//! This module draws values over time as an SVG line chart. The dashboard uses it for trends.
//!
//! Every horizontal position here runs from 0 at the left edge to 1 at the right edge.

use maud::{Markup, Render, html};

use super::plot::{Axis, PlotFrame, choose_anchor_class, choose_series_class, format_svg_length};

/// The label of a mark needs this fraction of the chart's width on a phone.
const MARK_LABEL_WIDTH: f64 = 0.2;
/// A line with more points than this gets no dots, because they would hide the line.
const MAX_DOTS: usize = 45;
/// This is the width and the height of the coordinate system in which a line's path is drawn.
const CANVAS_SIZE: f64 = 1000.0;

/// A chart of one or more lines that share their axes.
pub struct LineChart {
    /// A screen reader says this in place of the chart.
    pub description: String,
    /// Each line gets its own colour and dash pattern.
    pub lines: Vec<Line>,
    /// The marks are ordered from left to right.
    pub marks: Vec<Mark>,
    /// Each label of the horizontal axis follows its position.
    pub dates: Vec<(f64, String)>,
    /// This formats a value as a label of the vertical axis.
    pub write: Box<dyn Fn(f64) -> String>,
}

/// One line of a [`LineChart`].
pub struct Line {
    /// The legend shows this name.
    pub name: String,
    /// The points are ordered from left to right.
    pub points: Vec<Point>,
}

/// One point of a [`Line`].
pub struct Point {
    /// This is the horizontal position, from 0 to 1.
    pub at: f64,
    /// An unknown value leaves a gap in the line.
    pub value: Option<f64>,
    /// This holds the address that the point links to, and then the text of its tooltip.
    pub link: Option<(String, String)>,
}

/// A moment, such as a release, that is marked along the top of a [`LineChart`].
pub struct Mark {
    /// This is the horizontal position, from 0 to 1.
    pub at: f64,
    /// The label is always shown as a tooltip, and also in the chart if there is room.
    pub label: String,
}

impl LineChart {
    /// Renders the legend, which shows each line's name beside a sample of its style.
    pub fn legend(&self) -> Markup {
        html! {
            ul.legend {
                @for (index, line) in self.lines.iter().enumerate() {
                    li {
                        svg.sample.(choose_series_class(index)) aria-hidden="true" {
                            path d="M0 6H28" {}
                        }
                        (line.name)
                    }
                }
            }
        }
    }
}

impl Render for LineChart {
    fn render(&self) -> Markup {
        let points = self.lines.iter().flat_map(|line| &line.points);
        let y_axis = Axis::covering(points.filter_map(|point| point.value));
        let frame = PlotFrame {
            description: &self.description,
            x_labels: &self.dates,
            y_axis,
            format_y: &self.write,
        };
        frame.render_around(html! {
            @for mark in render_marks(&self.marks) { (mark) }
            @for (index, line) in self.lines.iter().enumerate() {
                g.(choose_series_class(index)) { (render_line(line, y_axis)) }
            }
        })
    }
}

/// Renders the marks from right to left. Where two labels would overlap, the later mark keeps its
/// label.
fn render_marks(marks: &[Mark]) -> Vec<Markup> {
    let mut rendered = Vec::new();
    let mut free_up_to = f64::INFINITY;
    for mark in marks.iter().rev() {
        let has_room = mark.at <= free_up_to;
        if has_room {
            free_up_to = mark.at - MARK_LABEL_WIDTH;
        }
        rendered.push(render_mark(mark, has_room));
    }
    rendered
}

/// Renders a mark's tick. If there is room, it also renders a vertical line and the label.
fn render_mark(mark: &Mark, has_room: bool) -> Markup {
    let x = format_svg_length(mark.at);
    html! {
        g.mark {
            title { (mark.label) }
            line x1=(x) x2=(x) y1="-7" y2="-1" {}
            @if has_room {
                line.drop x1=(x) x2=(x) y1="0" y2="100%" {}
                text.(choose_anchor_class(mark.at)) x=(x) y="-12" { (mark.label) }
            }
        }
    }
}

fn render_line(line: &Line, y_axis: Axis) -> Markup {
    let has_dots = line.points.len() <= MAX_DOTS;
    let view_box = format!("0 0 {CANVAS_SIZE} {CANVAS_SIZE}");
    html! {
        // An SVG path cannot use percentages, so it gets its own canvas, which is stretched to fit.
        svg viewBox=(view_box) preserveAspectRatio="none" {
            path d=(build_path(&line.points, y_axis)) {}
        }
        @for point in &line.points { (render_point(point, y_axis, has_dots)) }
    }
}

fn render_point(point: &Point, y_axis: Axis, has_dot: bool) -> Markup {
    let Some(value) = point.value else {
        return html! {};
    };
    let x = format_svg_length(point.at);
    let y = y_axis.y(value);
    html! {
        @if has_dot { circle cx=(x) cy=(y) r="2.5" {} }
        @if let Some((address, tooltip)) = &point.link {
            // The Tab key skips the points, which may be hundreds. A table has the same links.
            a href=(address) tabindex="-1" {
                title { (tooltip) }
                circle.handle cx=(x) cy=(y) r="6" {}
            }
        }
    }
}

/// Builds the SVG path through the points. It starts a new segment after each unknown value.
fn build_path(points: &[Point], y_axis: Axis) -> String {
    let mut path = String::new();
    for segment in points.split(|point| point.value.is_none()) {
        let corners: Vec<String> =
            segment.iter().filter_map(|point| format_coordinates(point, y_axis)).collect();
        if !corners.is_empty() {
            // `h0` is a stroke of no length. It makes a segment with a single point visible.
            path.push_str(&format!("M{}h0", corners.join(" ")));
        }
    }
    path
}

fn format_coordinates(point: &Point, y_axis: Axis) -> Option<String> {
    let x = point.at * CANVAS_SIZE;
    let y = (1.0 - y_axis.fraction(point.value?)) * CANVAS_SIZE;
    Some(format!("{x:.0} {y:.0}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_value_is_a_gap_and_not_a_zero() {
        let values = [(0.0, Some(1.0)), (0.2, Some(0.5)), (0.5, None), (1.0, Some(1.0))];
        let points = values.map(|(at, value)| Point { at, value, link: None });
        assert_eq!(build_path(&points, Axis::covering([1.0])), "M0 0 200 500h0M1000 0h0");
    }
}
