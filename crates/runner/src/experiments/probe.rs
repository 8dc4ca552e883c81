//! This module runs probes on some arms and collects their findings. The probes themselves are in
//! `crate::probes`.

use std::path::Path;

use canarygrid_evidence::{EvidenceError, Run};
use canarygrid_harnesses::Manifest;
use canarygrid_store::Arm;
use canarygrid_wire::{Mode, Route};

use crate::arms::ArmChooser;
use crate::planning::{PlanError, RunRequest, read_stored_plan};
use crate::probes::{ALL_PROBES, Probe, ProbeAnswer, ProbeTrial};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// The user's choice of arms and probes.
pub struct ProbeOptions {
    pub arms: Vec<String>,
    pub model: Option<String>,
    pub route: Option<Route>,
    /// Only the probes with these names run. If it is empty, all of them do.
    pub only: Vec<String>,
}

/// A run of probes that is ready to start.
pub struct ProbeExperiment<'a> {
    probes: Vec<&'static Probe>,
    request: RunRequest<'a>,
    out: Option<&'a Path>,
}

/// What every probe found on every arm.
pub struct ProbeResults {
    pub arms: Vec<String>,
    pub probes: Vec<ProbeFindings>,
}

/// What one probe found. There is one finding for each arm, in the order of the arms.
pub struct ProbeFindings {
    pub probe: &'static Probe,
    pub findings: Vec<ProbeAnswer>,
}

impl<'a> ProbeExperiment<'a> {
    /// Prepares a run in the folder `out`, or else in a temporary folder.
    pub fn new(
        options: &ProbeOptions,
        out: Option<&'a Path>,
        settings: &'a Settings,
    ) -> Result<Self, PlanError> {
        let stored_plan = out.and_then(read_stored_plan);
        let arms = ArmChooser::new(settings, Mode::Scripted)
            .with_model(options.model.as_deref())
            .with_route(options.route)
            .resuming(stored_plan.as_ref())
            .choose_all(&options.arms)?;

        let manifests: Vec<&Manifest> = arms.iter().map(|arm| &arm.manifest).collect();
        let mut probes = Vec::new();
        let mut scenarios = Vec::new();
        for probe in ALL_PROBES {
            if options.only.is_empty() || options.only.iter().any(|name| name == probe.name) {
                probes.push(probe);
                scenarios.push(probe.build_scenario(&manifests)?);
            }
        }

        let request =
            RunRequest::new(Mode::Scripted, 1, settings, arms).with_scenarios(&scenarios)?;
        Ok(Self { probes, request, out })
    }

    /// Runs one trial of each probe on each arm, and reads the findings from them.
    pub async fn run(self, session: &Session) -> Result<ProbeResults, SessionError> {
        let temporary = tempfile::tempdir().map_err(SessionError::Folder)?;
        let out = self.out.unwrap_or(temporary.path());
        let run = Run::open(session.run_experiment(self.request, out).await?)?;
        Ok(ProbeResults::read(&run, &self.probes)?)
    }
}

impl ProbeResults {
    fn read(run: &Run, probes: &[&'static Probe]) -> Result<Self, EvidenceError> {
        let arms = &run.plan.arms;
        let mut results =
            Self { arms: arms.iter().map(|arm| arm.name.clone()).collect(), probes: Vec::new() };
        for probe in probes {
            let findings =
                arms.iter().map(|arm| read_finding(run, arm, probe)).collect::<Result<_, _>>()?;
            results.probes.push(ProbeFindings { probe, findings });
        }
        Ok(results)
    }

    /// Returns whether some probe could not measure some arm.
    pub fn has_unknown_finding(&self) -> bool {
        let mut findings = self.probes.iter().flat_map(|probe| &probe.findings);
        findings.any(|finding| matches!(finding, ProbeAnswer::Unknown(_)))
    }
}

fn read_finding(run: &Run, arm: &Arm, probe: &Probe) -> Result<ProbeAnswer, EvidenceError> {
    if !arm.manifest.calls_a_model() {
        return Ok(ProbeAnswer::does_not_apply("calls no model"));
    }
    match run.results(&arm.name, probe.name).next().transpose()? {
        Some((_trial, evidence)) => Ok(probe.evaluate(&ProbeTrial::load(&arm.manifest, evidence)?)),
        None => Ok(ProbeAnswer::unknown("an infrastructure error")),
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;

    use super::*;
    use crate::test_support::{Project, record_results, store_run, strings};

    #[tokio::test]
    async fn an_arm_that_could_not_be_measured_says_why() {
        let project = Project::new();
        project.write("agent.yaml", "{name: agent, command: [run]}");
        let settings =
            project.settings("arms: {silent: {harness: agent.yaml}, lost: {harness: agent.yaml}}");
        let arms = strings(&["nop", "silent", "lost"]);
        let options = ProbeOptions { arms, model: None, route: None, only: strings(&["tools"]) };
        let experiment = ProbeExperiment::new(&options, None, &settings).unwrap();
        let folder = store_run(experiment.request, &project.path().join("run")).await;
        record_results(&folder, "silent", 1, &Outcome::Passed);

        let results = ProbeResults::read(&Run::open(folder).unwrap(), &experiment.probes).unwrap();
        assert_eq!(results.probes.len(), 1);
        assert_eq!(
            results.probes[0].findings,
            [
                ProbeAnswer::does_not_apply("calls no model"),
                ProbeAnswer::unknown("it sent the model no task"),
                ProbeAnswer::unknown("an infrastructure error"),
            ]
        );
        assert!(results.has_unknown_finding());
    }
}
