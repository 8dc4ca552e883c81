//! This module renders a [`Document`] as text for a terminal, with or without ANSI colours.

use canarygrid_analysis::Tier;
use unicode_width::UnicodeWidthStr;

use crate::document::{Cell, Document, DocumentBlock, Table};
use crate::text::printable;

impl Document {
    /// Renders the document for a terminal. ANSI escape codes are used only if `colour` is true.
    pub fn to_terminal(&self, colour: bool) -> String {
        let renderer = TerminalRenderer { colour };
        let blocks: Vec<String> =
            self.blocks().iter().map(|block| renderer.render_block(block)).collect();
        blocks.join("\n")
    }
}

/// A style of terminal text. The value of each variant is its ANSI code.
#[derive(Clone, Copy)]
enum AnsiStyle {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

impl From<Tier> for AnsiStyle {
    fn from(tier: Tier) -> Self {
        match tier {
            Tier::Green => Self::Green,
            Tier::Yellow => Self::Yellow,
            Tier::Red => Self::Red,
        }
    }
}

/// This describes how the cells of one table column are padded.
struct ColumnLayout {
    width: usize,
    aligns_right: bool,
}

/// This renders blocks, and knows whether it may use ANSI escape codes.
struct TerminalRenderer {
    colour: bool,
}

impl TerminalRenderer {
    fn render_block(&self, block: &DocumentBlock) -> String {
        match block {
            DocumentBlock::Heading(heading) => {
                let text = self.paint(printable(&heading.text), heading.tier.map(AnsiStyle::from));
                self.paint(text, Some(AnsiStyle::Bold)) + "\n"
            }
            DocumentBlock::Paragraph(text) => printable(text) + "\n",
            DocumentBlock::List(items) => {
                items.iter().map(|item| format!("  - {}\n", printable(item))).collect()
            }
            DocumentBlock::Diff(lines) => {
                lines.iter().map(|line| self.render_diff_line(line)).collect()
            }
            DocumentBlock::Code(lines) => {
                lines.iter().map(|line| format!("    {}\n", printable(line))).collect()
            }
            DocumentBlock::Table(table) => self.render_table(table),
        }
    }

    fn render_diff_line(&self, line: &str) -> String {
        let style = match line.chars().next() {
            Some('+') => AnsiStyle::Green,
            Some('-') => AnsiStyle::Red,
            _ => AnsiStyle::Dim,
        };
        format!("  {}\n", self.paint(printable(line), Some(style)))
    }

    fn render_table(&self, table: &Table) -> String {
        let columns: Vec<ColumnLayout> =
            (0..table.header.len()).map(|column| lay_out_column(table, column)).collect();
        let header: Vec<Cell> = table.header.iter().map(Cell::from).collect();

        let mut text = self.render_row(&header, &columns, Some(AnsiStyle::Dim));
        for row in &table.rows {
            text.push_str(&self.render_row(row, &columns, None));
        }
        text
    }

    /// Renders one line of a table. Without a `row_style`, each cell has the colour of its tier.
    fn render_row(
        &self,
        cells: &[Cell],
        columns: &[ColumnLayout],
        row_style: Option<AnsiStyle>,
    ) -> String {
        let mut line = String::new();
        for (cell, column) in cells.iter().zip(columns) {
            let text = printable(&cell.text);
            // The padding is measured before painting, because escape codes take no room on screen.
            let padding = " ".repeat(column.width - text.width());
            let text = self.paint(text, row_style.or(cell.tier.map(AnsiStyle::from)));
            if column.aligns_right {
                line.push_str(&format!("  {padding}{text}"));
            } else {
                line.push_str(&format!("  {text}{padding}"));
            }
        }
        format!("{}\n", line.trim_end())
    }

    fn paint(&self, text: String, style: Option<AnsiStyle>) -> String {
        match style {
            Some(style) if self.colour => format!("\x1b[{}m{text}\x1b[0m", style as u8),
            _ => text,
        }
    }
}

fn lay_out_column(table: &Table, column: usize) -> ColumnLayout {
    let mut width = printable(&table.header[column]).width();
    for cell in table.rows.iter().filter_map(|row| row.get(column)) {
        width = width.max(printable(&cell.text).width());
    }
    ColumnLayout { width, aligns_right: table.has_numbers(column) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_do_not_change_the_width_of_a_column() {
        let mut document = Document::default();
        document.heading(Cell::from("PASS").tinted(Tier::Green));
        document.table(["arm", "calls"], [vec!["a".into(), Cell::number(7).tinted(Tier::Red)]]);

        assert_eq!(document.to_terminal(false), "PASS\n\n  arm  calls\n  a        7\n");
        assert_eq!(
            document.to_terminal(true),
            "\x1b[1m\x1b[32mPASS\x1b[0m\x1b[0m\n\n  \
             \x1b[2marm\x1b[0m  \x1b[2mcalls\x1b[0m\n  a        \x1b[31m7\x1b[0m\n"
        );
    }
}
