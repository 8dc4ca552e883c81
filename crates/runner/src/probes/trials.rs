//! This module runs the trials of probes, and reads a finding from each.
//!
//! In a run, every arm attempts every scenario. But a probe's scenario depends on the arm's harness
//! and overlay, so arms share a run only if their scenarios are the same.

use std::path::Path;
use std::sync::Arc;

use canarygrid_analysis::{ProbeAnswer, ProbeReading};
use canarygrid_evidence::{EvidenceError, Run};
use canarygrid_probes::{PreparedProbe, ProbeTrial};
use canarygrid_scenarios::{Digest, Scenario};
use canarygrid_wire::Mode;
use serde_json::json;

use super::task::{Subject, Task};
use crate::events::ProgressEvent;
use crate::planning::RunRequest;
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// This says where runs are stored.
#[derive(Clone, Copy)]
pub(super) enum Placement<'a> {
    /// Each run gets a folder below this one, named by its content, so that it can be resumed.
    Below(&'a Path),
    /// The first run is in this folder, and any others are below it.
    FirstIn(&'a Path),
}

/// These arms have the same scenarios to attempt.
struct Batch {
    subjects: Vec<Arc<Subject>>,
    scenarios: Vec<Scenario>,
    /// These are the digests of the prepared probes.
    probes: Vec<Digest>,
}

/// Runs this many `trials` of each task that applies, and adds their readings to its finding.
pub(super) async fn run_trials(
    session: &Session,
    settings: &Settings,
    mut tasks: Vec<&mut Task>,
    trials: u32,
    placement: Placement<'_>,
) -> Result<(), SessionError> {
    for (index, batch) in plan_batches(&tasks).iter().enumerate() {
        let folder = match placement {
            Placement::FirstIn(folder) if index == 0 => folder.to_owned(),
            Placement::FirstIn(folder) | Placement::Below(folder) => {
                folder.join(batch.name_folder(trials))
            }
        };
        let arms: Vec<_> = batch.subjects.iter().map(|subject| subject.arm.clone()).collect();
        session.events().send(ProgressEvent::Probing {
            arms: arms.iter().map(|arm| arm.name.clone()).collect(),
            route: arms.first().and_then(|arm| arm.route()),
            probes: batch.scenarios.len(),
            is_repeat: trials > 1,
        });

        let request = RunRequest::new(Mode::Scripted, trials, settings, arms)
            .with_waiting_trials()
            .with_scenarios(&batch.scenarios)?;
        let run = Run::open(session.run_experiment(request, &folder).await?)?;
        for task in tasks.iter_mut().filter(|task| batch.has(&task.subject)) {
            read_trials(&run, task)?;
        }
    }
    Ok(())
}

fn plan_batches(tasks: &[&mut Task]) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    for Task { subject, .. } in tasks.iter().map(|task| &**task) {
        if batches.iter().any(|batch| batch.has(subject)) {
            continue;
        }
        let own_tasks = tasks.iter().filter(|task| Arc::ptr_eq(&task.subject, subject));
        let prepared = spread_waits(own_tasks.filter_map(|task| task.prepared.as_deref()));
        let probes: Vec<Digest> = prepared.iter().map(|probe| probe.digest()).collect();

        match batches.iter_mut().find(|batch| batch.can_take(subject, &probes)) {
            Some(batch) => batch.subjects.push(Arc::clone(subject)),
            None => batches.push(Batch {
                subjects: vec![Arc::clone(subject)],
                scenarios: prepared.iter().map(|probe| probe.scenario.clone()).collect(),
                probes,
            }),
        }
    }
    batches.retain(|batch| !batch.scenarios.is_empty());
    batches
}

/// Orders the probes so that those that wait start early, between ones that keep the cores busy.
fn spread_waits<'a>(probes: impl Iterator<Item = &'a PreparedProbe>) -> Vec<&'a PreparedProbe> {
    let (waiting, busy): (Vec<_>, Vec<_>) = probes.partition(|probe| probe.waits());
    let mut busy = busy.into_iter();
    let mut ordered = Vec::new();
    for probe in waiting {
        ordered.push(probe);
        ordered.extend(busy.next());
    }
    ordered.extend(busy);
    ordered
}

impl Batch {
    fn has(&self, subject: &Arc<Subject>) -> bool {
        self.subjects.iter().any(|member| Arc::ptr_eq(member, subject))
    }

    /// An arm has the same name on both routes, and a run cannot hold a name twice.
    fn can_take(&self, subject: &Subject, probes: &[Digest]) -> bool {
        self.probes == probes
            && self.subjects.iter().all(|member| {
                member.arm.name != subject.arm.name && member.arm.route() == subject.arm.route()
            })
    }

    fn name_folder(&self, trials: u32) -> String {
        let arms: Vec<_> =
            self.subjects.iter().map(|subject| (&subject.arm.name, &subject.digest)).collect();
        let content = json!([arms, self.probes, trials]);
        format!("probes-{:.12}", Digest::of(content.to_string().as_bytes()))
    }
}

fn read_trials(run: &Run, task: &mut Task) -> Result<(), EvidenceError> {
    let Some(prepared) = &task.prepared else { return Ok(()) };
    let mut readings = Vec::new();
    for result in run.results(&task.subject.arm.name, &prepared.scenario.name) {
        let (_number, attempt) = result?;
        readings.push(prepared.read(&ProbeTrial::load(attempt)?));
    }
    if readings.is_empty() {
        let answer = ProbeAnswer::Unknown("an infrastructure error".to_owned());
        readings.push(ProbeReading::new(answer, Vec::new()));
    }
    task.finding.readings.extend(readings);
    Ok(())
}
