//! One module for each view. Its type is its address, and its fields are the query.

mod compare;
mod pair;
mod parts;
mod report;
mod runs;
mod schedules;
mod trends;
mod trial;
mod workers;

use maud::Markup;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::compare::Compare;
pub(crate) use self::pair::Pair;
pub(crate) use self::parts::empty;
pub(crate) use self::report::Report;
pub(crate) use self::runs::Runs;
pub(crate) use self::schedules::Schedules;
pub(crate) use self::trends::Trends;
pub(crate) use self::trial::{File, Trial};
pub(crate) use self::workers::Workers;
use crate::Site;
use crate::problem::Result;

/// How long a page waits before it looks again, while its work moves and while it is still.
const BUSY_REFRESH_MS: u32 = 1500;
const IDLE_REFRESH_MS: u32 = 10_000;

pub(crate) trait Address: Serialize + DeserializeOwned {
    /// All are at one depth and link to each other relatively, so a proxy may put them anywhere.
    const PATH: &str;

    fn show(self, site: &Site, format: Format) -> Result<Answer>;

    fn href(&self) -> String {
        let query = serde_urlencoded::to_string(self).unwrap_or_default();
        if query.is_empty() { Self::PATH.to_owned() } else { format!("{}?{query}", Self::PATH) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Html,
    Json,
}

pub(crate) enum Answer {
    View(View),
    /// A stored file, which is never served as anything but plain text.
    Text(Vec<u8>),
}

pub(crate) struct View {
    /// The path of the tab that it belongs under.
    pub(crate) tab: &'static str,
    pub(crate) title: String,
    pub(crate) content: Markup,
    pub(crate) data: Value,
    pub(crate) refresh_ms: Option<u32>,
}

impl View {
    pub(crate) fn new(tab: &'static str, title: &str, content: Markup, data: Value) -> Self {
        Self { tab, title: title.to_owned(), content, data, refresh_ms: None }
    }

    fn refreshed(self, refresh_ms: impl Into<Option<u32>>) -> Answer {
        Answer::View(Self { refresh_ms: refresh_ms.into(), ..self })
    }
}
