//! This module defines the [`View`] trait, and what a view returns to the `server` module.

use std::time::Duration;

use maud::Markup;
use serde_json::Value;

use super::addresses::Address;
use crate::context::ViewContext;
use crate::error::Result;

/// A page refreshes after this long if some of its overviews were postponed.
pub(super) const INCOMPLETE_REFRESH_MS: u32 = 100;
/// A page refreshes after this long while it shows work in progress.
pub(super) const BUSY_REFRESH_MS: u32 = 1500;
/// A page refreshes after this long while nothing on it is in progress.
pub(super) const IDLE_REFRESH_MS: u32 = 10_000;

/// A page spends at most about this long on computing overviews. It then shows what it has, and
/// refreshes to get the rest.
const PAGE_OVERVIEW_TIME_LIMIT: Duration = Duration::from_millis(400);

/// A view is implemented on its address, so `self` holds the parameters of the request.
pub(super) trait View: Address {
    /// Builds the response. This may block.
    fn show(self, context: &ViewContext, format: ResponseFormat) -> Result<ViewResponse>;
}

/// The format that a request asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResponseFormat {
    Html,
    Json,
}

impl ResponseFormat {
    /// Returns how long a view may spend on computing overviews. JSON has no limit, because a
    /// program that reads it expects a complete answer.
    pub(super) fn overview_time_limit(self) -> Option<Duration> {
        match self {
            Self::Html => Some(PAGE_OVERVIEW_TIME_LIMIT),
            Self::Json => None,
        }
    }
}

/// This is what a view returns.
pub(crate) enum ViewResponse {
    Content(ViewContent),
    /// These are the bytes of a stored file. An agent may have written it, so it is always served
    /// as plain text.
    PlainText(Vec<u8>),
}

/// The content of a view in both formats. The server sends the one that was asked for.
pub(crate) struct ViewContent {
    /// The tab with this path is highlighted.
    pub(crate) tab_path: Option<&'static str>,
    pub(crate) title: String,
    pub(crate) markup: Markup,
    /// This must be a JSON object.
    pub(crate) json: Value,
    /// If this is set, the page fetches itself again after so many milliseconds.
    pub(crate) refresh_ms: Option<u32>,
}
