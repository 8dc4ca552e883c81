//! An in-house agent, in a package index on loopback.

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

/// Releases 1.0 to 1.8. 1.3 crashes, and 1.4 cannot be installed. The temperature rises in 1.6,
/// and the prompt grows a little in 1.8.
fn wheel(package: &str, minor: u32) -> Vec<u8> {
    let version = format!("1.{minor}");
    let source = AGENT
        .replace("tiny VERSION", if minor == 8 { "ever so tiny VERSION" } else { "tiny VERSION" })
        .replace("VERSION", &version)
        .replace(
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

/// Writes `tiny.yaml`, and gives the harness's name, which no other test has.
pub(crate) fn publish_tiny(project: &mut Project) -> String {
    let name = format!("tiny{:.8}", uuid::Uuid::new_v4().to_string());
    project.env.push(("PIP_INDEX_URL", serve_index(name.clone())));
    project.env.push(("no_proxy", "127.0.0.1".to_owned()));
    let command = ["{bundle}/bin/python", "-m", "tiny", "{prompt}"];
    project.write(
        "tiny.yaml",
        &json!({"name": name, "install": {"pypi": {"package": name, "dependencies": false}}, "command": command})
            .to_string(),
    );
    name
}
