//! These tests follow a harness's releases with `watch` and `history`.

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::index::PackageIndex;
use crate::support::project::Project;
use crate::support::servers::Server;
use crate::support::webhook::{WEBHOOK_SECRET, Webhook};

const SETTINGS: &str = "\
scenarios: [task]
probes: {only: [tools]}
watch: {webhook_env: HOOK}
arms:
  pinned: {harness: tiny.yaml@1.6} # This one works.
";

fn create_project() -> (Project, PackageIndex) {
    let mut project = Project::with_docker();
    let index = PackageIndex::start(&mut project);
    project.write_scenario(json!({"success": "true", "solution": [{"say": "Done."}]}));
    project.write("canarygrid.yaml", SETTINGS);
    (project, index)
}

fn list_installed(project: &Project, index: &PackageIndex) -> Value {
    let listing = project.run("harnesses list --format json").expect_code(0).json();
    let mut harnesses = listing["harnesses"].as_array().unwrap().iter();
    harnesses
        .find(|found| found["name"] == index.harness)
        .map_or(json!([]), |found| found["installed"].clone())
}

#[test]
fn watch_gates_and_posts_each_release_once_and_keeps_a_post_that_fails() {
    let (mut project, index) = create_project();
    let webhook = Webhook::start(&mut project);
    index.publish_up_to(6);
    project.run("watch pinned").expect_code(0).expect_stdout("no new release");

    index.publish_up_to(7);
    webhook.refuse(usize::MAX);
    let failed = project.run("watch pinned").expect_code(4).expect_stdout("@1.7 is out");
    assert!(!failed.expect_stderr("the message is kept").stderr.contains(WEBHOOK_SECRET));

    webhook.refuse(0);
    for _ in 0..2 {
        project.run("watch pinned").expect_code(0).expect_stdout("no new release");
        assert_eq!(webhook.texts().len(), 1);
    }

    index.publish_up_to(8);
    project.run("watch pinned").expect_code(0).expect_stdout("@1.8 is out");
    // The new instruction was announced as a pass, which stricter settings take back.
    project.write("canarygrid.yaml", format!("{SETTINGS}gate: {{block_on: [pre_prompt]}}\n"));
    let report = project.run("watch pinned --bump --format json").expect_code(0).json();
    assert_ne!(report["bumped"][0]["version"], "1.8");

    project.write("canarygrid.yaml", SETTINGS);
    let report = project.run("watch pinned --bump --format json").expect_code(0).json();
    assert_eq!(report["bumped"][0]["version"], "1.8");
    assert_eq!(project.read("canarygrid.yaml"), SETTINGS.replace("@1.6", "@1.8"));

    let [_, text] = &webhook.texts()[..] else { panic!("{:?}", webhook.texts()) };
    let news = text.split_once(&format!("New since {}@1.7:", index.harness)).unwrap().1;
    assert!(news.contains("\"Be &lt;b&gt;kind&lt;/b&gt;\""), "{text}");
    assert!(project.path(news.split_once("The report: ").unwrap().1).is_file(), "{text}");

    assert_eq!(list_installed(&project, &index), json!(["1.6"]));
    project.run(&format!("harnesses prune {}", index.harness)).expect_code(0);
}

#[test]
fn history_passes_over_broken_releases_resumes_and_has_a_page() {
    let (mut project, index) = create_project();
    let history = "history pinned --from 1.2";
    let report = project.run(&format!("{history} --format json")).expect_code(0).json();

    let rows: Vec<Value> = report["releases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|release| json!([release["version"], release["verdict"], release["baseline"]]))
        .collect();
    let expected = json!([
        ["1.2", null, null],
        ["1.3", "regression", "1.2"],
        ["1.4", "inconclusive", null],
        ["1.5", "pass", "1.2"],
        ["1.6", "regression", "1.5"],
        ["1.7", "pass", "1.6"],
        ["1.8", "pass", "1.7"],
    ]);
    assert_eq!(json!(rows), expected);
    assert_eq!(report["newest_safe"], "1.5");
    assert_eq!(list_installed(&project, &index), json!([]));

    // The steps of a shorter range are done already.
    let page = project.run("history pinned --format html").expect_code(0);
    assert!(!page.stderr.contains("gating"), "{}", page.stderr);
    for format in ["json", "html", "markdown --full"] {
        let public = project.run(&format!("history pinned --no-vendor-text --format {format}"));
        assert!(!public.expect_code(0).expect_stdout("pre_prompt.system").stdout.contains("kind"));
    }
    project.run("history pinned --to 1.5").expect_code(2).expect_stderr("is not older than");

    project.write("history.html", page.stdout);
    project.disconnect_docker();
    let dashboard = Server::start_dashboard(&project, "canarygrid-runs");
    assert_eq!(dashboard.get_json("history")["newest_safe"], "1.5");
    let browser = Browser::start(&project);
    let file = format!("file://{}", project.path("history.html").display());
    for url in [file, format!("{}/history", dashboard.url())] {
        browser.open(&url);
        browser.assert_shows("The newest release that is safe to take from");
        browser.press("//summary[code='1.8']");
        browser.assert_shows("Be <b>kind</b>");
        browser.assert_page_is_sound();
    }
}
