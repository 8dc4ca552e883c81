//! These tests check that pages, and the server's memory, stay small for a very long trial and for
//! a year of runs.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::project::Project;
use crate::support::servers::Server;
use crate::support::wait::wait_until;

const SECONDS_PER_DAY: i64 = 86_400;
const NIGHTS_PER_RELEASE: i64 = 30;
const RUNS_PER_PAGE: usize = 30;

/// Serving a year of runs may take this much more memory than serving a month of them.
/// The year's transcripts come to 73 MB.
const EXTRA_MEMORY_LIMIT_KB: u64 = 20_000;

fn edit_json(project: &Project, file: &str, edit: impl FnOnce(&mut Value)) {
    let mut document = project.read_json(file);
    edit(&mut document);
    project.write_json(file, &document);
}

/// Copies the run in `run` into `folder` once for each night, as if a schedule had made it.
fn copy_as_nightly_runs(project: &Project, folder: &str, nights: i64) {
    let files = project.find_files("run", "");
    for night in 0..nights {
        let copy = format!("{folder}/night-{night}");
        for file in &files {
            let relative = file.strip_prefix(project.path("run")).unwrap();
            project.write(&format!("{copy}/{}", relative.display()), fs::read(file).unwrap());
        }
        edit_json(project, &format!("{copy}/plan.json"), |plan| {
            plan["id"] = json!(uuid::Uuid::new_v4());
            plan["created_at"] = json!(Timestamp::from_second(night * SECONDS_PER_DAY).unwrap());
            plan["schedule"] = json!("nightly");
            plan["arms"][1]["version"] = json!(format!("1.{}", night / NIGHTS_PER_RELEASE));
        });
    }
}

fn read_peak_memory_kb(server: &Server) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
fn a_year_of_nightly_runs_has_its_releases_marked_and_is_not_held_in_memory() {
    let project = Project::with_agent(r"head -c 100000 /dev/zero | tr '\0' x", "true");
    project.run("run --arm nop agent.yaml --scenario task --out run").expect_code(0);
    edit_json(&project, "run/trials/agent/task/1/attempt-1/transcript.json", |transcript| {
        transcript["steps"][0]["message"] = json!("x".repeat(200_000));
    });
    copy_as_nightly_runs(&project, "month", 30);
    copy_as_nightly_runs(&project, "year", 365);
    project.write("year/damaged/plan.json", "{");

    let month = Server::start_dashboard(&project, "month");
    let year = Server::start_dashboard(&project, "year");
    let browser = Browser::start(&project);
    for dashboard in [&month, &year] {
        browser.open(&format!("{}/trends", dashboard.url()));
        wait_until("every run is read", || !browser.read_visible_text().contains("Reading"));
        assert_eq!(dashboard.get_json("runs")["runs"].as_array().unwrap().len(), RUNS_PER_PAGE);
    }

    // The year's trend has every run and every release, and takes little more memory than a month.
    browser.assert_shows("agent 1.11 → 1.12");
    browser.assert_page_is_sound();
    let trends = year.get_json("trends");
    assert_eq!(trends["runs"].as_array().unwrap().len(), 365);
    assert_eq!(trends["changes"].as_array().unwrap().len(), 12);
    assert!(read_peak_memory_kb(&year) < read_peak_memory_kb(&month) + EXTRA_MEMORY_LIMIT_KB);

    // The damaged run is listed last, with its error.
    let last_page = year.get_json("runs?page=13");
    assert!(last_page["runs"][5]["error"].as_str().unwrap().contains("plan.json"), "{last_page}");

    browser.follow("//a[. = 'Compare with the run before']");
    browser.assert_shows(" (baseline) → agent@1.12 (candidate)");

    // A trend reads only the stored summary of each run, and none of its trials.
    fs::remove_dir_all(project.path("year/night-7/trials")).unwrap();
    assert_eq!(year.get_json("trends"), trends);
}

/// Builds 5,000 ATIF steps that each run one command. `failing_step` prints something else.
fn build_long_trial(failing_step: Option<usize>) -> Value {
    let mut steps = Vec::new();
    for number in 1..=5000 {
        let output_line = if failing_step == Some(number) { "no\n" } else { "ok\n" };
        steps.push(json!({
            "step_id": number,
            "source": "agent",
            "message": "Next.",
            "tool_calls": [{
                "tool_call_id": "c",
                "function_name": "bash",
                "arguments": {"command": format!("make part-{number}")},
                "extra": {"family": "shell"},
            }],
            "observation": {"results": [{"source_call_id": "c", "content": output_line.repeat(500)}]},
        }));
    }
    Value::Array(steps)
}

#[test]
fn a_trial_of_5000_steps_is_shown_one_part_at_a_time() {
    let project = Project::with_agent("true", "true");
    project.run("run --arm agent.yaml agent.yaml --scenario task --out run").expect_code(0);
    for (arm, failing_step) in [("agent", None), ("agent#2", Some(4321))] {
        let file = format!("run/trials/{arm}/task/1/attempt-1/transcript.json");
        edit_json(&project, &file, |transcript| {
            transcript["steps"] = build_long_trial(failing_step)
        });
    }
    let dashboard = Server::start_dashboard(&project, "run");

    // Each step takes two rows, so this asks for the end of the trial.
    let page = dashboard.get("trial?run=run&arm=agent&scenario=task&trial=1&row=10000");
    assert_eq!(page.status, 200);
    assert!(page.body.contains("make part-5000"));
    assert!(page.body.len() < 300_000, "{}", page.body.len());

    // Two trials side by side open at the part where they diverge.
    let pair = dashboard.get_json(
        "pair?scenario=task&baseline=run/agent&baseline_trial=1\
         &candidate=run/agent%232&candidate_trial=1",
    );
    assert_eq!(pair["divergence"], 8641);
    assert_eq!(pair["window"]["first"], 8600);

    let report = project.run("compare run --format html").expect_code(0).expect_stdout("</html>");
    assert!(report.stdout.len() < 1_000_000, "{}", report.stdout.len());
}
