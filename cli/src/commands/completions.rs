use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::exit::{Exit, Result};
use crate::output::write;

pub(super) fn execute(shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "canarygrid", &mut script);
    write(&String::from_utf8_lossy(&script)).map(|()| Exit::Pass)
}
