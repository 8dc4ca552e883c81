//! These tests run the gate across real upgrades that hurt their users, which `tests/backtest.yaml`
//! lists, and across versions that did not change. `make backtest` runs the slow ones.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::versions::{CLAUDE_CODE_2_1_92, CLAUDE_CODE_2_1_358, NEW_CODEX};

/// A gate with every probe takes minutes, and much longer beside other tests.
const GATE_TIMEOUT: Duration = Duration::from_hours(2);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Upgrade {
    baseline: String,
    candidate: String,
    model: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    regressions: Vec<Regression>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Regression {
    source: String,
    what: String,
    probe: Option<String>,
    says: Option<String>,
    does_not_block: Option<String>,
}

/// What one gate concluded.
struct Report {
    json: Value,
    text: String,
}

fn read_upgrades() -> Vec<Upgrade> {
    serde_saphyr::from_str(include_str!("../backtest.yaml")).unwrap()
}

impl Upgrade {
    fn between(baseline: &str, candidate: &str) -> Self {
        let (baseline, candidate) = (baseline.to_owned(), candidate.to_owned());
        Self { baseline, candidate, model: None, args: Vec::new(), regressions: Vec::new() }
    }

    /// Runs the gate in the folder `out`, with `options` added to its command.
    fn run_gate(&self, project: &Project, out: &str, options: &str) -> Report {
        let describe_arm =
            |release: &str| json!({"harness": release, "model": self.model, "args": self.args});
        let arms =
            json!({"old": describe_arm(&self.baseline), "new": describe_arm(&self.candidate)});
        project.update_settings(json!({"arms": arms}));

        let gate =
            format!("gate --baseline old --candidate new --out {out} --format json {options}");
        let json = project.start(&gate).wait_at_most(GATE_TIMEOUT).json();
        Report { json, text: project.run(&format!("compare {out}")).stdout }
    }
}

impl Report {
    fn find_probe(&self, name: &str) -> &Value {
        let mut probes = self.json["probes"].as_array().unwrap().iter();
        probes.find(|probe| probe["probe"] == name).unwrap_or_else(|| panic!("{name} did not run"))
    }

    /// Returns whether the gate blocks, and has this regression among its reasons.
    fn blocks_for(&self, regression: &Regression) -> bool {
        let comparisons = self.json["comparisons"].as_array().unwrap().iter();
        let mut blocked = comparisons.filter(|comparison| comparison["verdict"] == "regression");
        match (&regression.probe, &regression.says) {
            (Some(probe), _) => {
                blocked.next().is_some() && self.find_probe(probe)["regression"] == true
            }
            (None, words) => blocked.any(|comparison| {
                comparison["reasons"].to_string().contains(words.as_ref().unwrap())
            }),
        }
    }

    fn names(&self, regression: &Regression) -> bool {
        match &regression.probe {
            Some(probe) => self.find_probe(probe)["status"] == "unstable",
            None => self.text.contains(regression.says.as_ref().unwrap()),
        }
    }
}

#[test]
#[ignore = "runs every probe on twenty versions"]
fn the_default_gate_blocks_each_regression_for_its_own_reason() {
    // The gates share a project, so a version that was a candidate is not probed again.
    let project = Project::with_docker();
    let (mut total, mut blocked, mut failures) = (0, 0, Vec::new());
    for (index, upgrade) in read_upgrades().iter().enumerate() {
        let report = upgrade.run_gate(&project, &format!("run-{index}"), "");
        println!("{} to {}", upgrade.baseline, upgrade.candidate);

        for regression in &upgrade.regressions {
            let blocks = report.blocks_for(regression);
            let is_named = regression.does_not_block.is_some() && report.names(regression);
            let result = if blocks {
                "blocked"
            } else if is_named {
                "named"
            } else {
                "MISSED"
            };
            println!("  {result}: {} ({})", regression.what, regression.source);

            total += 1;
            blocked += usize::from(blocks);
            if !blocks && !is_named {
                failures.push(format!("{} is missed:\n{}", regression.what, report.text));
            }
        }
    }
    println!("{blocked} of {total} regressions block");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// This runs only the probes that should be lost, so that it is quick enough for every commit.
#[test]
fn a_few_real_regressions_block() {
    let upgrades = read_upgrades();
    let upgrade = upgrades.iter().find(|upgrade| upgrade.baseline == "claude-code@2.1.59").unwrap();
    let probes: Vec<&String> = upgrade.regressions.iter().flat_map(|row| &row.probe).collect();
    let project = Project::with_docker();
    project.update_settings(json!({"probes": {"only": probes}}));

    let report = upgrade.run_gate(&project, "run", "--scenario single_function --route proxy");

    for regression in &upgrade.regressions {
        assert!(report.blocks_for(regression), "{} is missed:\n{}", regression.what, report.text);
    }
}

#[test]
#[ignore = "runs every probe on two versions"]
fn a_harmless_upgrade_passes() {
    let upgrade = Upgrade::between("claude-code@2.1.91", CLAUDE_CODE_2_1_92);
    let report = upgrade.run_gate(&Project::with_docker(), "run", "");
    assert_eq!(report.json["verdict"], "pass", "{}", report.text);
}

/// Both harnesses run at once, so each is the other's load. Each gate probes its candidate anew, and
/// compares that with the findings that the gates before it have kept, as a team's gates would.
#[test]
#[ignore = "runs every probe eleven times on two harnesses"]
fn a_version_passes_against_itself_ten_times_of_ten() {
    std::thread::scope(|scope| {
        for release in [CLAUDE_CODE_2_1_358, NEW_CODEX] {
            scope.spawn(move || {
                let (project, upgrade) =
                    (Project::with_docker(), Upgrade::between(release, release));
                for round in 1..=10 {
                    let report = upgrade.run_gate(&project, &format!("run-{round}"), "");
                    assert_eq!(report.json["verdict"], "pass", "{}", report.text);
                    println!("{release} passes against itself, {round} of 10");
                }
            });
        }
    });
}
