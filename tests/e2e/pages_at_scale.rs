//! Pages of a long trial and of a year's runs stay small, and so does their server.

use std::fs;

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::project::Project;
use crate::servers::Server;

fn rewrite(project: &Project, file: &str, change: impl FnOnce(&mut Value)) {
    let mut document = serde_json::from_str(&project.read(file)).unwrap();
    change(&mut document);
    project.write(file, &document.to_string());
}

/// Copies `run` into `folder` once for each night, with a release every thirtieth.
fn nights(project: &Project, folder: &str, count: i64) {
    let files = project.files("run", "");
    for night in 0..count {
        let copy = format!("{folder}/night-{night}");
        for file in &files {
            let path = project.path(&copy).join(file.strip_prefix(project.path("run")).unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::copy(file, path).unwrap();
        }
        rewrite(project, &format!("{copy}/plan.json"), |plan| {
            plan["id"] = json!(uuid::Uuid::new_v4());
            plan["created_at"] = json!(jiff::Timestamp::from_second(night * 86_400).unwrap());
            plan["schedule"] = json!("nightly");
            plan["arms"][1]["version"] = json!(format!("1.{}", night / 30));
        });
    }
}

fn peak_memory_kb(server: &Server) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
fn a_year_of_nights_has_its_releases_marked_and_is_not_held_in_memory() {
    let project = Project::with_agent("head -c 100000 /dev/zero | tr '\\0' x", "true");
    project.run("run --arm nop agent.yaml --scenario task --out run").exits(0);
    let transcript = "run/trials/agent/task/1/attempt-1/transcript.json";
    rewrite(&project, transcript, |it| it["steps"][0]["message"] = json!("x".repeat(200_000)));
    nights(&project, "month", 30);
    nights(&project, "year", 365);
    project.write("year/damaged/plan.json", "{");

    let [month, year] = ["month", "year"].map(|folder| Server::view(&project, folder));
    let browser = Browser::start(&project);
    for view in [&month, &year] {
        browser.open(&format!("{}/trends", view.url()));
        crate::project::eventually(|| !browser.text().contains("Reading"));
        assert_eq!(view.json("runs?")["runs"].as_array().unwrap().len(), 30);
    }
    browser.shows("agent 1.11 → 1.12");
    browser.finds_no_fault();
    let trends = year.json("trends?");
    assert_eq!(
        [&trends["runs"], &trends["changes"]].map(|it| it.as_array().unwrap().len()),
        [365, 12]
    );
    // The year's transcripts come to 73 MB.
    assert!(peak_memory_kb(&year) < peak_memory_kb(&month) + 20_000);
    assert!(year.json("runs?page=13")["runs"][5]["error"].as_str().unwrap().contains("plan.json"));

    browser.follow("//a[. = 'Compare with the run before']");
    browser.shows("agent (baseline) → agent (candidate)");
    // A trend reads what was kept of each run, and none of its trials.
    fs::remove_dir_all(project.path("year/night-7/trials")).unwrap();
    assert_eq!(year.json("trends?"), trends);
}

#[test]
fn a_trial_of_5000_steps_is_shown_a_part_at_a_time() {
    let project = Project::with_agent("true", "true");
    project.run("run --arm agent.yaml agent.yaml --scenario task --out run").exits(0);
    let step = |number: usize, result: &str| {
        json!({
            "step_id": number, "source": "agent", "message": "Next.",
            "tool_calls": [{"tool_call_id": "c", "function_name": "bash",
                "arguments": {"command": format!("make part-{number}")}, "extra": {"family": "shell"}}],
            "observation": {"results": [{"source_call_id": "c", "content": result.repeat(500)}]},
        })
    };
    for (transcript, turn) in project.files("run", "transcript.json").iter().zip([0, 4321]) {
        let steps = (1..=5000).map(|it| step(it, if it == turn { "no\n" } else { "ok\n" }));
        rewrite(&project, transcript.to_str().unwrap(), |it| it["steps"] = steps.collect());
    }

    let view = Server::view(&project, "run");
    let (status, page) = view.get("trial?run=run&arm=agent&scenario=task&trial=1&row=10000");
    assert_eq!(status, 200);
    assert!(page.contains("make part-5000") && page.len() < 300_000, "{}", page.len());
    let sides = "baseline=run/agent&baseline_trial=1&candidate=run/agent%232&candidate_trial=1";
    let pair = view.json(&format!("pair?scenario=task&{sides}"));
    assert_eq!((&pair["divergence"], &pair["window"]["first"]), (&json!(8641), &json!(8600)));
    assert!(project.run("compare run --format html").stdout.len() < 1_000_000);
}
