//! From a request to a view, and from a view to a page or to JSON.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use canarygrid_report::html::{Page, content_security_policy};
use maud::{Markup, html};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::Site;
use crate::problem::{Problem, Result};
use crate::views::{
    Address, Answer, Compare, File, Format, Pair, Report, Runs, Schedules, Trends, Trial, View,
    Workers, empty,
};

/// The version of every view's JSON.
const FORMAT: u32 = 1;
/// Others wait their turn, which bounds memory however many are looking.
const VIEWS_AT_ONCE: usize = 4;

struct Server {
    site: Arc<Site>,
    turns: Arc<Semaphore>,
}

pub(crate) fn routes(site: Arc<Site>) -> Router {
    let server = Arc::new(Server { site, turns: Arc::new(Semaphore::new(VIEWS_AT_ONCE)) });
    Router::new().fallback(get(serve)).with_state(server)
}

async fn serve(State(server): State<Arc<Server>>, uri: Uri) -> Response {
    let turn = Arc::clone(&server.turns).acquire_owned().await;
    let respond = move || {
        let _turn = turn;
        server.site.respond(&uri)
    };
    let answered = tokio::task::spawn_blocking(respond).await;
    let headers = [
        (CONTENT_SECURITY_POLICY, content_security_policy()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "deny"),
        (CACHE_CONTROL, "private, no-cache"),
    ];
    (headers, answered.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)).into_response()
}

impl Site {
    fn respond(&self, uri: &Uri) -> Response {
        let (path, query) = (uri.path().trim_start_matches('/'), uri.query().unwrap_or_default());
        let wants_json = query.split('&').any(|parameter| parameter == "format=json");
        let format = if wants_json { Format::Json } else { Format::Html };
        let (status, view) = match self.answer(path, query, format) {
            Ok(Answer::View(view)) => (StatusCode::OK, view),
            Ok(Answer::Text(bytes)) => {
                return ([(CONTENT_TYPE, "text/plain; charset=utf-8")], bytes).into_response();
            }
            Err(problem) => (problem.status, explain(&problem)),
        };
        let (kind, body) = match format {
            Format::Json => ("application/json", versioned(view.data)),
            Format::Html => ("text/html; charset=utf-8", self.page(view, query)),
        };
        (status, [(CONTENT_TYPE, kind)], body).into_response()
    }

    fn answer(&self, path: &str, query: &str, format: Format) -> Result<Answer> {
        let show = match path {
            "" | Runs::PATH => show::<Runs>,
            Report::PATH => show::<Report>,
            Trial::PATH => show::<Trial>,
            File::PATH => show::<File>,
            Pair::PATH => show::<Pair>,
            Compare::PATH => show::<Compare>,
            Trends::PATH => show::<Trends>,
            Workers::PATH => show::<Workers>,
            Schedules::PATH => show::<Schedules>,
            _ => return Err(Problem::not_found("such page")),
        };
        show(self, query, format)
    }

    fn page(&self, view: View, query: &str) -> String {
        let View { title, tab, content, refresh_ms, .. } = view;
        Page { title, navigation: self.navigation(tab, query), content, refresh_ms }.render()
    }

    fn navigation(&self, current: &str, query: &str) -> Markup {
        let anywhere = [("Runs", Runs::PATH), ("Trends", Trends::PATH), ("Compare", Compare::PATH)];
        let on_a_grid = [("Workers", Workers::PATH), ("Schedules", Schedules::PATH)];
        let tabs = anywhere.iter().chain(on_a_grid.iter().filter(|_| self.grid.is_some()));
        html! {
            nav aria-label="Main" {
                @for (name, path) in tabs {
                    a href=(path) aria-current=[(*path == current).then_some("page")] { (name) }
                }
                a.data href={ "?" (query) @if !query.is_empty() { "&" } "format=json" } { "JSON" }
            }
        }
    }
}

fn show<A: Address>(site: &Site, query: &str, format: Format) -> Result<Answer> {
    let address: A = serde_urlencoded::from_str(query)
        .map_err(|error| Problem::bad_request(format!("the address is not valid: {error}")))?;
    address.show(site, format)
}

fn explain(Problem { status, message }: &Problem) -> View {
    let title = status.canonical_reason().unwrap_or("Error");
    let content = empty(title, html! { span.sentence-case { (message) "." } });
    View::new("", title, content, json!({"error": message}))
}

fn versioned(data: Value) -> String {
    let mut document = json!({"format": FORMAT});
    if let (Value::Object(document), Value::Object(fields)) = (&mut document, data) {
        document.extend(fields);
    }
    format!("{document:#}\n")
}
