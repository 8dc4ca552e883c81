//! The `canarygrid` binary.

mod arms;
mod bisection;
mod commands;
mod config;
mod evidence;
mod exit;
mod grid;
mod output;
mod planning;
mod probes;
mod progress;
mod replay;
mod selection;
mod session;
mod sources;
mod survey;
mod verdict;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[tokio::main]
async fn main() -> ExitCode {
    let cli = commands::Cli::parse();
    let filter =
        EnvFilter::try_from_env("CANARYGRID_LOG").unwrap_or_else(|_| EnvFilter::new("warn"));
    let colour = std::io::stderr().is_terminal();
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(colour)
        .init();
    #[expect(
        deprecated,
        reason = "the post-quantum provider is a large C build, and reqwest needs one installed"
    )]
    rustls::crypto::ring::default_provider().install_default().ok();

    let exit = cli.run().await.unwrap_or_else(|failure| {
        output::tell(&format!("canarygrid: {}", failure.message));
        failure.exit
    });
    ExitCode::from(exit as u8)
}
