//! Renders a document for a terminal.

use canarygrid_analysis::Tier;
use unicode_width::UnicodeWidthStr;

use crate::document::{Block, holds_figures};
use crate::{Cell, Document};

/// Spells out the characters that would move a cursor, set a colour or reorder a line.
pub fn printable(text: &str) -> String {
    printable_but_for(&[], text)
}

pub(crate) fn printable_but_for(kept: &[char], text: &str) -> String {
    let mut spelled = String::with_capacity(text.len());
    for letter in text.chars() {
        let is_steering = letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if is_steering && !kept.contains(&letter) {
            spelled.extend(letter.escape_default());
        } else {
            spelled.push(letter);
        }
    }
    spelled
}

impl Document {
    pub fn to_terminal(&self, colour: bool) -> String {
        let paint = |text: String, style: &str| {
            if colour && !style.is_empty() { format!("\x1b[{style}m{text}\x1b[0m") } else { text }
        };
        let blocks = self.0.iter().map(|block| match block {
            Block::Heading(heading) => {
                paint(paint(printable(&heading.text), style(heading)), "1") + "\n"
            }
            Block::Paragraph(text) => printable(text) + "\n",
            Block::List(items) => {
                items.iter().map(|item| format!("  - {}\n", printable(item))).collect()
            }
            Block::Diff(lines) => {
                let style = |line: &str| {
                    [("+", "32"), ("-", "31")]
                        .iter()
                        .find(|(mark, _)| line.starts_with(mark))
                        .map_or("2", |(_, style)| style)
                };
                lines
                    .iter()
                    .map(|line| format!("  {}\n", paint(printable(line), style(line))))
                    .collect()
            }
            Block::Table { header, rows } => table(header, rows, paint),
        });
        blocks.collect::<Vec<String>>().join("\n")
    }
}

fn style(cell: &Cell) -> &'static str {
    match cell.tier {
        Some(Tier::Green) => "32",
        Some(Tier::Yellow) => "33",
        Some(Tier::Red) => "31",
        None => "",
    }
}

fn table(header: &[String], rows: &[Vec<Cell>], paint: impl Fn(String, &str) -> String) -> String {
    let header: Vec<Cell> = header.iter().map(Cell::from).collect();
    let lines = || [&header].into_iter().chain(rows);
    let width = |column| {
        lines()
            .filter_map(|line| line.get(column))
            .map(|cell: &Cell| printable(&cell.text).width())
            .max()
    };
    let columns: Vec<(usize, bool)> = (0..header.len())
        .map(|column| (width(column).unwrap_or(0), holds_figures(rows, column)))
        .collect();
    let render = |(number, line): (usize, &Vec<Cell>)| {
        let cells = line.iter().zip(&columns).map(|(cell, (width, to_the_right))| {
            let text = printable(&cell.text);
            let padding = " ".repeat(width - text.width());
            let text = paint(text, if number == 0 { "2" } else { style(cell) });
            if *to_the_right { format!("  {padding}{text}") } else { format!("  {text}{padding}") }
        });
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    lines().enumerate().map(render).collect()
}
