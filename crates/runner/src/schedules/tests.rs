//! These tests drive whole scheduled runs against a real coordinator with no worker. The tests write
//! the trials' results into the store themselves.
//!
//! Every step uses a new scheduler and a new coordinator, as if the process had been killed in
//! between, so each test also shows that a run survives a restart.

use std::sync::Arc;
use std::time::Duration;

use canarygrid_analysis::{ArmProbes, ProbesByArm};
use canarygrid_clock::Clock;
use canarygrid_coordinator::Coordinator;
use canarygrid_store::{Halt, Outcome, Requirement, RunFolder, RunOptions, Store};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::notes::{RunStep, ScheduleNotes};
use super::scheduler::Scheduler;
use crate::grid::{BackgroundTasks, GridClient, serve_in_memory};
use crate::planning::ALL_ROUNDS;
use crate::settings::Settings;
use crate::test_support::{Project, failed, ignore_events, record_results, time};

const LEASE: Duration = Duration::from_mins(1);
const DUE: &str = "2026-01-10T02:00:00Z";
const RUN: &str = "nightly-20260110T020000Z";
const NEXT_DUE: &str = "2026-01-11T02:00:00Z";
const NEXT_RUN: &str = "nightly-20260111T020000Z";

/// A grid with one schedule, which compares `oracle` with `nop` every night.
struct NightlyGrid {
    settings: Arc<Settings>,
    store: Store,
    _project: Project,
}

impl NightlyGrid {
    fn new(mode: &str) -> Self {
        Self::with_arms(mode, &json!({}))
    }

    /// Gives the two arms one agent that calls a model, so that they are probed.
    fn with_probes() -> Self {
        let agent = json!({"harness": "agent.yaml"});
        Self::with_arms("scripted", &json!({"oracle": agent, "nop": agent}))
    }

    fn with_arms(mode: &str, arms: &Value) -> Self {
        let project = Project::new();
        project.write("agent.yaml", "{name: agent, command: [run]}");
        let nightly = json!({
            "cron": "0 2 * * *", "baseline": "oracle", "candidate": "nop", "mode": mode,
            "labels": ["night"],
        });
        let settings =
            project.settings(&json!({"arms": arms, "schedules": {"nightly": nightly}}).to_string());
        Self {
            settings: Arc::new(settings),
            store: Store::at(project.path().join("store")),
            _project: project,
        }
    }

    /// Advances the schedule once at the time `now`, and returns how long the scheduler would wait.
    async fn advance_at(&self, now: &str) -> Duration {
        self.advance_and_count_probe_jobs(now).await.0
    }

    /// Does the same as [`Self::advance_at`]. The jobs are counted and never run.
    async fn advance_and_count_probe_jobs(&self, now: &str) -> (Duration, usize) {
        let mut tasks = BackgroundTasks::default();
        let link = serve_in_memory(Coordinator::embedded(self.store.clone()).routes(), &mut tasks);
        let client = GridClient::new(link, ignore_events());
        let clock = Clock::fixed(time(now));
        let scheduler =
            Scheduler::new(Arc::clone(&self.settings), self.store.clone(), client, LEASE, clock);
        let (sender, jobs) = mpsc::unbounded_channel();
        (scheduler.unwrap().advance_schedules(&sender).await, jobs.len())
    }

    fn folder(&self) -> RunFolder {
        self.store.run(RUN).unwrap()
    }

    /// Returns the options of each of the run's submissions, oldest first.
    fn submissions(&self) -> Vec<RunOptions> {
        (1..).map_while(|number| self.folder().submission(number).options().unwrap()).collect()
    }

    fn submitted_rounds(&self) -> Vec<u32> {
        self.submissions().iter().map(|options| options.rounds).collect()
    }

