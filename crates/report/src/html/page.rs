//! This module wraps the content of a page in a whole HTML document, with the style sheets, the
//! logo, the refresh script and the content security policy.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use canarygrid_analysis::escape_unprintable;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/parts.css"),
    include_str!("style/charts.css"),
    include_str!("style/report.css"),
    include_str!("style/trial.css"),
);
const REFRESH_SCRIPT: &str = include_str!("refresh.js");
const LOGO: &str = include_str!("logo.svg");

/// The parts of an HTML document that differ from one page to another.
pub struct Page {
    /// The browser shows this as the title of its tab.
    pub title: String,
    /// This is shown at the top of the page, beside the logo.
    pub navigation: Markup,
    /// This is the main part of the page.
    pub content: Markup,
    /// If this is set, the page fetches itself again after so many milliseconds.
    pub refresh_ms: Option<u32>,
}

impl Page {
    /// Renders the whole HTML document.
    pub fn render(self) -> String {
        let document = html! {
            (DOCTYPE)
            html lang="en" { (self.render_head()) (self.render_body()) }
        };
        escape_unprintable(&document.into_string(), &['\n', '\t'])
    }

    fn render_head(&self) -> Markup {
        let icon = format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(LOGO));
        html! {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(content_security_policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (self.title) " · canarygrid" }
                link rel="icon" href=(icon);
                style { (PreEscaped(STYLE)) }
            }
        }
    }

    fn render_body(&self) -> Markup {
        html! {
            body {
                a.skip href="#content" { "Skip to the content" }
                header.masthead {
                    span.brand { (PreEscaped(LOGO)) "canarygrid" }
                    (self.navigation)
                }
                main #content data-refresh-ms=[self.refresh_ms] { (self.content) }
                @if self.refresh_ms.is_some() {
                    p #stale role="status" hidden { "The server does not answer. Trying again." }
                    script { (PreEscaped(REFRESH_SCRIPT)) }
                }
            }
        }
    }
}

/// Returns the content security policy of every page. It allows only our own style and script,
/// which it names by their hashes, and requests to the page's own server.
pub fn content_security_policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        let style = BASE64_STANDARD.encode(Sha256::digest(STYLE));
        let script = BASE64_STANDARD.encode(Sha256::digest(REFRESH_SCRIPT));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
             img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
        )
    });
    &POLICY
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_control_characters_are_escaped_in_titles_attributes_and_text() {
        let text = "<b>\x1b[31m\u{202e}";
        let page = Page {
            title: text.into(),
            navigation: html! {},
            content: html! { p title=(text) { (text) } },
            refresh_ms: None,
        };
        assert_eq!(page.render().matches(r"&lt;b&gt;\u{1b}[31m\u{202e}").count(), 3);
    }
}
