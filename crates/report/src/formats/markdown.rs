//! This module renders a [`Document`] as GitHub-flavoured Markdown.

use canarygrid_analysis::Tier;

use crate::document::{Cell, Document, DocumentBlock, Table};
use crate::text::printable;

/// GitHub accepts at most 65,536 characters in a comment.
const MAX_COMMENT_BYTES: usize = 60_000;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

impl Document {
    /// Renders the document as Markdown.
    pub fn to_markdown(&self) -> String {
        let blocks: Vec<String> = self.blocks().iter().map(render_block).collect();
        blocks.join("\n")
    }

    /// Renders the document as Markdown that fits in a pull-request comment.
    ///
    /// A document that is too long loses its last lines. The verdicts come first, so they stay.
    pub fn to_comment(&self) -> String {
        let markdown = self.to_markdown();
        if markdown.len() <= MAX_COMMENT_BYTES {
            return markdown;
        }

        let beginning = &markdown[..markdown.floor_char_boundary(MAX_COMMENT_BYTES)];
        match beginning.rsplit_once('\n') {
            Some((whole_lines, _)) => {
                format!("{whole_lines}\n\nCut to fit a comment; `--format json` has it all.\n")
            }
            None => markdown,
        }
    }
}

fn render_block(block: &DocumentBlock) -> String {
    match block {
        DocumentBlock::Heading(heading) => format!("### {}\n", render_cell(heading)),
        DocumentBlock::Paragraph(text) => escape(text) + "\n",
        DocumentBlock::List(items) => {
            items.iter().map(|item| format!("- {}\n", escape(item))).collect()
        }
        DocumentBlock::Diff(lines) => {
            // Every line starts with `-`, `+` or `>`, so no line can close the code fence.
            let body: String = lines.iter().map(|line| printable(line) + "\n").collect();
            format!("```diff\n{body}```\n")
        }
        DocumentBlock::Code(lines) => {
            // A line that is indented by four spaces cannot close the code fence.
            let indent = |line: &String| if line.contains("```") { "    " } else { "" };
            let body: String =
                lines.iter().map(|line| format!("{}{}\n", indent(line), printable(line))).collect();
            format!("```text\n{body}```\n")
        }
        DocumentBlock::Table(table) => render_table(table),
    }
}

fn render_table(table: &Table) -> String {
    let alignments =
        (0..table.header.len()).map(|column| if table.has_numbers(column) { "--:" } else { "---" });

    let mut text = render_row(table.header.iter().map(|title| escape(title)));
    text.push_str(&render_row(alignments.map(String::from)));
    for row in &table.rows {
        text.push_str(&render_row(row.iter().map(render_cell)));
    }
    text
}

fn render_row(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<String> = cells.collect();
    format!("| {} |\n", cells.join(" | "))
}

/// Markdown has no colours, so an emoji shows the tier.
fn render_cell(cell: &Cell) -> String {
    let emoji = match cell.tier {
        Some(Tier::Red) => "🔴 ",
        Some(Tier::Yellow) => "🟡 ",
        Some(Tier::Green) | None => "",
    };
    format!("{emoji}{}", escape(&cell.text))
}

/// Escapes every character to which Markdown or GitHub would give a special meaning.
fn escape(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    let mut follows_word = false;

    while let Some(character) = characters.next() {
        let precedes_word = characters.peek().is_some_and(|next| next.is_alphanumeric());
        match character {
            // Markdown ignores an underscore inside a word, and most metric names have one.
            '_' if follows_word && precedes_word => escaped.push(character),
            // In a pull-request comment, `@name` would notify that user.
            '@' if !follows_word => escaped.extend([character, ZERO_WIDTH_SPACE]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '$' => {
                escaped.extend(['\\', character]);
            }
            _ => escaped.push(character),
        }
        follows_word = character.is_alphanumeric();
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_mentions_are_escaped_but_names_stay_readable() {
        assert_eq!(escape("tokens_in of codex@1.2"), "tokens_in of codex@1.2");
        assert_eq!(escape("_a_ | @team"), "\\_a\\_ \\| @\u{200b}team");
    }

    #[test]
    fn a_long_comment_is_cut_after_a_whole_line() {
        let mut document = Document::default();
        document.list(vec!["an item".to_owned(); MAX_COMMENT_BYTES]);

        let comment = document.to_comment();
        assert!(comment.len() < 65_536);
        assert!(
            comment.ends_with("- an item\n\nCut to fit a comment; `--format json` has it all.\n")
        );
    }
}
