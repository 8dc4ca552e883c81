use canarygrid_analysis::diff;
use canarygrid_wire::Mode;
use serde_json::json;

use crate::arms::choose_arms;
use crate::config::Config;
use crate::exit::{Exit, Failure, Result};
use crate::output::Format;
use crate::session::{Session, URGENT, Venue};
use crate::survey::{fingerprint_of, survey, survey_scenario};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The arm before the change
    #[arg(value_name = "ARM")]
    before: String,
    /// The arm after it
    #[arg(value_name = "ARM")]
    after: String,
    /// The model for both arms. A harness's settings depend on it
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Show every change with its text, after the summary
    #[arg(long)]
    full: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    venue: Venue,
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let arms =
        choose_arms(&[args.before, args.after], args.model.as_deref(), Mode::Scripted, config)?;
    let scenario = [survey_scenario()?];
    let sides = Session::open(&args.venue, URGENT, async |session| {
        survey(session, arms, &scenario, config).await
    })
    .await?;
    let [before, after] = &sides[..] else {
        return Err(Failure::infrastructure("an arm went missing"));
    };
    let changes = diff(fingerprint_of(before)?, fingerprint_of(after)?);

    let [first, second] = [before, after].map(|side| {
        let arm = side.summary();
        json!({"name": arm.name, "harness": arm.harness, "version": arm.version, "model": arm.model})
    });
    let data = json!({"format": 1, "before": first, "after": second, "changes": changes});
    args.format.emit(&data, || {
        canarygrid_report::fingerprint_diff([&before.name, &after.name], &changes, args.full)
    })?;
    Ok(if changes.is_empty() { Exit::Pass } else { Exit::Regression })
}
