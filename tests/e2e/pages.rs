//! These tests open the HTML report and the dashboard in a browser.

use serde_json::{Value, json};

use crate::support::agent::stock_agent_script;
use crate::support::browser::Browser;
use crate::support::checkpoint::{ALLOW_CHECKPOINT, Checkpoint};
use crate::support::http;
use crate::support::project::Project;
use crate::support::servers::{Server, Worker};
use crate::support::versions::{CLAUDE_CODE_2_1_59, CLAUDE_CODE_2_1_92};

const RED_CELL: &str = "//td[contains(@class, 'bad')]/a";

/// Fetches the JSON that the current page links to.
fn fetch_page_data(browser: &Browser) -> Value {
    let url = browser.evaluate("document.querySelector('a.data').href");
    http::get(url.as_str().unwrap()).expect_json()
}

/// Writes the HTML report of a run, and returns its URL.
fn write_report(project: &Project, run: &str, exit_code: i32) -> String {
    let report = project.run(&format!("compare {run} --format html")).expect_code(exit_code);
    project.write("report.html", report.stdout);
    format!("file://{}", project.path("report.html").display())
}

#[test]
fn a_red_cell_leads_to_its_trials_and_to_the_diff_of_the_prompts() {
    let project = Project::with_docker();
    let arms = format!("{CLAUDE_CODE_2_1_59} {CLAUDE_CODE_2_1_92}");
    project.run(&format!("run --arm {arms} --scenario bug_fix --out runs/night")).expect_code(0);
    let dashboard = Server::start_dashboard(&project, "runs");
    let browser = Browser::start(&project);

    browser.open(&dashboard.url());
    walk_from_the_list_of_runs_to_a_trial(&project, &browser);
    compare_the_arms_the_other_way_round(&browser);

    browser.open(&write_report(&project, "runs/night", 1));
    walk_through_the_offline_report(&browser);
}

/// Checks each page on the way, and that its data is what the command line reports.
fn walk_from_the_list_of_runs_to_a_trial(project: &Project, browser: &Browser) {
    let report = project.run("compare runs/night --format json").expect_code(1).json();
    let changes = &report["comparisons"][0]["changes"];
    assert!(changes.is_array(), "{report}");

    browser.assert_page_is_sound();
    assert_eq!(fetch_page_data(browser)["runs"][0]["ruling"], "regression");

    browser.follow_link("night");
    browser
        .assert_shows(&format!("{CLAUDE_CODE_2_1_92} is a regression from {CLAUDE_CODE_2_1_59}."));
    browser.assert_shows("A ~ marks an estimate");
    browser.assert_page_is_sound();
    assert_eq!(fetch_page_data(browser)["comparisons"], report["comparisons"]);

    browser.follow(RED_CELL);
    browser.assert_shows("Candidate, trial 1");
    open_the_diff_of_the_prompts(browser);
    assert_eq!(&fetch_page_data(browser)["changes"], changes);

    browser.follow(&format!("//h3/a[. = '{CLAUDE_CODE_2_1_92}']"));
    browser.press("//summary[.//b = 'Edit']");
    browser.assert_shows("old_string");
    browser.assert_page_is_sound();

    // The page has the cache's tokens beside the trial's row, where a table has them in it.
    let mut page = fetch_page_data(browser);
    page["trial"]["cache_read_tokens"] = page["cache_tokens"]["read"].clone();
    page["trial"]["cache_write_tokens"] = page["cache_tokens"]["written"].clone();
    assert_eq!(page["trial"], project.read_trials("runs/night")[1]);
}

fn compare_the_arms_the_other_way_round(browser: &Browser) {
    browser.follow_link("Compare");
    browser.evaluate(
        "document.querySelectorAll('select').forEach((menu, at) => menu.selectedIndex = 2 - at)",
    );
    browser.follow("//button");
    browser.assert_shows(&format!("{CLAUDE_CODE_2_1_92} → {CLAUDE_CODE_2_1_59}"));
}

fn walk_through_the_offline_report(browser: &Browser) {
    assert!(!browser.read_visible_text().contains("Timelines"));
    browser.follow(RED_CELL);
    browser.assert_shows("Timelines");

    browser.follow_link("What changed inside the harness");
    open_the_diff_of_the_prompts(browser);

    let files_fetched = browser.evaluate("performance.getEntriesByType('resource').length");
    assert_eq!(files_fetched, 0);
}

fn open_the_diff_of_the_prompts(browser: &Browser) {
    browser.press("//summary[code = 'pre_prompt.system']");
    let added_text = "document.querySelector('.changes details[open] .diff ins')";
    assert_eq!(browser.evaluate(&format!("{added_text}.checkVisibility()")), true);
    browser.assert_page_is_sound();
}

