//! This module gates one arm at one release against the same arm at another. `history` and `watch`
//! are both a series of such runs.

use std::path::{Path, PathBuf};

use canarygrid_analysis::{Policy, Verdict};
use canarygrid_evidence::{Findings, Run};
use canarygrid_scenarios::Digest;
use canarygrid_store::RunFolder;
use serde_json::json;

use super::gate::GateExperiment;
use crate::arms::{ArmChooser, ChosenArm, describe_at_version, name_listed_arm};
use crate::inputs::Inputs;
use crate::planning::{PlanError, RequestOptions};
use crate::results::RunResults;
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// What every run of a series has in common.
#[derive(Debug, Clone)]
pub struct SeriesOptions {
    /// The arms in these options are not used.
    pub request: RequestOptions,
    pub no_probes: bool,
    /// Each run gets a folder in this one.
    pub folder: PathBuf,
}

/// The runs that gate one arm across releases.
pub(crate) struct ReleaseSeries<'a> {
    pub(crate) arm: ChosenArm,
    /// This ends with a digest of the set-up, so that a changed set-up starts a new series.
    name: String,
    description: String,
    options: SeriesOptions,
    settings: &'a Settings,
}

impl<'a> ReleaseSeries<'a> {
    /// Prepares the series of the arm in `description`. Its name starts with `prefix`.
    pub(crate) fn new(
        prefix: &str,
        description: &str,
        options: &SeriesOptions,
        settings: &'a Settings,
    ) -> Result<Self, PlanError> {
        let arms = vec![description.to_owned()];
        let alone = RequestOptions { arms, ..options.request.clone() };
        let request = alone.build_request(&options.folder, settings)?;
        let arm = ArmChooser::new(settings, request.mode())
            .with_model(alone.model.as_deref())
            .with_route(alone.route)
            .choose(description)?;

        let overlay = arm.overlay.as_ref().map(|files| Inputs::default().add(files)).transpose()?;
        let scenarios: Vec<_> = request.scenarios().map(|(_, planned)| planned).collect();
        let set_up = json!([
            [json!(arm.manifest), json!(arm.model), json!(arm.provider)],
            overlay,
            scenarios,
            [json!(request.mode()), json!(request.trials()), json!(settings.resources)],
            options.no_probes,
        ]);
        let digest = Digest::of(set_up.to_string().as_bytes());
        let name = format!(
            "{prefix}{}-{digest:.6}",
            to_file_name(name_without_version(description, &arm, settings))
        );
        Ok(Self {
            arm,
            name,
            description: description.to_owned(),
            options: options.clone(),
            settings,
        })
    }

    /// Returns the name of the listed arm, or else that of the harness.
    pub(crate) fn subject(&self) -> &str {
        name_without_version(&self.description, &self.arm, self.settings)
    }

    pub(crate) fn name_run(&self, [before, after]: [&str; 2]) -> String {
        format!("{}-{}-to-{}", self.name, to_file_name(before), to_file_name(after))
    }

    pub(crate) fn run_path(&self, versions: [&str; 2]) -> PathBuf {
        self.options.folder.join(self.name_run(versions))
    }

    /// Returns the run that gated these two versions, if it needs nothing more.
    pub(crate) fn find_finished(&self, versions: [&str; 2]) -> Result<Option<Run>, SessionError> {
        let path = self.run_path(versions);
        let folder = RunFolder::at(&path);
        if !folder.holds_a_run() {
            return Ok(None);
        }
        let results = RunResults::read(&folder, self.settings)?;
        let is_finished =
            results.is_complete() && self.prepare(versions, &path)?.has_probes_in(&results.probes);
        Ok(is_finished.then(|| Run::open(folder)).transpose()?)
    }

    /// Returns the run that gated these two versions, if it passes by today's settings.
    pub(crate) fn find_passed(
        &self,
        versions: [&str; 2],
    ) -> Result<Option<(Run, Findings)>, SessionError> {
        let path = self.run_path(versions);
        let folder = RunFolder::at(&path);
        if !folder.holds_a_run() {
            return Ok(None);
        }
        let run = Run::open(folder)?;
        let probes = run.probes()?;
        let policy = Policy { look: run.deciding_look()?, ..self.settings.policy() };
        let findings = Findings::of_arms(run.sides(&self.settings.prices)?, &policy)
            .with_probes(&probes, &policy);
        let has_passed = findings.judgement.verdict == Verdict::Pass
            && self.prepare(versions, &path)?.has_probes_in(&probes);
        Ok(has_passed.then_some((run, findings)))
    }

    /// Gates the second version against the first, or resumes that run.
    pub(crate) async fn gate(
        &self,
        session: &Session,
        versions: [&str; 2],
    ) -> Result<(Run, Findings), SessionError> {
        let path = self.run_path(versions);
        let findings = match Box::pin(self.prepare(versions, &path)?.run(session)).await {
            // The user never named this run's folder, so the advice to resume with it would mislead.
            Err(SessionError::RunInterrupted(_)) => return Err(SessionError::SeriesInterrupted),
            result => result?,
        };
        Ok((Run::open(RunFolder::at(path))?, findings))
    }

    fn prepare<'b>(
        &'b self,
        versions: [&str; 2],
        out: &'b Path,
    ) -> Result<GateExperiment<'b>, PlanError> {
        let arms =
            versions.map(|version| describe_at_version(self.settings, &self.description, version));
        let options = RequestOptions { arms: arms.into(), ..self.options.request.clone() };
        let gate = GateExperiment::new(&options, self.settings.policy(), out, self.settings)?
            .in_series(&self.name);
        if self.options.no_probes { Ok(gate) } else { gate.with_probes(&options) }
    }
}

fn name_without_version<'a>(
    description: &'a str,
    arm: &'a ChosenArm,
    settings: &Settings,
) -> &'a str {
    name_listed_arm(settings, description).unwrap_or(&arm.manifest.name)
}

/// Returns `text` with `_` in place of each character that a store or a URL could mistake.
pub(crate) fn to_file_name(text: &str) -> String {
    text.replace(|letter: char| !letter.is_alphanumeric() && !".-".contains(letter), "_")
}
