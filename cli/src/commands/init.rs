//! The `init` command writes a settings file to start from.

use std::path::Path;

use canarygrid_runner::settings::write_template;

use crate::exit::{Exit, Result};
use crate::output::print_message;

pub(super) fn execute(path: Option<&Path>) -> Result<Exit> {
    let path = write_template(path)?.display();
    print_message(&format!(
        "Wrote {path}. Try `canarygrid gate --baseline pinned --candidate next`."
    ));
    Ok(Exit::Pass)
}
