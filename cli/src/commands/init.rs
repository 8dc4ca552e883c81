use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::config::FILE_NAME;
use crate::exit::{Exit, Failure, Result};
use crate::output::tell;

pub(super) fn execute(path: Option<&Path>) -> Result<Exit> {
    let path = path.unwrap_or(Path::new(FILE_NAME));
    let written =
        File::create_new(path).and_then(|mut file| file.write_all(include_bytes!("init.yaml")));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Failure::input(format!(
            "{} is there already; edit it, or remove it first",
            path.display()
        )),
        _ => Failure::input(format!("cannot write {}: {error}", path.display())),
    })?;
    tell(&format!(
        "Wrote {}. Try `canarygrid gate --baseline pinned --candidate next`.",
        path.display()
    ));
    Ok(Exit::Pass)
}
