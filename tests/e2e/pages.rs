//! The report and the dashboard, in a browser.

use reqwest::Method;
use serde_json::{Value, json};

use crate::browser::{Browser, request};
use crate::project::Project;
use crate::servers::{Server, free_port};

const RED_CELL: &str = "//td[contains(@class, 'bad')]/a";

impl Server {
    pub(crate) fn view(project: &Project, folder: &str) -> Self {
        let port = free_port();
        let mut command = project.command(&format!("view {folder} --listen 127.0.0.1:{port}"));
        Self::listening(project, port, &mut command)
    }

    pub(crate) fn get(&self, address: &str) -> (u16, String) {
        request(Method::GET, &format!("{}/{address}", self.url()), None)
    }

    #[track_caller]
    pub(crate) fn json(&self, address: &str) -> Value {
        let (status, body) = self.get(&format!("{address}&format=json"));
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }
}

fn link(text: &str) -> String {
    format!("//a[contains(., '{text}')]")
}

/// What the page's own link to its JSON gives.
fn data_of(browser: &Browser) -> Value {
    let url = browser.evaluate("document.querySelector('a.data').href");
    serde_json::from_str(&request(Method::GET, url.as_str().unwrap(), None).1).unwrap()
}

#[test]
fn a_red_cell_leads_to_its_trials_and_to_the_prompts_diff() {
    let project = Project::new();
    let run = "run --arm claude-code@2.1.59 claude-code@2.1.92 --scenario bug_fix --out runs/night";
    project.run(run).exits(0);
    let (view, browser) = (Server::view(&project, "runs"), Browser::start(&project));
    let open_the_prompts_diff = || {
        browser.press("//summary[code = 'pre_prompt.system']");
        let added = "document.querySelector('.changes details[open] .diff ins').checkVisibility()";
        assert_eq!(browser.evaluate(added), true);
        browser.finds_no_fault();
    };

    browser.open(&view.url());
    browser.finds_no_fault();
    assert_eq!(data_of(&browser)["runs"][0]["ruling"], "regression");
    browser.follow(&link("night"));
    browser.shows("claude-code@2.1.92 is a regression from claude-code@2.1.59.");
    browser.shows("A ~ marks an estimate");
    browser.finds_no_fault();
    let judgement = project.run("compare runs/night --format json").json();
    assert_eq!(data_of(&browser)["comparisons"], judgement["comparisons"]);

    browser.follow(RED_CELL);
    browser.shows("Candidate, trial 1");
    open_the_prompts_diff();
    assert_eq!(data_of(&browser)["changes"], judgement["comparisons"][0]["changes"]);
    browser.follow("//h3/a[. = 'claude-code@2.1.92']");
    browser.press("//summary[.//b = 'Edit']");
    browser.shows("old_string");
    browser.finds_no_fault();
    assert_eq!(data_of(&browser)["trial"], project.trials("runs/night")[1]);

    browser.follow(&link("Compare"));
    browser.evaluate(
        "document.querySelectorAll('select').forEach((it, at) => it.selectedIndex = 2 - at)",
    );
    browser.follow("//button");
    browser.shows("claude-code@2.1.92 → claude-code@2.1.59");

    let report = project.run("compare runs/night --format html").exits(1).stdout;
    project.write("report.html", &report);
    browser.open(&format!("file://{}", project.path("report.html").display()));
    assert!(!browser.text().contains("Timelines"));
    browser.follow(RED_CELL);
    browser.shows("Timelines");
    browser.follow(&link("What changed inside the harness"));
    open_the_prompts_diff();
    assert_eq!(browser.evaluate("performance.getEntriesByType('resource').length"), 0);
}