    /// Gives the first `rounds` rounds their results, and ends the last submission.
    fn finish_rounds(&self, rounds: u32, candidate: &Outcome, halt: Option<Halt>) {
        record_results(&self.folder(), "oracle", rounds, &Outcome::Passed);
        record_results(&self.folder(), "nop", rounds, candidate);
        self.folder().last_submission().unwrap().unwrap().close_at(halt, time(DUE)).unwrap();
    }

    fn notice(&self, run: &str) -> Option<Value> {
        ScheduleNotes::new(&self.store).notices.read(run).unwrap().map(|notice| json!(notice))
    }
}

#[tokio::test]
async fn a_run_starts_once_when_it_is_due() {
    let grid = NightlyGrid::new("scripted");

    assert_eq!(grid.advance_at("2026-01-10T01:59:40Z").await, Duration::from_secs(20));
    assert!(grid.submissions().is_empty());

    assert_eq!(grid.advance_at(DUE).await, Duration::from_secs(5));
    grid.advance_at("2026-01-10T02:30:00Z").await;
    assert_eq!(grid.submitted_rounds(), [ALL_ROUNDS]);
    assert_eq!(grid.folder().plan().unwrap().unwrap().schedule.unwrap(), "nightly");

    grid.finish_rounds(1, &failed(), None);
    assert_eq!(grid.advance_at("2026-01-10T02:31:00Z").await, LEASE);
    assert_eq!(grid.notice(RUN).unwrap()["verdict"], "regression");
}

#[tokio::test]
async fn a_live_run_stops_at_the_first_look_that_shows_a_regression() {
    let grid = NightlyGrid::new("live");
    grid.advance_at(DUE).await;
    grid.finish_rounds(3, &failed(), None);
    grid.advance_at(DUE).await;

    assert_eq!(grid.submitted_rounds(), [3]);
    assert_eq!(grid.folder().stopped_after().unwrap(), Some(3));
    let notice = grid.notice(RUN).unwrap();
    assert_eq!(notice["verdict"], "regression");
    assert!(!notice["text"].as_str().unwrap().contains("no result"), "{notice}");
}

#[tokio::test]
async fn a_live_run_continues_with_its_options_until_a_pass_is_final() {
    let grid = NightlyGrid::new("live");
    grid.advance_at(DUE).await;
    grid.finish_rounds(3, &Outcome::Passed, None);
    grid.advance_at(DUE).await;
    grid.advance_at(DUE).await;

    assert_eq!(grid.submitted_rounds(), [3, 6]);
    assert_eq!(grid.notice(RUN), None);
    let continued = &grid.submissions()[1];
    assert_eq!(continued.priority, -10);
    assert!(continued.needs.contains(&Requirement::Label("night".to_owned())));

    grid.finish_rounds(6, &Outcome::Passed, None);
    grid.advance_at(DUE).await;
    assert_eq!(grid.submitted_rounds(), [3, 6]);
    assert_eq!(grid.folder().stopped_after().unwrap(), Some(6));
    let notice = grid.notice(RUN).unwrap();
    assert_eq!((&notice["verdict"], &notice["alert"]), (&json!("pass"), &json!(false)));
}

#[tokio::test]
async fn the_turn_of_a_coordinator_that_died_between_two_looks_passes_to_another() {
    let grid = NightlyGrid::new("live");
    grid.advance_at(DUE).await;
    grid.finish_rounds(3, &Outcome::Passed, None);
    let step = RunStep::Continue { after_submission: 1 };
    ScheduleNotes::new(&grid.store).take_turn(RUN, step, LEASE, time(DUE)).unwrap().unwrap();

    grid.advance_at("2026-01-10T02:04:59Z").await;
    assert_eq!(grid.submitted_rounds(), [3]);

    grid.advance_at("2026-01-10T02:05:00Z").await;
    assert_eq!(grid.submitted_rounds(), [3, 6]);
    assert_eq!(grid.notice(RUN), None);
}

