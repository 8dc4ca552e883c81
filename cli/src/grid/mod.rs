//! Reaching a grid, or being one.

mod client;
mod embedded;
mod grant;
mod listener;
mod remote;

pub(crate) use client::Client;
pub(crate) use embedded::{embed, pipe_to};
pub(crate) use grant::standing_grant;
pub(crate) use listener::Listening;
pub(crate) use remote::{Remote, link};
