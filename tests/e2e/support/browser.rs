//! This module drives a real Chromium through `chromedriver`, over the WebDriver protocol.

use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::http;
use crate::support::project::Project;
use crate::support::servers::{Server, find_free_port};
use crate::support::wait::wait_until;

/// WebDriver returns the ID of an element under this fixed key.
const ELEMENT_ID_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

/// WebDriver uses this character for the Enter key.
const ENTER_KEY: &str = "\u{e007}";

/// A page must fit a screen that is this many pixels wide.
const PHONE_WIDTH: u64 = 360;

const CHROMIUM_FLAGS: [&str; 5] = [
    "--headless",
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--window-size=1280,900",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// One browser window, which can reach only loopback and local files.
pub(crate) struct Browser {
    session_url: String,
    _driver: Server,
}

impl Browser {
    /// Starts a browser whose profile is in the project's folder.
    pub(crate) fn start(project: &Project) -> Self {
        let port = find_free_port();
        let mut command = Command::new("chromedriver");
        command.arg(format!("--port={port}")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", project.path("browser"));
        let driver = Server::start(project, port, &mut command);

        let options = json!({
            "goog:chromeOptions": {"args": CHROMIUM_FLAGS},
            "goog:loggingPrefs": {"browser": "ALL"},
        });
        let sessions_url = format!("{}/session", driver.url());
        let session = post(&sessions_url, &json!({"capabilities": {"alwaysMatch": options}}));
        let session_url = format!("{sessions_url}/{}", session["sessionId"].as_str().unwrap());
        Self { session_url, _driver: driver }
    }

    /// Loads a page.
    pub(crate) fn open(&self, url: &str) {
        self.send_command("url", json!({"url": url}));
    }

    /// Returns the value of a JavaScript expression in the current page.
    #[track_caller]
    pub(crate) fn evaluate(&self, expression: &str) -> Value {
        let script = format!("return {expression}");
        self.send_command("execute/sync", json!({"script": script, "args": []}))
    }

    /// Returns the text that a reader can see on the page.
    pub(crate) fn read_visible_text(&self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap().to_owned()
    }

    /// Fails the test unless the page shows `text`.
    #[track_caller]
    pub(crate) fn assert_shows(&self, text: &str) {
        let visible = self.read_visible_text();
        assert!(visible.contains(text), "no {text:?} in:\n{visible}");
    }

    /// Waits until the page shows `text`.
    #[track_caller]
    pub(crate) fn wait_for_text(&self, text: &str) {
        wait_until(&format!("the page shows {text:?}"), || self.read_visible_text().contains(text));
    }

    /// Presses Enter on an element. Unlike a click, this proves that a keyboard can reach it.
    #[track_caller]
    pub(crate) fn press(&self, xpath: &str) {
        let element = self.send_command("element", json!({"using": "xpath", "value": xpath}));
        let id = element[ELEMENT_ID_KEY].as_str().unwrap();
        self.send_command(&format!("element/{id}/value"), json!({"text": ENTER_KEY}));
    }

    /// Presses Enter on a link or a button, and waits until the next page has loaded.
    #[track_caller]
    pub(crate) fn follow(&self, xpath: &str) {
        let previous_url = self.evaluate("location.href");
        self.press(xpath);
        wait_until("the next page has loaded", || {
            self.evaluate("location.href") != previous_url
                && self.evaluate("document.readyState") == "complete"
        });
    }

    /// Follows the first link that contains `text`.
    #[track_caller]
    pub(crate) fn follow_link(&self, text: &str) {
        self.follow(&format!("//a[contains(., '{text}')]"));
    }

    /// Returns the messages that the console has logged since the last call.
    pub(crate) fn take_console_messages(&self) -> Value {
        self.send_command("se/log", json!({"type": "browser"}))
    }

    /// Fails the test if a script threw an error, if the content security policy refused
    /// something, or if a phone would have to scroll sideways.
    #[track_caller]
    pub(crate) fn assert_page_is_sound(&self) {
        assert_eq!(self.take_console_messages(), json!([]));

        let phone =
            json!({"width": PHONE_WIDTH, "height": 700, "deviceScaleFactor": 1, "mobile": false});
        self.send_devtools_command("Emulation.setDeviceMetricsOverride", phone);
        let width = self.evaluate("document.documentElement.scrollWidth").as_u64().unwrap();
        assert!(width <= PHONE_WIDTH, "{} is {width} wide", self.evaluate("location.href"));
        self.send_devtools_command("Emulation.clearDeviceMetricsOverride", json!({}));
    }

    fn send_devtools_command(&self, name: &str, parameters: Value) {
        self.send_command("goog/cdp/execute", json!({"cmd": name, "params": parameters}));
    }

    #[track_caller]
    fn send_command(&self, path: &str, body: Value) -> Value {
        post(&format!("{}/{path}", self.session_url), &body)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Killing the driver alone would leave Chromium running.
        http::send(Method::DELETE, &self.session_url, None).ok();
    }
}

/// Sends a WebDriver command, and returns its result.
#[track_caller]
fn post(url: &str, body: &Value) -> Value {
    let reply = http::send(Method::POST, url, Some(body)).unwrap();
    assert_eq!(reply.status, 200, "{body}: {:.500}", reply.body);
    reply.expect_json()["value"].take()
}
