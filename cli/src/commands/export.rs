use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use canarygrid_analysis::TrialRow;
use canarygrid_transcript::{Trajectory, TrialLabel};

use crate::exit::{Exit, Failure, Result};
use crate::output::{self, tell};
use crate::sources::for_each_transcript;

/// Leaves room for a suffix within any file system's limit.
const MAX_NAME_CHARS: usize = 60;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run folders, or transcripts (files or folders)
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// A new or empty folder, for ARM/SCENARIO/TRIAL.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn execute(args: &Args) -> Result<Exit> {
    let out = args.out.display();
    if fs::read_dir(&args.out).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Failure::input(format!("{out} is not empty; give --out a new folder")));
    }
    let mut exported = HashSet::new();
    for source in &args.sources {
        for_each_transcript(source, |(row, transcript)| {
            if !exported.insert(row.trial_id.clone()) {
                return Ok(());
            }
            let path = write(&args.out, row, transcript)?;
            output::write(&format!("{}\n", path.display()))
        })?;
    }
    if exported.is_empty() {
        return Err(Failure::input("no trial has a transcript yet; finish the run first"));
    }
    tell(&format!("The transcripts are in {out}"));
    Ok(Exit::Pass)
}

fn write(out: &Path, row: TrialRow, mut transcript: Trajectory) -> Result<PathBuf> {
    let folder = out.join(file_name(&row.arm)).join(file_name(&row.scenario));
    // Two sources may both have a first trial of this arm and scenario.
    let path_of = |number: u32| folder.join(format!("{number}.json"));
    let number = (row.trial..=u32::MAX).find(|it| !path_of(*it).exists()).unwrap_or(row.trial);
    let path = path_of(number);
    transcript.extra.trial = Some(TrialLabel {
        id: row.trial_id,
        arm: row.arm,
        scenario: row.scenario,
        number,
        mode: row.mode,
        outcome: row.status.name().to_owned(),
    });
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(&path, format!("{:#}\n", serde_json::json!(transcript))))
        .map_err(|error| Failure::input(format!("cannot write {}: {error}", path.display())))?;
    Ok(path)
}

/// One harmless path component. The true name is in the file.
fn file_name(name: &str) -> String {
    let harmless = |it: char| if it.is_alphanumeric() || "@.+-".contains(it) { it } else { '_' };
    let name: String = name.chars().take(MAX_NAME_CHARS).map(harmless).collect();
    Some(name.trim_matches(['.', '_'])).filter(|it| !it.is_empty()).unwrap_or("unnamed").to_owned()
}
