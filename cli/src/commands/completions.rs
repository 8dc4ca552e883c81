//! The `completions` command prints a script that completes canarygrid's commands in a shell.

use clap_complete::Shell;

use crate::exit::{Exit, Result};
use crate::output::print_result;

/// Prints the script for `command_line`, which describes the whole program.
pub(super) fn execute(shell: Shell, mut command_line: clap::Command) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command_line, "canarygrid", &mut script);
    print_result(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Pass)
}
