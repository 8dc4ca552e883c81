//! Values over time, with moments marked.

use maud::{Markup, Render, html};

use super::parts::percentage;
use super::plot::{Axis, anchor, frame, series};

/// The share of the width that a mark's label needs on a phone.
const LABEL_ROOM: f64 = 0.2;
/// With more points than this, dots would bury the line.
const MAX_DOTS: usize = 45;

/// Every `at` runs from 0 at the left edge to 1 at the right.
pub struct LineChart {
    pub description: String,
    pub lines: Vec<Line>,
    pub marks: Vec<Mark>,
    pub dates: Vec<(f64, String)>,
    /// Writes a value for the vertical axis.
    pub write: Box<dyn Fn(f64) -> String>,
}

pub struct Line {
    pub name: String,
    pub points: Vec<Point>,
}

pub struct Point {
    pub at: f64,
    /// An unknown value leaves a gap.
    pub value: Option<f64>,
    /// An address, and what to say of it.
    pub link: Option<(String, String)>,
}

pub struct Mark {
    pub at: f64,
    pub label: String,
}

impl LineChart {
    pub fn legend(&self) -> Markup {
        html! {
            ul.legend {
                @for (position, line) in self.lines.iter().enumerate() {
                    li {
                        svg.sample.(series(position)) aria-hidden="true" { path d="M0 6H28" {} }
                        (line.name)
                    }
                }
            }
        }
    }

    /// Every mark has a tick. Those with room, from the latest back, have a rule and a label too.
    fn marks(&self) -> Markup {
        let mut free_from = f64::INFINITY;
        let mut take_room = |at: f64| {
            let has_room = at <= free_from;
            if has_room {
                free_from = at - LABEL_ROOM;
            }
            has_room
        };
        html! {
            @for Mark { at, label } in self.marks.iter().rev() {
                @let x = percentage(*at);
                g.mark {
                    title { (label) }
                    line x1=(x) x2=(x) y1="-7" y2="-1" {}
                    @if take_room(*at) {
                        line.drop x1=(x) x2=(x) y1="0" y2="100%" {}
                        text.(anchor(*at)) x=(x) y="-12" { (label) }
                    }
                }
            }
        }
    }
}

impl Render for LineChart {
    fn render(&self) -> Markup {
        let points = self.lines.iter().flat_map(|line| &line.points);
        let axis = Axis::covering(points.filter_map(|point| point.value));
        let drawing = html! {
            (self.marks())
            @for (position, line) in self.lines.iter().enumerate() {
                g.(series(position)) { (line.draw(axis)) }
            }
        };
        frame(&self.description, self.dates.clone(), axis, &self.write, drawing)
    }
}

impl Line {
    fn draw(&self, axis: Axis) -> Markup {
        let is_sparse = self.points.len() <= MAX_DOTS;
        html! {
            // A path takes no percentages, so it gets a stretched canvas of its own.
            svg viewBox="0 0 1000 1000" preserveAspectRatio="none" { path d=(self.path(axis)) {} }
            @for point in &self.points {
                @if let Some(value) = point.value {
                    @let (x, y) = (percentage(point.at), axis.y(value));
                    @if is_sparse { circle cx=(x) cy=(y) r="2.5" {} }
                    @if let Some((address, title)) = &point.link {
                        // A table has the same links, without a tab stop for every night.
                        a href=(address) tabindex="-1" {
                            title { (title) }
                            circle.handle cx=(x) cy=(y) r="6" {}
                        }
                    }
                }
            }
        }
    }

    fn path(&self, axis: Axis) -> String {
        let stretch = |points: &[Point]| {
            let corners = points.iter().filter_map(|point| {
                let height = 1.0 - axis.share(point.value?);
                Some(format!("{:.0} {:.0}", point.at * 1000.0, height * 1000.0))
            });
            // The empty stroke at the end gives a point between two gaps a dot.
            format!("M{}h0", Vec::from_iter(corners).join(" "))
        };
        let known = self.points.split(|point| point.value.is_none());
        known.filter(|points| !points.is_empty()).map(stretch).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_value_is_a_gap_and_not_a_zero() {
        let values = [(0.0, Some(1.0)), (0.2, Some(0.5)), (0.5, None), (1.0, Some(1.0))];
        let points = values.map(|(at, value)| Point { at, value, link: None }).into();
        let line = Line { name: String::new(), points };
        assert_eq!(line.path(Axis::covering([1.0])), "M0 0 200 500h0M1000 0h0");
    }
}
