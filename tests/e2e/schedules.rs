//! Runs that coordinators start by the clock.

use std::io::Write;
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::project::{Project, eventually};
use crate::servers::{Server, free_port};

/// A webhook that refuses its first post, and gives each later one.
fn webhook(project: &mut Project) -> Receiver<Value> {
    let (listener, (sender, posts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    project.env.push(("HOOK", format!("http://{}/s3cret", listener.local_addr().unwrap())));
    std::thread::spawn(move || {
        for (number, mut connection) in listener.incoming().flatten().enumerate() {
            let (_, body) = crate::site::read_request(&connection);
            let status = if number == 0 { 503 } else { 200 };
            write!(connection, "HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n").unwrap();
            if number > 0 {
                sender.send(serde_json::from_slice(&body).unwrap()).ok();
            }
        }
    });
    posts
}

/// Came due a moment ago, and will not again today.
fn just_now() -> String {
    jiff::Timestamp::now().strftime("%M %H * * *").to_string()
}

#[test]
fn a_schedule_fires_once_among_coordinators_and_posts_its_drift() {
    let mut project = Project::new();
    let posts = webhook(&mut project);
    let tiny = crate::index::publish_tiny(&mut project);
    let prompt = "Say that you are done, and do nothing more than that. Be brief.";
    project.scenario(&json!({"prompt": prompt, "success": "true", "solution": [{"say": "Done."}]}));
    let nightly = json!({"cron": just_now(), "baseline": "tiny.yaml@1.6", "candidate": "tiny.yaml@latest",
        "scenarios": ["task"], "webhook_env": "HOOK", "alerts_only": true});
    project.write(
        "canarygrid.yaml",
        &json!({"schedules": {"nightly": nightly}, "retention": "3s"}).to_string(),
    );

    let redis = Server::redis(&project, free_port());
    let flags = format!("--lease 2s --redis redis://127.0.0.1:{}", redis.name);
    let coordinators = [(); 3].map(|()| project.join_a_grid(&flags));
    let _worker = Server::worker(&project, "w", "--allow builds");
    let post = posts.recv_timeout(Duration::from_mins(5)).unwrap();
    let text = post["text"].as_str().unwrap();
    assert!(text.starts_with("PASS, with drift: "), "{post}");
    assert!(text.contains("@1.8, in nightly-") && text.contains("drift: tokens_in +"), "{post}");

    let count = |message| coordinators.iter().map(|it| it.events(message).len()).sum::<usize>();
    eventually(|| count("removed, being past retention") > 0);
    assert_eq!(project.newest_run(), Value::Null);
    assert!(posts.recv_timeout(Duration::from_secs(3)).is_err());
    assert_eq!(count("submitted"), 1);
    assert!(coordinators.iter().all(|it| !it.log().contains("s3cret")));
    project.run(&format!("harnesses prune {tiny}")).exits(0);
}

#[test]
fn a_schedule_that_cannot_work_is_refused_at_the_start() {
    let project = Project::new();
    for (field, value, says) in [
        ("cron", "at two", "write it as"),
        ("cron", "0 0 30 2 *", "never comes"),
        ("timezone", "Berlin", "Europe/Berlin"),
        ("candidate", "nope", "no harness or arm `nope`"),
        ("webhook_env", "https://example.com/s3cret", "must name a variable"),
    ] {
        let mut nightly = json!({"cron": "0 2 * * *", "baseline": "nop", "candidate": "oracle"});
        nightly[field] = value.into();
        project.write("canarygrid.yaml", &json!({"schedules": {"nightly": nightly}}).to_string());
        let ran = project
            .run("coordinator --listen 127.0.0.1:0")
            .exits(2)
            .says("schedule `nightly`")
            .says(says);
        assert!(!ran.stderr.contains("s3cret"));
    }
}
