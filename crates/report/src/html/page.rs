//! What every page shares: its frame, its style, and the policy that allows nothing else.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::terminal::printable_but_for;

const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/parts.css"),
    include_str!("style/charts.css"),
    include_str!("style/report.css"),
    include_str!("style/trial.css"),
);
const REFRESH: &str = include_str!("refresh.js");
const LOGO: &str = include_str!("logo.svg");

pub struct Page {
    pub title: String,
    /// Stands beside the logo.
    pub navigation: Markup,
    pub content: Markup,
    /// How long a page that is still changing waits before it fetches itself again.
    pub refresh_ms: Option<u32>,
}

/// Only our own style and script, known by their hashes, and requests to the page's own server.
pub fn content_security_policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        let [style, script] =
            [STYLE, REFRESH].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
             img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
        )
    });
    &POLICY
}

impl Page {
    pub fn render(self) -> String {
        let icon = format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(LOGO));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(content_security_policy());
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · canarygrid" }
                    link rel="icon" href=(icon);
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    header.masthead {
                        span.brand { (PreEscaped(LOGO)) "canarygrid" }
                        (self.navigation)
                    }
                    main #content data-refresh-ms=[self.refresh_ms] { (self.content) }
                    @if self.refresh_ms.is_some() {
                        p #stale role="status" hidden { "The server does not answer. Trying again." }
                        script { (PreEscaped(REFRESH)) }
                    }
                }
            }
        };
        printable_but_for(&['\n', '\t'], &page.into_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_terminal_escapes_become_text() {
        let text = "<b>\x1b[31m\u{202e}";
        let (navigation, content) = (html! {}, html! { p title=(text) { (text) } });
        let page = Page { title: text.into(), navigation, content, refresh_ms: None }.render();
        assert_eq!(page.matches(r"&lt;b&gt;\u{1b}[31m\u{202e}").count(), 3);
    }
}
