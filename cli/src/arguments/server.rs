//! This module defines the flags that say where a server listens.

use std::path::PathBuf;

use canarygrid_runner::servers::ListenOptions;

/// The flags that `coordinator` and `view` share.
#[derive(clap::Args)]
pub(crate) struct ListenArgs {
    /// Beyond loopback, a token is required: CANARYGRID_WORKER_TOKEN, CANARYGRID_SUBMITTER_TOKEN
    /// and CANARYGRID_VIEWER_TOKEN each take one, or several with commas between
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7400")]
    listen: String,
    /// The certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl ListenArgs {
    pub(crate) fn into_options(self) -> ListenOptions {
        ListenOptions { address: self.listen, tls_cert: self.tls_cert, tls_key: self.tls_key }
    }
}
