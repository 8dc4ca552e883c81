//! This module defines the flag that chooses the route of every arm.

use canarygrid_wire::Route;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// The flag that every command which starts a harness takes.
#[derive(clap::Args)]
pub(crate) struct RouteArgs {
    /// Whether every arm calls its vendor's own address, or a base URL as behind a company's gateway
    /// [default: proxy, and a scripted gate or diff checks both]
    #[arg(long, value_parser = route_parser())]
    pub(crate) route: Option<Route>,
}

fn route_parser() -> impl TypedValueParser<Value = Route> {
    PossibleValuesParser::new(Route::ALL.iter().map(|route| route.name()))
        .try_map(|name| serde_json::from_value(name.into()))
}
