//! This module handles HTTP. It passes each request to the view that [`ROUTES`] lists for its path,
//! and sends the view's result as a web page or as JSON.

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

use crate::context::ViewContext;
use crate::error::ViewError;
use crate::views::{
    ROUTES, ResponseFormat, ViewContent, ViewResponse, render_error_message, show_view,
};

/// Every JSON response has this number in its `format` field, which is unrelated to `format=json`.
const JSON_FORMAT_VERSION: u32 = 1;
/// A request asks for JSON by having this in its query.
const JSON_PARAMETER: &str = "format=json";
/// At most this many views are built at once, which limits memory use. Other requests wait.
const MAX_CONCURRENT_VIEWS: usize = 4;

/// The state that the request handler shares between requests.
#[derive(Clone)]
struct DashboardState {
    context: Arc<ViewContext>,
    view_permits: Arc<Semaphore>,
}

/// Returns a router that answers GET requests for any path.
pub(crate) fn build_router(context: Arc<ViewContext>) -> Router {
    let view_permits = Arc::new(Semaphore::new(MAX_CONCURRENT_VIEWS));
    Router::new().fallback(get(handle_request)).with_state(DashboardState { context, view_permits })
}

async fn handle_request(State(state): State<DashboardState>, uri: Uri) -> Response {
    let DashboardState { context, view_permits } = state;
    let permit = view_permits.acquire_owned().await;
    let task = tokio::task::spawn_blocking(move || {
        // The task holds the permit, because the task goes on even if the client disconnects.
        let _permit = permit;
        build_response(&context, &uri)
    });
    let response = task.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response());

    let headers = [
        (CONTENT_SECURITY_POLICY, content_security_policy()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "deny"),
        (CACHE_CONTROL, "private, no-cache"),
    ];
    (headers, response).into_response()
}

fn build_response(context: &ViewContext, uri: &Uri) -> Response {
    let path = uri.path().trim_start_matches('/');
    let query = uri.query().unwrap_or_default();
    let wants_json = query.split('&').any(|parameter| parameter == JSON_PARAMETER);
    let format = if wants_json { ResponseFormat::Json } else { ResponseFormat::Html };

    let (status, content) = match show_view(context, path, query, format) {
        Ok(ViewResponse::Content(content)) => (StatusCode::OK, content),
        Ok(ViewResponse::PlainText(bytes)) => {
            return ([(CONTENT_TYPE, "text/plain; charset=utf-8")], bytes).into_response();
        }
        Err(error) => (error.status(), build_error_content(&error)),
    };

    let (content_type, body) = match format {
        ResponseFormat::Json => ("application/json", render_json(content.json)),
        ResponseFormat::Html => ("text/html; charset=utf-8", render_page(context, content, query)),
    };
    (status, [(CONTENT_TYPE, content_type)], body).into_response()
}

fn build_error_content(error: &ViewError) -> ViewContent {
    let title = error.status().canonical_reason().unwrap_or("Error");
    let message = error.to_string();
    ViewContent {
        tab_path: None,
        title: title.to_owned(),
        markup: render_error_message(title, &message),
        json: json!({"error": message}),
        refresh_ms: None,
    }
}

/// Renders a view's JSON object, with the `format` field first.
fn render_json(view_json: Value) -> String {
    let mut object = serde_json::Map::new();
    object.insert("format".to_owned(), JSON_FORMAT_VERSION.into());
    if let Value::Object(fields) = view_json {
        object.extend(fields);
    }
    format!("{:#}\n", Value::Object(object))
}

fn render_page(context: &ViewContext, content: ViewContent, query: &str) -> String {
    let page = Page {
        title: content.title,
        navigation: render_navigation(context, content.tab_path, query),
        content: content.markup,
        refresh_ms: content.refresh_ms,
    };
    page.render()
}

/// Renders the tabs, and a link to the JSON of the current page.
fn render_navigation(context: &ViewContext, current_path: Option<&str>, query: &str) -> Markup {
    let separator = if query.is_empty() { "" } else { "&" };
    html! {
        nav aria-label="Main" {
            @for route in ROUTES {
                @if let Some(title) = route.tab_title(context) {
                    @let is_current = current_path == Some(route.path);
                    a href=(route.path) aria-current=[is_current.then_some("page")] { (title) }
                }
            }
            a.data href={ "?" (query) (separator) (JSON_PARAMETER) } { "JSON" }
        }
    }
}
