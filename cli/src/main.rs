//! The `canarygrid` binary.

mod arms;
mod bisect;
mod commands;
mod config;
mod exit;
mod grid;
mod logs;
mod output;
mod page;
mod planning;
mod probes;
mod progress;
mod replay;
mod schedules;
mod selection;
mod session;
mod signals;
mod sources;
mod survey;
mod verdict;

use std::process::ExitCode;

use clap::Parser;

#[tokio::main]
async fn main() -> ExitCode {
    let cli = commands::Cli::parse();
    cli.start_logs();
    cryptography().install_default().ok();

    let exit = cli.run().await.unwrap_or_else(|failure| {
        output::tell(&format!("canarygrid: {}", failure.message));
        failure.exit
    });
    ExitCode::from(exit as u8)
}

#[expect(deprecated, reason = "the post-quantum provider is a large C build")]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
