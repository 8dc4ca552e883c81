//! Renders a document as GitHub-flavoured Markdown.

use canarygrid_analysis::Tier;

use crate::document::{Block, holds_figures};
use crate::{Cell, Document, printable};

/// GitHub takes 65,536 characters in a comment.
const COMMENT_BYTES: usize = 60_000;

impl Document {
    /// Cut at a line, if need be, to fit a pull-request comment. The verdicts come first and stay.
    pub fn to_comment(&self) -> String {
        let markdown = self.to_markdown();
        let fitting = &markdown[..markdown.floor_char_boundary(COMMENT_BYTES)];
        match fitting.rsplit_once('\n').filter(|_| fitting.len() < markdown.len()) {
            Some((lines, _)) => {
                format!("{lines}\n\nCut to fit a comment; `--format json` has it all.\n")
            }
            None => markdown,
        }
    }

    pub fn to_markdown(&self) -> String {
        let blocks = self.0.iter().map(|block| match block {
            Block::Heading(heading) => format!("### {}\n", marked(heading)),
            Block::Paragraph(text) => escape(text) + "\n",
            Block::List(items) => {
                items.iter().map(|item| format!("- {}\n", escape(item))).collect()
            }
            // Every line starts with its mark, so none can close the fence.
            Block::Diff(lines) => format!(
                "```diff\n{}```\n",
                lines.iter().map(|line| printable(line) + "\n").collect::<String>()
            ),
            Block::Table { header, rows } => {
                let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
                let alignment = (0..header.len())
                    .map(|column| if holds_figures(rows, column) { "--:" } else { "---" });
                let head = [
                    header.iter().map(|name| escape(name)).collect(),
                    alignment.map(String::from).collect(),
                ];
                head.into_iter()
                    .chain(rows.iter().map(|row| row.iter().map(marked).collect()))
                    .map(line)
                    .collect()
            }
        });
        blocks.collect::<Vec<String>>().join("\n")
    }
}

fn marked(cell: &Cell) -> String {
    let mark = match cell.tier {
        Some(Tier::Red) => "🔴 ",
        Some(Tier::Yellow) => "🟡 ",
        Some(Tier::Green) | None => "",
    };
    format!("{mark}{}", escape(&cell.text))
}

/// An underscore inside a word, as in every metric's name, means nothing to Markdown and stays.
fn escape(text: &str) -> String {
    let letters: Vec<char> = printable(text).chars().collect();
    let is_word = |position: Option<usize>| {
        position.and_then(|at| letters.get(at)).is_some_and(|letter| letter.is_alphanumeric())
    };
    let escaped = letters.iter().enumerate().map(|(at, &letter)| match letter {
        '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => letter.to_string(),
        // A mention would notify someone from a pull-request comment.
        '@' if !is_word(at.checked_sub(1)) => "@\u{200b}".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '$' => {
            format!("\\{letter}")
        }
        _ => letter.to_string(),
    });
    escaped.collect()
}
