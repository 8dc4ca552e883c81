//! These tests check that a trial gets exactly one result, whichever workers and queues are lost.

use canarygrid_proto::Lease;
use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_store::{ATTEMPT, Attempt};
use tonic::Code;

use crate::test_grid::{NOW, TestGrid, passed_attempt};

/// This many heartbeats take more than three times as long as a lease lasts.
const MANY_HEARTBEATS: u32 = 40;

/// Leaves the store as a coordinator would that died while it stored a pass of the first attempt.
/// Returns the attempt that the worker reported.
fn store_half_of_a_report(grid: &TestGrid, worker: &str) -> Attempt {
    let mut attempt = passed_attempt();
    attempt.number = 1;
    attempt.worker = worker.into();

    let path = grid.trial_folder().attempt(1).on_disk().unwrap().join(ATTEMPT);
    std::fs::write(path, serde_json::to_vec(&attempt).unwrap()).unwrap();
    attempt
}

#[tokio::test(start_paused = true)]
async fn an_expired_lease_moves_to_another_worker_and_fences_out_the_first() {
    let grid = TestGrid::start_with_one_trial().await;
    let (_, old_lease) = grid.assign_to_new_worker("frozen").await;
    grid.charge_tokens(&old_lease, 100).await;
    let (_healthy, new_lease) = grid.assign_to_new_worker("healthy").await;

    let mut returned = grid.connect_worker("frozen").await;
    returned.renew(&old_lease, 1).await;
    assert_eq!(returned.receive().await, ToWorker::Stop(old_lease.clone()));
    assert_eq!(grid.charge_tokens(&new_lease, 5).await, 105);
    assert!(!grid.report(&old_lease, &passed_attempt()).await);
    assert!(grid.report(&new_lease, &passed_attempt()).await);

    grid.wait_until_run_is_over().await;
    assert_eq!(grid.describe_attempts(), ["frozen: worker_lost", "healthy: ok"]);
    assert_eq!(grid.worker_of_result().unwrap(), "healthy");
    assert_eq!(grid.trial_folder().ended().unwrap()[0].charged.tokens, 100);
}

#[tokio::test(start_paused = true)]
async fn a_lease_and_its_spending_outlast_the_stream_the_coordinator_and_the_queue() {
    let mut grid = TestGrid::start_with_one_trial().await;
    let (worker, lease) = grid.assign_to_new_worker("slow").await;
    grid.charge_tokens(&lease, 100).await;

    drop(worker);
    grid.restart().await;
    grid.connect_worker("slow").await.renew(&lease, MANY_HEARTBEATS).await;
    assert_eq!(grid.charge_tokens(&lease, 0).await, 100);

    // A worker that gets no answer reports again.
    for _ in 0..2 {
        assert!(grid.report(&lease, &passed_attempt()).await);
    }
    grid.wait_until_run_is_over().await;
    assert_eq!(grid.describe_attempts(), ["slow: ok"]);
}

#[tokio::test(start_paused = true)]
async fn a_half_stored_report_stays_with_its_worker_when_the_queue_is_lost() {
    let mut grid = TestGrid::start_with_one_trial().await;
    let (_, lease) = grid.assign_to_new_worker("first").await;
    let attempt = store_half_of_a_report(&grid, "first");

    grid.restart().await;
    let first = grid.connect_worker("first").await;
    tokio::select! {
        () = first.renew(&lease, MANY_HEARTBEATS) => {}
        _ = grid.assign_to_new_worker("second") => panic!("the trial was assigned again"),
    }

    assert!(grid.report(&lease, &attempt).await);
    grid.wait_until_run_is_over().await;
    assert_eq!(grid.describe_attempts(), ["first: ok"]);
    assert_eq!(grid.worker_of_result().unwrap(), "first");
}

#[tokio::test(start_paused = true)]
async fn of_an_expired_half_stored_report_and_its_retry_the_earlier_to_arrive_is_accepted() {
    for earlier_worker in ["first", "second"] {
        let mut grid = TestGrid::start_with_one_trial().await;
        let (_, first_lease) = grid.assign_to_new_worker("first").await;
        let first_attempt = store_half_of_a_report(&grid, "first");
        grid.restart().await;
        let (_second, second_lease) = grid.assign_to_new_worker("second").await;

        let mut reports = [(first_lease, first_attempt), (second_lease, passed_attempt())];
        if earlier_worker == "second" {
            reports.reverse();
        }
        let [(earlier_lease, earlier_attempt), (later_lease, later_attempt)] = reports;
        assert!(grid.report(&earlier_lease, &earlier_attempt).await);
        assert!(!grid.report(&later_lease, &later_attempt).await);

        grid.wait_until_run_is_over().await;
        assert_eq!(grid.worker_of_result().unwrap(), earlier_worker);
    }
}

#[tokio::test(start_paused = true)]
async fn a_trial_that_kills_its_workers_gets_five_attempts_however_often_the_queue_is_lost() {
    let mut grid = TestGrid::start_with_one_trial().await;

    for _ in 0..5 {
        grid.assign_to_new_worker("killed").await;
        grid.restart().await;
    }

    grid.wait_until_run_is_over().await;
    assert_eq!(grid.describe_attempts(), ["killed: worker_lost"; 5]);
    assert_eq!(grid.worker_of_result(), None);
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_outlasts_the_queue() {
    let mut grid = TestGrid::start_with_one_trial().await;

    grid.cancel().await;
    grid.restart().await;

    assert_eq!(grid.connect_worker("idle").await.wait_for_assignment().await, None);
    grid.wait_until_run_is_over().await;
    assert!(grid.describe_attempts().is_empty());
    assert_eq!(grid.worker_of_result(), None);
}

#[tokio::test(start_paused = true)]
async fn a_report_cannot_leave_its_attempts_folder() {
    let grid = TestGrid::start_with_one_trial().await;
    let (_worker, lease) = grid.assign_to_new_worker("careless").await;
    let attempt = passed_attempt();

    let refusal = grid.report_with_file(&lease, &attempt, "a\nb").await.unwrap_err();
    assert_eq!(refusal.code(), Code::InvalidArgument);

    let outside_the_store = Lease { run: "../run".into(), ..lease.clone() };
    let refusal = grid.report_with_file(&outside_the_store, &attempt, "a").await.unwrap_err();
    assert_eq!(refusal.code(), Code::InvalidArgument);

    let never_assigned = Lease { attempt: 2, ..lease };
    let refusal = grid.report_with_file(&never_assigned, &attempt, "a").await.unwrap_err();
    assert_eq!(refusal.code(), Code::NotFound);

    assert_eq!(grid.trial_folder().ended().unwrap(), []);
}

#[tokio::test(start_paused = true)]
async fn the_coordinators_records_are_dated_by_its_clock() {
    let grid = TestGrid::start_with_one_trial().await;
    grid.assign_to_new_worker("lost").await;
    let (_worker, lease) = grid.assign_to_new_worker("healthy").await;
    grid.report(&lease, &passed_attempt()).await;
    grid.wait_until_run_is_over().await;

    let lost_attempt = grid.trial_folder().attempt(1);
    assert_eq!(lost_attempt.start().unwrap().unwrap().at, NOW);
    assert_eq!(lost_attempt.end().unwrap().unwrap().ended_at, NOW);
    assert_eq!(grid.run_folder().submission(1).end().unwrap().unwrap().at, NOW);
}