#[test]
fn a_viewer_with_a_token_watches_a_run_advance() {
    let mut project = Project::with_docker();
    let checkpoint = Checkpoint::set_up(&project, "");
    let leap_day = json!({"cron": "0 2 29 2 *", "baseline": "nop", "candidate": "oracle"});
    project.update_settings(json!({"schedules": {"leap": leap_day}}));
    for name in ["CANARYGRID_WORKER_TOKEN", "CANARYGRID_SUBMITTER_TOKEN", "CANARYGRID_TOKEN"] {
        project.set_env(name, "work");
    }
    project.set_env("CANARYGRID_VIEWER_TOKEN", "view");
    let coordinator = Server::start_default_coordinator(&mut project, "");

    // Nothing is served without the token, which a browser sends as a password.
    for address in ["", "runs?format=json", "workers", "file?run=a", "elsewhere"] {
        assert_eq!(coordinator.get(address).status, 401, "{address}");
    }
    let browser = Browser::start(&project);
    browser.open(&coordinator.url().replace("//", "//me:view@"));
    browser.assert_shows("No runs yet");

    project
        .run("run --arm agent.yaml --scenario task --trials 3 --out slow --detach")
        .expect_code(0);
    browser.wait_for_text("no worker is connected");
    browser.follow_link("slow-");
    browser.assert_shows("0 of 3 trials");

    // The page follows the run without being loaded again.
    browser.evaluate("window.neverReloaded = true");
    let worker = Worker::start(&project, "w", &format!("--jobs 1 {ALLOW_CHECKPOINT}"));
    checkpoint.allow_first(1);
    browser.wait_for_text("1 of 3 trials");
    checkpoint.allow_all();
    browser.wait_for_text("3 trials: 3 passed");
    assert_eq!(browser.evaluate("window.neverReloaded"), true);

    for (tab, text) in
        [("Workers", worker.name.as_str()), ("Schedules", "-02-29 02:00"), ("Trends", "No trend")]
    {
        browser.follow_link(tab);
        browser.assert_shows(text);
        browser.assert_page_is_sound();
    }
}

/// Returns markup and a terminal escape, followed by a word that says where they were put.
fn build_hostile_text(origin: &str) -> String {
    format!("<img src=x onerror=alert(1)>\x1b[31m{origin}")
}

#[track_caller]
fn assert_shows_as_text(browser: &Browser, origin: &str) {
    browser.assert_shows(&build_hostile_text(origin).replace('\x1b', r"\u{1b}"));
}

#[test]
fn markup_and_terminal_escapes_show_as_text_wherever_they_come_from() {
    const ORIGINS: [&str; 6] = ["name", "prompt", "result", "file", "grader", "reply"];

    let project = Project::with_docker();
    project.write_agent("agent.yaml", &stock_agent_script());
    let [name, prompt, result, file, grader, reply] = ORIGINS.map(build_hostile_text);
    let scenario = json!({
        "prompt": prompt,
        "success": format!("echo '{grader}'; ls; false"),
        "solution": [{"shell": format!("echo '{result}'; touch '{file}'")}, {"say": reply}],
    });
    project.write_json(&format!("tasks/{name}/scenario.yaml"), &scenario);
    project.run("run --arm nop agent.yaml --scenario tasks --out run").expect_code(0);

    let dashboard = Server::start_dashboard(&project, "run");
    let browser = Browser::start(&project);
    for url in [format!("{}/run?run=run", dashboard.url()), write_report(&project, "run", 1)] {
        browser.open(&url);
        assert_shows_as_text(&browser, "name");

        browser.follow("//table[@class = 'grid']//th/a");
        browser.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)");
        for origin in ORIGINS {
            assert_shows_as_text(&browser, origin);
        }
        assert_eq!(browser.evaluate("document.images.length"), 0);
        assert!(!browser.read_visible_text().contains('\x1b'));
        browser.assert_page_is_sound();
        assert_an_injected_script_is_refused(&browser);
    }
}

fn assert_an_injected_script_is_refused(browser: &Browser) {
    let script = "Object.assign(document.createElement('script'), {text: 'window.ran = 1'})";
    let has_run = browser.evaluate(&format!("document.body.append({script}), window.ran"));
    assert_eq!(has_run, Value::Null);
    assert!(browser.take_console_messages().to_string().contains("Content Security Policy"));
}

#[test]
fn an_address_reaches_nothing_but_the_runs_that_are_served() {
    const FILE_ADDRESS: &str = "file?run=run&arm=agent&scenario=task&trial=1&path=";

    let project = Project::with_agent("echo '<b>'", "true");
    project.run_one_trial();
    project.run("run --arm nop --scenario task --out other").expect_code(0);
    let dashboard = Server::start_dashboard(&project, "run");

    let log = dashboard.get(&format!("{FILE_ADDRESS}stdout.log"));
    assert_eq!(log.status, 200);
    assert_eq!(log.body, "<b>\n");

    let outside_the_attempt = format!("{FILE_ADDRESS}../../../../../plan.json");
    for (address, status) in [
        (outside_the_attempt.as_str(), 400),
        ("run?run=other", 404),
        ("run?run=..", 404),
        ("run", 400),
        ("trial?run=run&arm=agent&scenario=task&trial=2", 404),
        ("trial?run=run&arm=agent&scenario=task&trial=1&event=0", 404),
        ("compare?baseline=run/nobody&candidate=run", 404),
        ("runs?page=99", 200),
        ("workers", 404),
    ] {
        assert_eq!(dashboard.get(address).status, status, "{address}");
    }

    project
        .run("view nowhere --listen 127.0.0.1:0")
        .expect_code(2)
        .expect_stderr("nowhere is not a folder");
}
