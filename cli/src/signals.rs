//! Ctrl-C and SIGTERM.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, Failure, Result};

/// The first signal winds the work down. A second exits at once, and the sandboxes end by themselves.
pub(crate) fn listen() -> Result<CancellationToken> {
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Failure::infrastructure)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(Failure::infrastructure)?;
    let interruption = CancellationToken::new();
    let token = interruption.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            if token.is_cancelled() {
                std::process::exit(Exit::Interrupted as i32);
            }
            token.cancel();
        }
    });
    Ok(interruption)
}