#[tokio::test]
async fn a_cancelled_run_is_not_continued_and_raises_an_alert() {
    let grid = NightlyGrid::new("live");
    grid.advance_at(DUE).await;
    grid.finish_rounds(3, &Outcome::Passed, Some(Halt::Cancelled));
    grid.advance_at(DUE).await;

    assert_eq!(grid.submitted_rounds(), [3]);
    let notice = grid.notice(RUN).unwrap();
    assert_eq!(notice["alert"], true);
    assert!(notice["text"].as_str().unwrap().contains("trials with no result: 112"), "{notice}");
}

#[tokio::test]
async fn a_live_run_that_an_earlier_release_submitted_whole_is_judged_whole() {
    let grid = NightlyGrid::new("live");
    grid.advance_at(DUE).await;
    grid.folder().submission(2).begin(&RunOptions::default()).unwrap();
    grid.finish_rounds(10, &Outcome::Passed, None);
    grid.advance_at(DUE).await;

    assert_eq!(grid.submitted_rounds(), [3, ALL_ROUNDS]);
    assert_eq!(grid.folder().stopped_after().unwrap(), None);
    assert_eq!(grid.notice(RUN).unwrap()["verdict"], "pass");
}

#[tokio::test]
async fn a_run_is_skipped_while_the_last_one_is_between_two_looks() {
    let grid = NightlyGrid::new("live");
    grid.advance_at(DUE).await;
    grid.finish_rounds(3, &Outcome::Passed, None);
    let step = RunStep::Continue { after_submission: 1 };
    ScheduleNotes::new(&grid.store).take_turn(RUN, step, LEASE, time(NEXT_DUE)).unwrap().unwrap();
    grid.advance_at(NEXT_DUE).await;

    let notice = grid.notice(NEXT_RUN).unwrap();
    assert!(notice["text"].as_str().unwrap().contains("it was skipped"), "{notice}");
    assert_eq!(grid.store.run_names().unwrap(), [RUN]);
}

/// Returns a grid whose run has passed its trials, and whose probes one coordinator has begun.
async fn begin_probes() -> NightlyGrid {
    let grid = NightlyGrid::with_probes();
    grid.advance_at(DUE).await;
    grid.finish_rounds(1, &Outcome::Passed, None);
    assert_eq!(grid.advance_and_count_probe_jobs(DUE).await.1, 1);
    grid
}

#[tokio::test]
async fn a_run_is_announced_only_after_its_probes_and_is_no_pass_without_their_findings() {
    let grid = begin_probes().await;
    assert_eq!(grid.advance_and_count_probe_jobs(DUE).await.1, 0);
    assert_eq!(grid.notice(RUN), None);

    let failure = |arm: &str| (arm.to_owned(), ArmProbes::unfinished("the disk is full"));
    grid.folder().probes().put(&ProbesByArm::from(["oracle", "nop"].map(failure))).unwrap();
    grid.advance_at(DUE).await;

    let notice = grid.notice(RUN).unwrap();
    assert_eq!(notice["verdict"], "inconclusive");
    assert!(notice["text"].as_str().unwrap().contains("the disk is full"), "{notice}");
}

#[tokio::test]
async fn the_probes_pass_to_another_coordinator_only_when_their_turn_is_no_longer_renewed() {
    let grid = begin_probes().await;
    let notes = ScheduleNotes::new(&grid.store);
    notes.renew_turn(RUN, RunStep::Probe, time("2026-01-10T02:03:00Z")).unwrap();

    assert_eq!(grid.advance_and_count_probe_jobs("2026-01-10T02:07:59Z").await.1, 0);
    assert_eq!(grid.advance_and_count_probe_jobs("2026-01-10T02:08:00Z").await.1, 1);
}

#[tokio::test]
async fn a_run_is_skipped_while_the_last_one_is_being_probed() {
    let grid = begin_probes().await;
    grid.advance_at(NEXT_DUE).await;

    let notice = grid.notice(NEXT_RUN).unwrap();
    assert!(notice["text"].as_str().unwrap().contains("it was skipped"), "{notice}");
}
