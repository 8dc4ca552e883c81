//! This module defines [`Document`], which holds the content of a report in no particular format.
//!
//! All text in a document is plain. Each renderer in `formats/` escapes it, so a report cannot
//! forget to.

use canarygrid_analysis::Tier;

use crate::numbers::UNKNOWN;

/// The content of a report, as a sequence of headings, paragraphs, lists and tables.
#[derive(Debug, Clone, Default)]
pub struct Document {
    blocks: Vec<DocumentBlock>,
}

/// One part of a document. Every output format must render every kind of block.
#[derive(Debug, Clone)]
pub(crate) enum DocumentBlock {
    Heading(Cell),
    Paragraph(String),
    List(Vec<String>),
    /// Each line starts with `-` if it was removed, `+` if it was added, or `>` if it was moved.
    Diff(Vec<String>),
    /// These lines are shown as they are, so that a command can be copied.
    Code(Vec<String>),
    Table(Table),
}

/// A table with one header row.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

/// The text of a table cell or a heading, with its colour and alignment.
#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub(crate) text: String,
    /// The tier chooses the colour. Some formats show no colour, so the text must be clear alone.
    pub(crate) tier: Option<Tier>,
    /// A number is aligned to the right.
    pub(crate) is_number: bool,
}

impl Document {
    /// Adds a heading.
    pub fn heading(&mut self, heading: impl Into<Cell>) {
        self.blocks.push(DocumentBlock::Heading(heading.into()));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(DocumentBlock::Paragraph(text.into()));
    }

    /// Puts a paragraph after the heading with which the document starts.
    pub(crate) fn insert_below_heading(&mut self, text: String) {
        self.blocks.insert(self.blocks.len().min(1), DocumentBlock::Paragraph(text));
    }

    /// Adds a list, unless it has no items.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        if !items.is_empty() {
            self.blocks.push(DocumentBlock::List(items));
        }
    }

    /// Adds a table, unless it has no rows.
    pub fn table(
        &mut self,
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) {
        let header = header.into_iter().map(Into::into).collect();
        let rows: Vec<Vec<Cell>> = rows.into_iter().collect();
        if !rows.is_empty() {
            self.blocks.push(DocumentBlock::Table(Table { header, rows }));
        }
    }

    /// Adds the lines of a diff. See [`DocumentBlock::Diff`] for how each line must start.
    pub(crate) fn diff(&mut self, lines: Vec<String>) {
        self.blocks.push(DocumentBlock::Diff(lines));
    }

    /// Adds a command or a quotation, unless it is empty.
    pub fn code(&mut self, text: &str) {
        if !text.is_empty() {
            self.blocks.push(DocumentBlock::Code(text.split('\n').map(String::from).collect()));
        }
    }

    /// Adds all of `other` to the end of this document.
    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }

    pub(crate) fn blocks(&self) -> &[DocumentBlock] {
        &self.blocks
    }
}

impl Table {
    /// Returns whether any cell of the column is a number. The whole column is then aligned right.
    pub(crate) fn has_numbers(&self, column: usize) -> bool {
        self.rows.iter().filter_map(|row| row.get(column)).any(|cell| cell.is_number)
    }
}

impl Cell {
    /// Returns a cell that holds a number, which is aligned to the right.
    pub fn number(text: impl ToString) -> Self {
        Self { text: text.to_string(), tier: None, is_number: true }
    }

    /// Returns this cell in the colour of `tier`.
    pub fn tinted(self, tier: Tier) -> Self {
        Self { tier: Some(tier), ..self }
    }

    /// Colours the cell only if `tier` is yellow or red, so that a reader sees those cells first.
    pub(crate) fn tinted_unless_green(self, tier: Tier) -> Self {
        if tier == Tier::Green { self } else { self.tinted(tier) }
    }

    /// Returns a number, or `?` if its value is unknown.
    pub(crate) fn number_or_unknown(text: Option<String>) -> Self {
        Self::number(text.as_deref().unwrap_or(UNKNOWN))
    }

    /// Returns a number, or `-` if there is no such number for this row.
    pub(crate) fn number_or_dash(text: Option<String>) -> Self {
        Self::number(text.as_deref().unwrap_or("-"))
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
