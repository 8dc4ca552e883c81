//! These tests cover the runs that coordinators start on a schedule.

use canarygrid_clock::Clock;
use serde_json::{Value, json};

use crate::support::index::PackageIndex;
use crate::support::project::Project;
use crate::support::servers::{EventLog, Server, Worker, find_free_port};
use crate::support::wait::wait_until;
use crate::support::webhook::{WEBHOOK_SECRET, Webhook};

const REMOVAL_EVENT: &str = "removed, being past retention";

/// Returns a cron expression that came due a moment ago, and will not again today.
fn build_cron_for_this_minute() -> String {
    Clock::system().now().strftime("%M %H * * *").to_string()
}

fn find_events_in_all(coordinators: &[Server], message: &str) -> Vec<Value> {
    coordinators.iter().flat_map(|coordinator| coordinator.find_events(message)).collect()
}

#[test]
fn a_schedule_fires_once_among_coordinators_and_posts_its_drift() {
    let mut project = Project::with_docker();
    let webhook = Webhook::start(&mut project);
    webhook.refuse(1);
    let index = PackageIndex::start(&mut project);
    // With a request of this size, the longer prompt of release 1.8 is drift and not a regression.
    project.write_scenario(json!({"success": "true", "solution": [{"say": "Done."}]}));
    let nightly = json!({
        "cron": build_cron_for_this_minute(),
        "baseline": "tiny.yaml@1.6",
        "candidate": "tiny.yaml@latest",
        "scenarios": ["task"],
        "webhook_env": "HOOK",
        "alerts_only": true,
        "no_probes": true,
    });
    project.update_settings(json!({"schedules": {"nightly": nightly}, "retention": "3s"}));

    let redis = Server::start_redis(&project, find_free_port());
    let flags = format!("--lease 2s {}", redis.redis_flag());
    let coordinators: Vec<Server> =
        (0..3).map(|_| Server::start_default_coordinator(&mut project, &flags)).collect();
    let _worker = Worker::start(&project, "w", "--allow builds");

    // The verdict is posted again after the webhook has refused it.
    let text = webhook.wait_for_post(1);
    assert!(text.starts_with("PASS, with drift: "), "{text}");
    assert!(text.contains("@1.8, in nightly-"), "{text}");
    assert!(text.contains("drift: tokens_in +"), "{text}");

    // Retention then removes the run.
    wait_until("the run is removed", || {
        !find_events_in_all(&coordinators, REMOVAL_EVENT).is_empty()
    });
    assert_eq!(project.find_newest_run(), Value::Null);
    assert_eq!(find_events_in_all(&coordinators, "submitted").len(), 1);

    // A coordinator looks at its schedules before it removes old runs. So by the time that a later
    // run has been removed too, the schedule would have fired again if it had forgotten the first.
    let later_run = project.run("run --arm nop --scenario task --detach").expect_code(0).stdout;
    wait_until("the later run is removed", || {
        let removals = find_events_in_all(&coordinators, REMOVAL_EVENT);
        removals.iter().any(|event| event["run"] == later_run.trim())
    });
    assert_eq!(find_events_in_all(&coordinators, "submitted").len(), 2);
    assert_eq!(webhook.texts().len(), 1);

    for coordinator in &coordinators {
        assert!(!coordinator.read_log().contains(WEBHOOK_SECRET));
    }
    project.run(&format!("harnesses prune {}", index.harness)).expect_code(0);
}

#[test]
fn a_schedule_that_cannot_work_is_refused_at_the_start() {
    let project = Project::without_docker();
    let pasted_url = format!("https://example.com/{WEBHOOK_SECRET}");
    for (field, value, message) in [
        ("cron", "at two", "write it as"),
        ("cron", "0 0 30 2 *", "never comes"),
        ("timezone", "Berlin", "Europe/Berlin"),
        ("candidate", "nope", "no harness or arm `nope`"),
        ("webhook_env", &pasted_url, "must name a variable"),
    ] {
        let mut nightly = json!({"cron": "0 2 * * *", "baseline": "nop", "candidate": "oracle"});
        nightly[field] = json!(value);
        project.update_settings(json!({"schedules": {"nightly": nightly}}));

        let output = project
            .run("coordinator --listen 127.0.0.1:0")
            .expect_code(2)
            .expect_stderr("schedule `nightly`")
            .expect_stderr(message);
        assert!(!output.stderr.contains(WEBHOOK_SECRET));
    }
}

#[test]
fn a_schedule_that_watches_posts_each_release_once_across_coordinators_and_restarts() {
    let mut project = Project::with_docker();
    let webhook = Webhook::start(&mut project);
    let index = PackageIndex::start(&mut project);
    index.publish_up_to(5);
    project.write_scenario(json!({"success": "true", "solution": [{"say": "Done."}]}));
    let mut releases = json!({
        "cron": "* * * * *",
        "baseline": "tiny.yaml@1.5",
        "watch": true,
        "scenarios": ["task"],
        "webhook_env": "HOOK",
        "no_probes": true,
        "labels": ["gpu"],
    });

    let redis = Server::start_redis(&project, find_free_port());
    let flags = format!("--store store --lease 2s {}", redis.redis_flag());
    let ports = [find_free_port(), find_free_port()];
    let start_both =
        |project: &Project| ports.map(|port| Server::start_coordinator(project, port, &flags));
    let coordinators = start_both(&project);
    project.set_env("CANARYGRID_COORDINATOR", coordinators[0].url());
    let _worker = Worker::start(&project, "w", "--allow builds");

    // The coordinators take up a new schedule as they run, and say that no worker can take it.
    project.update_settings(json!({"schedules": {"releases": releases}}));
    wait_until("the missing label is named", || {
        coordinators[0].get("schedules").body.contains("would need --label gpu")
    });
    coordinators[1].wait_for_event("no worker can take this schedule");

    // Settings with a mistake change nothing.
    project.update_settings(json!({"trails": 3}));
    coordinators[0].wait_for_event("the earlier settings stay in force");

    // Changed settings make the coordinators look at the index at once.
    index.publish_up_to(6);
    releases["labels"] = json!([]);
    project.write_json("canarygrid.yaml", &json!({"schedules": {"releases": releases}}));
    let text = webhook.wait_for_post(1);
    assert!(
        text.contains("@1.6 is out.\nREGRESSION") && text.contains("/run?run=releases-v1.6"),
        "{text}"
    );

    // By the time that the next release is posted, the first would have been posted again.
    wait_until("the post is noted", || {
        project.path("store/.grid/posted-notices/releases-v1.6").exists()
    });
    drop(coordinators);
    index.publish_up_to(7);
    let _restarted = start_both(&project);
    let text = webhook.wait_for_post(2);
    assert!(text.contains("@1.7 is out.") && text.contains("New since"), "{text}");
    assert_eq!(webhook.texts().len(), 2);
    project.run(&format!("harnesses prune {}", index.harness)).expect_code(0);
}
