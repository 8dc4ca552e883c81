//! This module finds out whether any worker could take a schedule, so that its operator hears of a
//! missing label or key now, and not when the run is due.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use canarygrid_proto::WorkerSummary;
use canarygrid_store::Requirement;

use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::schedule::{CheckedSchedule, build_request};

/// Why no worker can take each schedule, by the schedule's name. Clones share their content.
#[derive(Clone, Default)]
pub(crate) struct Obstacles(Arc<Mutex<BTreeMap<String, String>>>);

impl Obstacles {
    pub(super) fn find(&self, schedule: &str) -> Option<String> {
        self.lock().get(schedule).cloned()
    }

    /// Looks at the grid's workers, and logs any change in whether one can take the schedule.
    pub(super) async fn update(
        &self,
        context: &SchedulerContext,
        schedule: &mut CheckedSchedule,
    ) -> Result<(), ScheduleError> {
        if schedule.requirements.is_none() {
            schedule.requirements = Some(list_requirements(context, schedule).await?);
        }
        let workers = context.client.list_workers().await?;
        let obstacle =
            schedule.requirements.as_ref().and_then(|needed| describe_obstacle(needed, &workers));

        let name = &schedule.name;
        match obstacle {
            _ if obstacle == self.find(name) => {}
            Some(obstacle) => {
                tracing::warn!(
                    schedule = name,
                    cause = obstacle,
                    "no worker can take this schedule"
                );
                self.lock().insert(name.clone(), obstacle);
            }
            None => {
                tracing::info!(schedule = name, "a worker can take this schedule");
                self.lock().remove(name);
            }
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn list_requirements(
    context: &SchedulerContext,
    schedule: &CheckedSchedule,
) -> Result<BTreeSet<Requirement>, ScheduleError> {
    let request = build_request(&schedule.entry, &context.settings, None)?;
    let scenarios: Vec<_> = request.scenarios().map(|(scenario, _)| scenario.clone()).collect();
    let (plan, _inputs) = request.into_plan(None, None, &context.clock).await?;

    let mut requirements = Requirement::of(&plan, &scenarios);
    requirements.extend(schedule.entry.labels.iter().cloned().map(Requirement::Label));
    Ok(requirements)
}

/// Names what the closest worker lacks, or returns `None` if some worker lacks nothing.
fn describe_obstacle(needed: &BTreeSet<Requirement>, workers: &[WorkerSummary]) -> Option<String> {
    let shortfalls = workers.iter().filter(|worker| !worker.draining).map(|worker| {
        let missing = needed.iter().filter(|need| !worker.offers.contains(&need.word()));
        (&worker.name, missing.map(Requirement::to_string).collect::<Vec<_>>())
    });
    match shortfalls.min_by_key(|(_, missing)| missing.len()) {
        None => Some("no worker is connected; start one with `canarygrid worker`".to_owned()),
        Some((_, missing)) if missing.is_empty() => None,
        Some((name, missing)) => Some(format!("{name} would need {}", missing.join(" and "))),
    }
}
