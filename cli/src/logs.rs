//! Logs, which go to standard error.

use std::io::IsTerminal;

use clap::ValueEnum;
use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum LogFormat {
    #[default]
    Text,
    Json,
}

/// A server tells what it does. Other commands have their own output, and log only what is wrong.
pub(crate) fn start(format: LogFormat, is_server: bool) {
    let usual =
        if is_server { "warn,canarygrid=info" } else { "error,canarygrid_worker::sandbox=warn" };
    let filter =
        EnvFilter::try_from_env("CANARYGRID_LOG").unwrap_or_else(|_| EnvFilter::new(usual));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    match format {
        LogFormat::Text => {
            logs.with_target(false).with_ansi(std::io::stderr().is_terminal()).init()
        }
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
}
