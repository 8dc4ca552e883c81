//! This module sets up the logs, which go to standard error.

use std::io::IsTerminal;

use clap::ValueEnum;
use tracing_subscriber::EnvFilter;

use crate::output::print_message;

/// A server logs what it does.
const SERVER_FILTER: &str = "warn,canarygrid=info";
/// Any other command has its own output, and logs only what goes wrong.
const COMMAND_FILTER: &str =
    "error,canarygrid_worker::sandbox=warn,canarygrid_runner::scenarios=warn";

/// The values of `--log-format`.
#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum LogStyle {
    #[default]
    Text,
    Json,
}

/// Starts logging. The variable `CANARYGRID_LOG` replaces the default filter.
pub(crate) fn start(style: LogStyle, is_server: bool) {
    let default = if is_server { SERVER_FILTER } else { COMMAND_FILTER };
    let filter =
        EnvFilter::try_from_env("CANARYGRID_LOG").unwrap_or_else(|_| EnvFilter::new(default));

    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    match style {
        LogStyle::Text => logs.with_target(false).with_ansi(std::io::stderr().is_terminal()).init(),
        LogStyle::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
}

/// Says where a server listens. The user needs this even when the filter hides the log's line.
pub(crate) fn announce_url(url: Option<String>) {
    let Some(url) = url else { return };
    if tracing::enabled!(tracing::Level::INFO) {
        tracing::info!("listening on {url}");
    } else {
        print_message(&format!("listening on {url}"));
    }
}
