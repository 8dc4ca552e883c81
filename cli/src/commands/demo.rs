//! The `demo` command runs a fixed comparison that needs no key, and writes an HTML report on it.

use canarygrid_runner::experiments::demo::Demo;
use canarygrid_runner::results::{RunResults, build_html_report};

use super::run::report_run;
use crate::arguments::RunPlaceArgs;
use crate::exit::{Exit, Result};
use crate::output::print_message;

/// The arguments of `demo`.
#[derive(clap::Args)]
pub(super) struct DemoArgs {
    /// Shorten no list in the comparison, and show every change with its text
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    place: RunPlaceArgs,
}

pub(super) async fn execute(args: DemoArgs) -> Result<Exit> {
    let demo = Demo::default();
    let out = args.place.choose_folder();
    let folder = args.place.run(demo.build_request(&out)?, &out).await?;
    let results = RunResults::read(&folder, demo.settings())?;
    let exit = report_run(&results, &folder, args.full)?;

    let html = build_html_report(&results.findings, &[out], &demo.settings().prices)?;
    let path = Demo::store_report(&folder, &html)?;
    print_message(&format!("Open its report in a browser: {path}"));
    Ok(exit)
}
