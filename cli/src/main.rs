//! This is the `canarygrid` program. It parses arguments, shows progress and results, and chooses
//! the exit code. The decisions are made in the `canarygrid-runner` crate.

mod arguments;
mod commands;
mod exit;
mod logs;
mod output;
mod progress;
mod signals;
mod spending;

use std::process::ExitCode;

use clap::Parser;

#[tokio::main]
async fn main() -> ExitCode {
    let command_line = commands::CommandLine::parse();
    command_line.start_logs();
    // This fails only if a provider is installed already.
    canarygrid_runner::grid::crypto_provider().install_default().ok();

    let exit = match command_line.execute().await {
        Ok(exit) => exit,
        Err(error) => {
            output::print_message(&format!("canarygrid: {}", error.message));
            error.exit
        }
    };
    ExitCode::from(exit as u8)
}
