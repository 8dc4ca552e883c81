//! A report's content, apart from its format.
//!
//! All text in it is plain. Escaping is the renderers' job, so no report can forget it.

use canarygrid_analysis::Tier;

#[derive(Debug, Clone, Default)]
pub struct Document(pub(crate) Vec<Block>);

#[derive(Debug, Clone)]
pub(crate) enum Block {
    Heading(Cell),
    Paragraph(String),
    List(Vec<String>),
    /// Lines that start with `-`, `+` or `>` (moved).
    Diff(Vec<String>),
    Table {
        header: Vec<String>,
        rows: Vec<Vec<Cell>>,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub(crate) text: String,
    /// Only ever a colour for what the text says anyway.
    pub(crate) tier: Option<Tier>,
    /// Figures are aligned to the right.
    pub(crate) is_figure: bool,
}

impl Document {
    pub fn heading(&mut self, heading: impl Into<Cell>) {
        self.0.push(Block::Heading(heading.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.0.push(Block::Paragraph(text.into()));
    }

    /// An empty list is left out.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        self.0.extend((!items.is_empty()).then_some(Block::List(items)));
    }

    /// A table with no rows is left out.
    pub fn table(
        &mut self,
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) {
        let (header, rows): (_, Vec<_>) =
            (header.into_iter().map(Into::into).collect(), rows.into_iter().collect());
        self.0.extend((!rows.is_empty()).then_some(Block::Table { header, rows }));
    }

    pub(crate) fn diff(&mut self, lines: Vec<String>) {
        self.0.push(Block::Diff(lines));
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

impl Cell {
    pub fn figure(text: impl ToString) -> Self {
        Self { text: text.to_string(), tier: None, is_figure: true }
    }

    pub fn tinted(self, tier: Tier) -> Self {
        Self { tier: Some(tier), ..self }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

pub(crate) fn holds_figures(rows: &[Vec<Cell>], column: usize) -> bool {
    rows.iter().any(|row| row.get(column).is_some_and(|cell| cell.is_figure))
}
