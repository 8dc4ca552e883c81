use super::run::{Options, Place, conclude};
use crate::config::Config;
use crate::exit::{Exit, Result};
use crate::output::tell;
use crate::page::page;

const REPORT: &str = "report.html";
const ARMS: [&str; 3] = ["claude-code@2.1.59", "claude-code@2.1.92", "aider@0.86.2"];

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    place: Place,
}

pub(super) async fn execute(Args { place }: Args) -> Result<Exit> {
    // Not the user's settings, which could make the demo live.
    let config = Config::default();
    let request = Options::default().request(&ARMS.map(String::from), 1, &config)?;
    let folder = place.run(request).await?;
    let (exit, findings) = conclude(&folder, &config)?;
    let report = page(&findings, &[folder.to_string()], &config.prices)?;
    folder.keep_derived(REPORT, report.as_bytes())?;
    tell(&format!("Open its report in a browser: {folder}/derived/{REPORT}"));
    Ok(exit)
}
