//! This module holds the views of the dashboard. A view answers one path, as a web page or as JSON.
//!
//! To add a view, add a module here and a line to [`ROUTES`]. The module implements [`View`] for a
//! struct whose fields are the parameters of the query; `workers.rs` is a short example. If other
//! views link to the new one, that struct goes into `addresses.rs`.

mod addresses;
mod compare;
mod file;
mod findings_json;
mod history;
mod pair;
mod run;
mod run_list;
mod schedules;
mod trends;
mod trial;
mod trial_links;
mod view;
mod widgets;
mod workers;

use self::addresses::{
    Address, CompareAddress, FileAddress, PairAddress, RunAddress, RunListAddress, TrendsAddress,
    TrialAddress,
};
use self::history::HistoryAddress;
use self::schedules::SchedulesAddress;
use self::view::View;
pub(crate) use self::view::{ResponseFormat, ViewContent, ViewResponse};
pub(crate) use self::widgets::render_error_message;
use self::workers::WorkersAddress;
use crate::context::ViewContext;
use crate::error::{Result, ViewError};

/// This lists every view. The tabs appear in this order.
pub(crate) const ROUTES: &[ViewRoute] = &[
    ViewRoute::new::<RunListAddress>(Tab::Always("Runs")),
    ViewRoute::new::<TrendsAddress>(Tab::Always("Trends")),
    ViewRoute::new::<HistoryAddress>(Tab::Always("History")),
    ViewRoute::new::<CompareAddress>(Tab::Always("Compare")),
    ViewRoute::new::<WorkersAddress>(Tab::OnlyWithGrid("Workers")),
    ViewRoute::new::<SchedulesAddress>(Tab::OnlyWithGrid("Schedules")),
    ViewRoute::new::<RunAddress>(Tab::Never),
    ViewRoute::new::<TrialAddress>(Tab::Never),
    ViewRoute::new::<PairAddress>(Tab::Never),
    ViewRoute::new::<FileAddress>(Tab::Never),
];

/// This connects a path to the view that answers it.
pub(crate) struct ViewRoute {
    pub(crate) path: &'static str,
    tab: Tab,
    show: fn(&ViewContext, &str, ResponseFormat) -> Result<ViewResponse>,
}

/// This says when a view has a tab at the top of every page, and gives the tab's title.
enum Tab {
    Always(&'static str),
    OnlyWithGrid(&'static str),
    Never,
}

impl ViewRoute {
    const fn new<V: View>(tab: Tab) -> Self {
        Self { path: V::PATH, tab, show: parse_query_and_show::<V> }
    }

    /// Returns the title of the view's tab, or `None` if this dashboard shows no tab for it.
    pub(crate) fn tab_title(&self, context: &ViewContext) -> Option<&'static str> {
        match self.tab {
            Tab::Always(title) => Some(title),
            Tab::OnlyWithGrid(title) if context.grid.is_some() => Some(title),
            Tab::OnlyWithGrid(_) | Tab::Never => None,
        }
    }
}

/// Shows the view at `path`, which has no leading slash. The empty path shows the list of runs.
pub(crate) fn show_view(
    context: &ViewContext,
    path: &str,
    query: &str,
    format: ResponseFormat,
) -> Result<ViewResponse> {
    let path = if path.is_empty() { RunListAddress::PATH } else { path };
    match ROUTES.iter().find(|route| route.path == path) {
        Some(route) => (route.show)(context, query, format),
        None => Err(ViewError::not_found("such page")),
    }
}

fn parse_query_and_show<V: View>(
    context: &ViewContext,
    query: &str,
    format: ResponseFormat,
) -> Result<ViewResponse> {
    let view: V = serde_urlencoded::from_str(query)?;
    view.show(context, format)
}
