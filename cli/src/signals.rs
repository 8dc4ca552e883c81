//! This module handles Ctrl-C and SIGTERM.
//!
//! The first signal asks the work to stop in good order. A second one exits at once, which is safe
//! because a sandbox ends by itself when its worker is gone.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::{CommandError, Exit, Result};

/// Returns a new token that the first signal cancels.
pub(crate) fn listen() -> Result<CancellationToken> {
    let token = CancellationToken::new();
    cancel_on_signal(token.clone())?;
    Ok(token)
}

/// Makes the first signal cancel `token`.
pub(crate) fn cancel_on_signal(token: CancellationToken) -> Result<()> {
    let mut interrupt = signal(SignalKind::interrupt()).map_err(CommandError::infrastructure)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(CommandError::infrastructure)?;
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if token.is_cancelled() {
                std::process::exit(Exit::Interrupted as i32);
            }
            token.cancel();
        }
    });
    Ok(())
}
