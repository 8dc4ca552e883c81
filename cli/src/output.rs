//! Results go to standard output, and everything else to standard error.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use canarygrid_report::{Document, printable};
use clap::ValueEnum;
use serde::Serialize;

use crate::exit::{Failure, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Format {
    pub(crate) fn emit(
        self,
        data: &impl Serialize,
        document: impl FnOnce() -> Document,
    ) -> Result<()> {
        match self {
            Self::Text => show(&document()),
            Self::Json => write(&format!("{:#}\n", serde_json::json!(data))),
            Self::Markdown => write(&document().to_markdown()),
        }
    }
}

pub(crate) fn show(document: &Document) -> Result<()> {
    let colour = io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    write(&document.to_terminal(colour))
}

/// A reader that stops early, as `head` does, is no error.
pub(crate) fn write(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::infrastructure(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn save(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text)
        .map_err(|error| Failure::input(format!("cannot write {}: {error}", path.display())))
}

pub(crate) fn tell(message: &str) {
    let lines: String = message.lines().map(|line| printable(line) + "\n").collect();
    io::stderr().write_all(lines.as_bytes()).ok();
}
