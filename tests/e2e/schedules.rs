//! These tests cover the runs that coordinators start on a schedule.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use canarygrid_clock::Clock;
use serde_json::{Value, json};

use crate::support::http::{self, HttpResponse};
use crate::support::index::PackageIndex;
use crate::support::process::EXIT_TIMEOUT;
use crate::support::project::Project;
use crate::support::servers::{EventLog, Server, Worker, find_free_port};
use crate::support::wait::wait_until;

/// A webhook's URL is a secret. This part of it must appear in no log and no message.
const WEBHOOK_SECRET: &str = "s3cret";

const REMOVAL_EVENT: &str = "removed, being past retention";

/// Starts a webhook whose URL is in the variable `HOOK`. It refuses its first post, and sends the
/// body of each later one to the returned channel.
fn start_webhook(project: &mut Project) -> Receiver<Value> {
    let (sender, posts) = mpsc::channel();
    let is_first_post = AtomicBool::new(true);
    let port = http::serve(move |request| {
        if is_first_post.swap(false, Ordering::SeqCst) {
            return HttpResponse::bytes("").with_status(503);
        }
        sender.send(serde_json::from_slice(&request.body).unwrap()).ok();
        HttpResponse::bytes("")
    });
    project.set_env("HOOK", format!("http://127.0.0.1:{port}/{WEBHOOK_SECRET}"));
    posts
}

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
    let posts = start_webhook(&mut project);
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
    let post = posts.recv_timeout(EXIT_TIMEOUT).unwrap();
    let text = post["text"].as_str().unwrap();
    assert!(text.starts_with("PASS, with drift: "), "{post}");
    assert!(text.contains("@1.8, in nightly-"), "{post}");
    assert!(text.contains("drift: tokens_in +"), "{post}");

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
    assert!(posts.try_recv().is_err());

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
