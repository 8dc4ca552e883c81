use canarygrid_report::Document;
use canarygrid_wire::Mode;

use crate::arms::ChosenArm;
use crate::bisect::{Criterion, Found, Search};
use crate::config::Config;
use crate::exit::{Exit, Result};
use crate::output::Format;
use crate::selection::choose_scenarios;
use crate::session::{Session, URGENT, Venue};
use crate::survey::survey_scenario;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A harness, an arm in canarygrid.yaml, or a manifest's path
    harness: String,
    /// A version from before the change
    #[arg(long, value_name = "V")]
    good: String,
    /// A later version that has it, or `latest`
    #[arg(long, value_name = "V")]
    bad: String,
    /// What changed: a component, one of its fields such as sampling.effort, a metric, or success
    #[arg(long, value_name = "COMPONENT.FIELD|METRIC")]
    when: String,
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The scenarios to play [default: a short one with every kind of step]
    #[arg(long = "scenario", value_name = "NAME|DIR", num_args = 1..)]
    scenarios: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    venue: Venue,
}

pub(super) async fn execute(args: Args, config: &Config) -> Result<Exit> {
    let criterion = Criterion::parse(&args.when)?;
    let arm = ChosenArm::new(&args.harness, args.model.as_deref(), Mode::Scripted, config)?;
    let scenarios = if args.scenarios.is_empty() {
        vec![survey_scenario()?]
    } else {
        choose_scenarios(&args.scenarios, config)?
    };
    let found = Session::open(&args.venue, URGENT, async |session| {
        let search = Search { session, config, harness: &args.harness, arm, scenarios, criterion };
        search.between(&args.good, &args.bad).await
    })
    .await?;
    args.format.emit(&found, || report(&found)).map(|()| Exit::Pass)
}

fn report(found: &Found) -> Document {
    const DOUBT: &str =
        "skipped releases lie between the two, and the change may be in one of them";
    let Found { harness, when, last_good, first_bad, .. } = found;
    let mut document = Document::default();
    document.heading(format!(
        "{when} first changed in {harness} {first_bad}; {last_good} is the last good release"
    ));
    let doubt = (!found.exact).then(|| DOUBT.to_owned());
    let skipped = found.skipped.iter().map(|it| format!("{} was skipped: {}", it.version, it.why));
    document.list(found.summary.iter().cloned().chain(doubt).chain(skipped));
    let (tried, diff) = (found.tried.join(", "), found.diff_command());
    document.paragraph(format!("Tried {tried}. `{diff}` shows all that changed."));
    document
}
