//! This module serves a Python package index on loopback, with nine releases of the stock agent.
//!
//! | Release | What is special about it |
//! |---|---|
//! | 1.3 | It crashes. |
//! | 1.4 | It cannot be installed. |
//! | 1.6 | The temperature rises, and stays there. |
//! | 1.8 | The system prompt grows a little. |
//!
//! Apart from that, the releases differ only in the version that they report. A test may hold back
//! the later ones, and publish them as it goes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use serde_json::json;

use crate::support::agent::StockAgent;
use crate::support::archive::build_zip;
use crate::support::http::{self, HttpResponse};
use crate::support::project::Project;

const LAST_MINOR: u32 = 8;
const CRASHING_MINOR: u32 = 3;
const UNINSTALLABLE_MINOR: u32 = 4;
const HIGHER_TEMPERATURE_MINOR: u32 = 6;
const LONGER_PROMPT_MINOR: u32 = 8;

/// A running package index, which has one package.
pub(crate) struct PackageIndex {
    /// This names both the package and the harness. It is random, because installed harnesses
    /// are shared by all the tests that use the Docker engine.
    pub(crate) harness: String,
    requests: Arc<AtomicUsize>,
    newest_minor: Arc<AtomicU32>,
}

impl PackageIndex {
    /// Starts the index, makes it the project's only one, and writes the manifest `tiny.yaml`.
    pub(crate) fn start(project: &mut Project) -> Self {
        let harness = format!("tiny{:.8}", uuid::Uuid::new_v4().to_string());
        let requests = Arc::new(AtomicUsize::new(0));

        let package = harness.clone();
        let counter = Arc::clone(&requests);
        let newest_minor = Arc::new(AtomicU32::new(LAST_MINOR));
        let newest = Arc::clone(&newest_minor);
        let port = http::serve(move |request| {
            counter.fetch_add(1, Ordering::SeqCst);
            answer(&package, &request.target, newest.load(Ordering::SeqCst))
        });
        project.set_env("PIP_INDEX_URL", format!("http://127.0.0.1:{port}/simple"));
        project.set_env("no_proxy", "127.0.0.1");

        let manifest = json!({
            "name": harness,
            "install": {"pypi": {"package": harness, "dependencies": false}},
            "command": ["{bundle}/bin/python", "-m", "tiny", "{prompt}"],
        });
        project.write_json("tiny.yaml", &manifest);
        Self { harness, requests, newest_minor }
    }

    /// Makes release `1.minor` the newest that the index has.
    pub(crate) fn publish_up_to(&self, minor: u32) {
        self.newest_minor.store(minor, Ordering::SeqCst);
    }

    /// Returns how many requests the index has received.
    pub(crate) fn request_count(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

/// Returns the wheel that `target` names, or else a page of links to all the wheels.
fn answer(package: &str, target: &str, newest_minor: u32) -> HttpResponse {
    let mut links = String::new();
    for minor in 0..=newest_minor {
        let file_name = format!("{package}-1.{minor}-py3-none-any.whl");
        if target.contains(&file_name) {
            return HttpResponse::bytes(build_wheel(package, minor));
        }
        let python = if minor == UNINSTALLABLE_MINOR { "&lt;3" } else { "&gt;=3" };
        links +=
            &format!("<a href=\"/{file_name}\" data-requires-python=\"{python}\">{file_name}</a>");
    }
    HttpResponse::new("text/html", links)
}

fn build_wheel(package: &str, minor: u32) -> Vec<u8> {
    let mut metadata = format!("Metadata-Version: 2.1\nName: {package}\nVersion: 1.{minor}\n");
    if minor == UNINSTALLABLE_MINOR {
        metadata += "Requires-Python: <3\n";
    }
    let wheel_info = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n";
    let info_folder = format!("{package}-1.{minor}.dist-info");
    build_zip(&[
        ("tiny.py", &build_program(minor)),
        (&format!("{info_folder}/METADATA"), &metadata),
        (&format!("{info_folder}/WHEEL"), wheel_info),
        (&format!("{info_folder}/RECORD"), ""),
    ])
}

fn build_program(minor: u32) -> String {
    if minor == CRASHING_MINOR {
        return "raise RuntimeError('this release is broken')".to_owned();
    }
    let mut agent = StockAgent {
        instructions: format!("I am tiny 1.{minor}."),
        user_agent: format!("tiny/1.{minor}"),
        ..StockAgent::default()
    };
    if minor >= HIGHER_TEMPERATURE_MINOR {
        agent.temperature = 1;
    }
    if minor >= LONGER_PROMPT_MINOR {
        agent.instructions += " Be <b>kind</b>.";
    }
    agent.to_python()
}
