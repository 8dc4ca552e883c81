//! `bisect` and `harnesses`, on an in-house agent in a package index on loopback.

use std::io::Write;

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::project::Project;
use crate::site;

const AGENT: &str = r#"
import json, os, sys, urllib.request
body = {
    "model": "m",
    "temperature": TEMPERATURE,
    "messages": [{"role": "system", "content": "I am tiny VERSION."}, {"role": "user", "content": sys.argv[1]}],
    "tools": [{"type": "function", "function": {"name": "wait"}}],
}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), {"user-agent": "tiny/VERSION"}))
"#;

/// Releases 1.0 to 1.8. The temperature rises in 1.6; 1.4 cannot be installed, and 1.3 crashes.
fn wheel(package: &str, minor: u32) -> Vec<u8> {
    let version = format!("1.{minor}");
    let source = AGENT.replace("VERSION", &version).replace(
        "TEMPERATURE",
        ["0", "1", "crash"][if minor == 3 { 2 } else { usize::from(minor >= 6) }],
    );
    let needs = if minor == 4 { "Requires-Python: <3\n" } else { "" };
    let info = format!("{package}-{version}.dist-info");
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, text) in [
        ("tiny.py".to_owned(), source),
        (
            format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n{needs}"),
        ),
        (
            format!("{info}/WHEEL"),
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned(),
        ),
        (format!("{info}/RECORD"), String::new()),
    ] {
        archive.start_file(path, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn serve_index(package: String) -> String {
    let port = site::serve(move |path, _| {
        let name = |minor| format!("{package}-1.{minor}-py3-none-any.whl");
        match (0..9).find(|minor| path.contains(&name(*minor))) {
            Some(minor) => wheel(&package, minor),
            None => (0..9)
                .map(|minor| format!("<a href=\"/{0}\">{0}</a>", name(minor)))
                .collect::<String>()
                .into(),
        }
    });
    format!("http://127.0.0.1:{port}/simple")
}

#[test]
fn bisect_steps_around_broken_releases_and_prune_removes_the_rest() {
    let name = format!("tiny{}", std::process::id());
    let mut project = Project::new();
    project.env.push(("PIP_INDEX_URL", serve_index(name.clone())));
    project.env.push(("no_proxy", "127.0.0.1".to_owned()));
    let command = ["{bundle}/bin/python", "-m", "tiny", "{prompt}"];
    project.write(
        "tiny.yaml",
        &json!({"name": name, "install": {"pypi": {"package": name, "dependencies": false}}, "command": command})
            .to_string(),
    );

    project.run("harnesses versions tiny.yaml").exits(0).prints("1.0\n1.1\n");
    let found = project
        .run("bisect tiny.yaml --good 1.0 --bad latest --when sampling.temperature --format json")
        .exits(0)
        .json();
    assert_eq!(
        (&found["last_good"], &found["first_bad"], &found["exact"]),
        (&json!("1.5"), &json!("1.6"), &json!(true))
    );
    assert_eq!(
        (&found["skipped"][0]["version"], &found["skipped"][1]["version"]),
        (&json!("1.4"), &json!("1.3"))
    );

    // These two differ only in their version stamp.
    project.run("diff tiny.yaml@1.0 tiny.yaml@1.5").exits(0).prints("NO CHANGE");
    project
        .run("bisect tiny.yaml --good 1.0 --bad 1.5 --when tokens_in")
        .exits(2)
        .says("is the same in 1.0 and 1.5");

    project.run("harnesses list").prints("1.0, 1.3, 1.5, 1.6, 1.8");
    project.run(&format!("harnesses prune {name}")).exits(0).prints(&format!("removed {name}@1.5"));
    assert!(!project.run("harnesses list").stdout.contains(&name));
}

#[test]
#[ignore = "installs several versions"]
fn bisect_finds_the_effort_cut_and_the_prompts_growth() {
    let ends = |when: &str| {
        let arguments = format!(
            "bisect claude-code --good 2.1.1 --bad 2.1.92 --when {when} --model claude-opus-4-6 --format json"
        );
        let found = Project::new().run(&arguments).exits(0).json();
        assert!(found["tried"].as_array().unwrap().len() <= 8, "{found}");
        [&found["last_good"], &found["first_bad"]]
            .map(|version| version.as_str().unwrap()[4..].parse::<u32>().unwrap())
    };
    // An index may have gaps, so only the range is known.
    assert!(matches!(ends("sampling.effort"), [59..=70, 60..=71]));
    assert!(matches!(ends("tokens_in"), [..92, ..=92]));
}
