//! Real Chromium, driven over WebDriver.

use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use crate::project::{Project, eventually};
use crate::servers::{Server, free_port};

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const ENTER: &str = "\u{e007}";

pub(crate) struct Browser {
    session: String,
    _driver: Server,
}

/// Gives the status and the body.
pub(crate) fn request(method: Method, url: &str, body: Option<Value>) -> (u16, String) {
    #[expect(deprecated, reason = "it is the provider that the binary uses")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let request = reqwest::Client::builder().no_proxy().build().unwrap().request(method, url);
        let response = body.iter().fold(request, |it, body| it.json(body)).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    })
}

#[track_caller]
fn post(url: &str, body: Value) -> Value {
    let (status, answer) = request(Method::POST, url, Some(body.clone()));
    assert_eq!(status, 200, "{body}: {answer:.500}");
    serde_json::from_str::<Value>(&answer).unwrap()["value"].take()
}

impl Browser {
    pub(crate) fn start(project: &Project) -> Self {
        let (port, mut command) = (free_port(), Command::new("chromedriver"));
        command.arg(format!("--port={port}")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", project.path("browser"));
        let driver = Server::listening(project, port, &mut command);
        let arguments = [
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--window-size=1280,900",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let wanted = json!({
            "goog:chromeOptions": {"args": arguments}, "goog:loggingPrefs": {"browser": "ALL"},
        });
        let url = format!("{}/session", driver.url());
        let session = post(&url, json!({"capabilities": {"alwaysMatch": wanted}}));
        Self {
            session: format!("{url}/{}", session["sessionId"].as_str().unwrap()),
            _driver: driver,
        }
    }

    #[track_caller]
    fn order(&self, path: &str, body: Value) -> Value {
        post(&format!("{}/{path}", self.session), body)
    }

    pub(crate) fn open(&self, url: &str) {
        self.order("url", json!({"url": url}));
    }

    #[track_caller]
    pub(crate) fn evaluate(&self, expression: &str) -> Value {
        self.order("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// Only what can be seen.
    pub(crate) fn text(&self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn shows(&self, text: &str) {
        let seen = self.text();
        assert!(seen.contains(text), "no {text:?} in:\n{seen}");
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, text: &str) {
        eventually(|| self.text().contains(text));
    }

    /// By keyboard, which also shows that the element can be reached that way.
    #[track_caller]
    pub(crate) fn press(&self, xpath: &str) {
        let found = self.order("element", json!({"using": "xpath", "value": xpath}));
        let element = found[ELEMENT].as_str().unwrap();
        self.order(&format!("element/{element}/value"), json!({"text": ENTER}));
    }

    #[track_caller]
    pub(crate) fn follow(&self, link: &str) {
        let before = self.evaluate("location.href");
        self.press(link);
        eventually(|| {
            self.evaluate("location.href") != before
                && self.evaluate("document.readyState") == "complete"
        });
    }

    /// What the console has logged since this was last asked.
    pub(crate) fn complaints(&self) -> Value {
        self.order("se/log", json!({"type": "browser"}))
    }

    /// Nothing was refused by the policy, nothing threw, and a phone need not scroll sideways.
    #[track_caller]
    pub(crate) fn finds_no_fault(&self) {
        assert_eq!(self.complaints(), json!([]));
        let devtools = |cmd: &str, params: Value| {
            self.order("goog/cdp/execute", json!({"cmd": cmd, "params": params}))
        };
        let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false});
        devtools("Emulation.setDeviceMetricsOverride", phone);
        let width = self.evaluate("document.documentElement.scrollWidth").as_u64().unwrap();
        assert!(width <= 360, "{} is {width} wide", self.evaluate("location.href"));
        devtools("Emulation.clearDeviceMetricsOverride", json!({}));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        request(Method::DELETE, &self.session, None);
    }
}
