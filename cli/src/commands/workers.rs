use canarygrid_report::{Cell, Document};
use clap::Subcommand;
use serde_json::json;

use crate::exit::{Exit, Result};
use crate::grid::Remote;
use crate::output::Format;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the workers that are connected to a grid
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        #[command(flatten)]
        remote: Remote,
    },
}

pub(super) async fn execute(Command::List { format, remote }: Command) -> Result<Exit> {
    let workers = remote.connect().await?.workers().await?;
    format.emit(&json!({"format": 1, "workers": workers}), || {
        let rows = workers.iter().map(|it| {
            vec![
                it.name.as_str().into(),
                if it.draining { "draining" } else { "ready" }.into(),
                Cell::figure(format!("{}/{}", it.busy, it.slots)),
                it.offers.join(", ").into(),
                it.installed.join(", ").into(),
            ]
        });
        let mut document = Document::default();
        document.table(["worker", "state", "busy", "offers", "installed"], rows);
        if workers.is_empty() {
            document.paragraph("No worker is connected. Start one with `canarygrid worker`.");
        }
        document
    })?;
    Ok(Exit::Pass)
}
