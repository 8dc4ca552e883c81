//! This module renders a [`Document`] as HTML, so that a page in [`crate::html`] can include it.

use maud::{Markup, Render, html};

use crate::document::{Cell, Document, DocumentBlock, Table};
use crate::html::diff::render_patch;
use crate::html::{badge, scrolling};
use crate::text::printable;

impl Render for Document {
    fn render(&self) -> Markup {
        html! {
            @for block in self.blocks() { (render_block(block)) }
        }
    }
}

impl Render for Cell {
    fn render(&self) -> Markup {
        match self.tier {
            Some(tier) => badge(tier, &self.text),
            None => self.text.render(),
        }
    }
}

fn render_block(block: &DocumentBlock) -> Markup {
    match block {
        DocumentBlock::Heading(heading) => html! { h2 { (heading) } },
        DocumentBlock::Paragraph(text) => html! { p.note { (text) } },
        DocumentBlock::List(items) => html! { ul.note { @for item in items { li { (item) } } } },
        DocumentBlock::Diff(lines) => render_patch(&lines.join("\n")),
        DocumentBlock::Code(lines) => {
            html! { pre.quoted { @for line in lines { (printable(line)) "\n" } } }
        }
        DocumentBlock::Table(table) => scrolling(render_table(table)),
    }
}

fn render_table(table: &Table) -> Markup {
    html! {
        table {
            thead {
                tr {
                    @for (column, title) in table.header.iter().enumerate() {
                        th.figure[table.has_numbers(column)] { (title) }
                    }
                }
            }
            tbody {
                @for row in &table.rows {
                    tr { @for cell in row { td.figure[cell.is_number] { (cell) } } }
                }
            }
        }
    }
}
