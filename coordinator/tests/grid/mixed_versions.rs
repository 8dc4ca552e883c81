//! These tests check that no coordinator or worker runs a plan that it does not fully understand.
//!
//! A coordinator or a worker with a made-up feature stands in for a newer release.

use canarygrid_proto::{ListWorkersRequest, WatchRequest, is_coordinator_too_old, read_features};
use canarygrid_store::{Plan, Requirement, RunOptions};
use serde_json::{Value, json};
use tonic::Code;

use crate::test_grid::{RUN, TestGrid, passed_attempt};
use crate::test_worker::TestWorker;

const FEATURE: &str = "time-travel";

fn prepare_plan_with_feature(grid: &TestGrid) -> Value {
    let mut plan = grid.prepare_plan();
    plan.require_feature(FEATURE);
    json!(plan)
}

/// Starts a newer coordinator, and submits a run of one trial that requires the feature.
async fn start_run_with_feature() -> TestGrid {
    let grid = TestGrid::start(&[FEATURE]).await;
    grid.submit(&prepare_plan_with_feature(&grid), &json!({})).await.unwrap();
    grid
}

async fn connect_newer_worker(grid: &TestGrid) -> TestWorker {
    TestWorker::connect_with(grid.channel(), "new", "", &[FEATURE]).await
}

async fn read_obstacle(grid: &TestGrid) -> String {
    let request = WatchRequest { run: RUN.into(), cursor: 0 };
    let mut updates = grid.runs().watch(request).await.unwrap().into_inner();
    updates.message().await.unwrap().unwrap().obstacle
}

#[tokio::test(start_paused = true)]
async fn a_coordinator_refuses_a_plan_with_a_feature_that_it_lacks() {
    let grid = TestGrid::start(&[]).await;

    let refusal = grid.submit(&prepare_plan_with_feature(&grid), &json!({})).await.unwrap_err();

    assert_eq!(refusal.code(), Code::InvalidArgument);
    assert_eq!(
        refusal.message(),
        "the plan requires the feature time-travel, which this canarygrid lacks; \
         upgrade canarygrid on the coordinator"
    );
    assert!(!grid.run_folder().holds_a_run());
}

#[tokio::test(start_paused = true)]
async fn a_coordinator_refuses_an_unknown_field_in_a_plan_or_in_run_options() {
    let grid = TestGrid::start(&[]).await;
    let plan = json!(grid.prepare_plan());
    let mut newer_plan = plan.clone();
    newer_plan["arms"][0]["novelty"] = json!(true);

    for (plan, options) in [(newer_plan, json!({})), (plan, json!({"novelty": true}))] {
        let refusal = grid.submit(&plan, &options).await.unwrap_err();
        assert_eq!(refusal.code(), Code::InvalidArgument);
        assert!(refusal.message().starts_with("unknown field `novelty`"), "{refusal}");
    }
    assert!(!grid.run_folder().holds_a_run());
}

#[tokio::test(start_paused = true)]
async fn only_a_worker_with_the_feature_gets_the_trial_even_after_the_queue_is_lost() {
    let mut grid = start_run_with_feature().await;
    assert_eq!(grid.connect_worker("old").await.wait_for_assignment().await, None);

    grid.restart_with(&[FEATURE]).await;
    let mut old = grid.connect_worker("old").await;
    assert_eq!(old.wait_for_assignment().await, None);
    assert_eq!(
        read_obstacle(&grid).await,
        "no worker can take this run; old would need the feature time-travel; \
         upgrade canarygrid on that worker, and on the coordinator that it connects to"
    );

    let mut new = connect_newer_worker(&grid).await;
    let assignment = new.wait_for_assignment().await.unwrap();
    let supported = [FEATURE].into_iter().collect();
    let plan = Plan::from_json(&assignment.plan_json, &supported).unwrap();
    assert!(plan.features().contains(FEATURE));

    assert!(grid.report(&assignment.lease.unwrap(), &passed_attempt()).await);
    grid.wait_until_run_is_over().await;
    assert_eq!(grid.describe_attempts(), ["new: ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_coordinator_that_lacks_the_feature_leaves_the_run_for_one_that_has_it() {
    let mut grid = start_run_with_feature().await;
    let assignment = connect_newer_worker(&grid).await.wait_for_assignment().await.unwrap();
    let lease = assignment.lease.unwrap();

    grid.restart_with(&[]).await;
    assert_eq!(connect_newer_worker(&grid).await.wait_for_assignment().await, None);
    let refusal = grid.report_with_file(&lease, &passed_attempt(), "a").await.unwrap_err();
    assert!(is_coordinator_too_old(&refusal), "{refusal}");

    grid.restart_with(&[FEATURE]).await;
    assert!(grid.report(&lease, &passed_attempt()).await);
    grid.wait_until_run_is_over().await;
    assert_eq!(grid.describe_attempts(), ["new: ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_worker_with_an_unknown_capability_and_feature_is_still_given_work() {
    let grid = TestGrid::start(&[]).await;
    grid.submit(&json!(grid.prepare_plan()), &json!({"needs": ["root"]})).await.unwrap();

    let capabilities = r#"["teleport", {"gpu": {"count": 2}}, "root"]"#;
    let mut worker =
        TestWorker::connect_with(grid.channel(), "new", capabilities, &[FEATURE]).await;

    assert!(worker.wait_for_assignment().await.is_some());
}

#[tokio::test(start_paused = true)]
async fn the_list_of_workers_names_the_coordinators_features_and_those_that_a_worker_shares() {
    let grid = TestGrid::start(&[FEATURE]).await;
    let features = [FEATURE, "only-in-the-worker"];
    let mut new = TestWorker::connect_with(grid.channel(), "new", "", &features).await;
    let mut old = TestWorker::connect_with(grid.channel(), "old", r#"["root"]"#, &[]).await;
    tokio::join!(new.wait_for_assignment(), old.wait_for_assignment());

    let response = grid.runs().list_workers(ListWorkersRequest {}).await.unwrap();

    assert_eq!(read_features(response.metadata()).collect::<Vec<_>>(), [FEATURE]);
    let workers = response.into_inner().workers;
    assert_eq!(workers[0].offers, ["feature:time-travel"]);
    assert_eq!(workers[1].offers, ["root"]);
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_keeps_the_requirements_that_it_was_accepted_with() {
    let grid = TestGrid::start(&[]).await;
    let mut plan = json!(grid.prepare_plan());
    plan["arms"][0]["manifest"]["install"] = json!({"pypi": {"package": "once-built-in"}});
    plan["arms"][0]["provider"] = json!("local");
    let provider = Requirement::Provider("local".into());

    // Another release had this install source built in, so it did not require `builds`.
    let stored_plan: Plan = serde_json::from_value(plan.clone()).unwrap();
    assert!(Requirement::of(&stored_plan, []).contains(&Requirement::Builds));
    let needs = [provider.clone(), Requirement::Label("first".into())].into();
    let first_submission = grid.run_folder().submission(1);
    grid.run_folder().adopt(stored_plan).unwrap();
    first_submission.begin(&RunOptions { needs, ..RunOptions::default() }).unwrap();
    first_submission.close(None).unwrap();

    grid.submit(&plan, &json!({"needs": [{"label": "second"}]})).await.unwrap();

    let resumed = grid.run_folder().submission(2).options().unwrap().unwrap();
    assert_eq!(resumed.needs, [provider, Requirement::Label("second".into())].into());
}