#[test]
fn a_viewer_with_a_token_watches_a_run_advance() {
    let mut project = Project::with_agent("sleep 3", "true");
    let yearly = json!({"cron": "0 2 29 2 *", "baseline": "nop", "candidate": "oracle"});
    project.write("canarygrid.yaml", &json!({"schedules": {"leap": yearly}}).to_string());
    let tokens = ["CANARYGRID_WORKER_TOKEN", "CANARYGRID_SUBMITTER_TOKEN", "CANARYGRID_TOKEN"];
    project.env.extend(tokens.map(|name| (name, "work".to_owned())));
    project.env.push(("CANARYGRID_VIEWER_TOKEN", "view".to_owned()));
    let (coordinator, browser) = (project.join_a_grid(""), Browser::start(&project));
    for address in ["", "runs?format=json", "workers", "file?run=a", "elsewhere"] {
        assert_eq!(coordinator.get(address).0, 401, "{address}");
    }

    browser.open(&coordinator.url().replace("//", "//me:view@"));
    browser.shows("No runs yet");
    project.run("run --arm agent.yaml --scenario task --trials 3 --out slow --detach").exits(0);
    browser.wait_for("no worker is connected");
    browser.follow(&link("slow-"));
    browser.shows("0 of 3 trials");
    browser.evaluate("window.neverReloaded = true");
    let worker = Server::worker(&project, "w", "--jobs 1");
    browser.wait_for("1 of 3 trials");
    browser.wait_for("3 trials: 3 passed");
    assert_eq!(browser.evaluate("window.neverReloaded"), true);

    for (tab, text) in
        [("Workers", &*worker.name), ("Schedules", "-02-29 02:00"), ("Trends", "No trend")]
    {
        browser.follow(&link(tab));
        browser.shows(text);
        browser.finds_no_fault();
    }
}

#[test]
fn markup_and_terminal_escapes_show_as_text_wherever_they_come_from() {
    let hostile = |origin: &str| format!("<img src=x onerror=alert(1)>\x1b[31m{origin}");
    let shown = |origin: &str| hostile(origin).replace('\x1b', r"\u{1b}");
    let project = Project::new();
    let command = format!("echo '{}'; touch '{}'", hostile("result"), hostile("file"));
    let scenario = json!({
        "prompt": hostile("prompt"), "success": format!("echo '{}'; ls; false", hostile("grader")),
        "solution": [{"shell": command}, {"say": hostile("reply")}],
    });
    project.write(&format!("tasks/{}/scenario.yaml", hostile("name")), &scenario.to_string());
    project.run("run --arm nop claude-code@2.1.92 --scenario tasks --out run").exits(0);
    project.write("report.html", &project.run("compare run --format html").stdout);

    let (view, browser) = (Server::view(&project, "run"), Browser::start(&project));
    let report = format!("file://{}", project.path("report.html").display());
    for start in [format!("{}/run?run=run", view.url()), report] {
        browser.open(&start);
        browser.shows(&shown("name"));
        browser.follow("//table[@class = 'grid']//th/a");
        browser.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)");
        for origin in ["name", "prompt", "result", "file", "grader", "reply"] {
            browser.shows(&shown(origin));
        }
        assert_eq!(browser.evaluate("document.images.length"), 0);
        assert!(!browser.text().contains('\x1b'));
        browser.finds_no_fault();
        let script = "Object.assign(document.createElement('script'), {text: 'window.ran = 1'})";
        assert_eq!(
            browser.evaluate(&format!("document.body.append({script}), window.ran")),
            json!(null)
        );
        assert!(browser.complaints().to_string().contains("Content Security Policy"));
    }
}

#[test]
fn an_address_reaches_nothing_but_the_runs_that_are_served() {
    let project = Project::with_agent("echo '<b>'", "true");
    project.trial();
    project.run("run --arm nop --scenario task --out other").exits(0);
    let view = Server::view(&project, "run");
    let file = "file?run=run&arm=agent&scenario=task&trial=1&path=";
    assert_eq!(view.get(&format!("{file}stdout.log")), (200, "<b>\n".to_owned()));
    for (address, status) in [
        (&*format!("{file}../../../../../plan.json"), 400),
        ("run?run=other", 404),
        ("run?run=..", 404),
        ("run", 400),
        ("trial?run=run&arm=agent&scenario=task&trial=2", 404),
        ("trial?run=run&arm=agent&scenario=task&trial=1&event=0", 404),
        ("compare?baseline=run/nobody&candidate=run", 404),
        ("runs?page=99", 200),
        ("workers", 404),
    ] {
        assert_eq!(view.get(address).0, status, "{address}");
    }
    project.run("view nowhere").exits(2).says("nowhere is not a folder");
}
