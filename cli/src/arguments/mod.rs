//! This module holds the groups of flags that several commands share, and converts them to the
//! runner's options. A doc comment on a field is that flag's text in `--help`.

mod grid;
mod request;
mod route;
mod selection;
mod series;
mod server;
mod sources;
mod verdict;

pub(crate) use grid::{CoordinatorUrlArgs, GridArgs};
pub(crate) use request::{RequestArgs, RunPlaceArgs, mode_parser};
pub(crate) use route::RouteArgs;
pub(crate) use selection::SelectionArgs;
pub(crate) use series::SeriesArgs;
pub(crate) use server::ListenArgs;
pub(crate) use sources::SourcesArgs;
pub(crate) use verdict::{PolicyArgs, VerdictArgs};
