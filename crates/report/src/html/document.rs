//! Renders a document as part of a page.

use maud::{Markup, Render, html};

use super::diff;
use super::parts::{badge, scrolling};
use crate::document::{Block, holds_figures};
use crate::{Cell, Document};

impl Render for Document {
    fn render(&self) -> Markup {
        html! {
            @for block in &self.0 {
                @match block {
                    Block::Heading(heading) => h2 { (heading) },
                    Block::Paragraph(text) => p.note { (text) },
                    Block::List(items) => ul.note { @for item in items { li { (item) } } },
                    Block::Diff(lines) => (diff::patch(&lines.join("\n"))),
                    Block::Table { header, rows } => (scrolling(table(header, rows))),
                }
            }
        }
    }
}

impl Render for Cell {
    fn render(&self) -> Markup {
        self.tier.map_or_else(|| self.text.render(), |tier| badge(tier, &self.text))
    }
}

fn table(header: &[String], rows: &[Vec<Cell>]) -> Markup {
    html! {
        table {
            thead { tr {
                @for (column, name) in header.iter().enumerate() {
                    th.figure[holds_figures(rows, column)] { (name) }
                }
            } }
            tbody {
                @for row in rows { tr { @for cell in row { td.figure[cell.is_figure] { (cell) } } } }
            }
        }
    }
}
