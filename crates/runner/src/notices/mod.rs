//! This module tells a team what a run found. Schedules and `watch` both use it.
//!
//! A [`Notice`] is first stored in an [`Outbox`], and is posted to a [`Webhook`] from there. So a post
//! that fails can be tried again, by any process and at any later time.

mod notice;
mod outbox;
mod webhook;

pub(crate) use notice::{Notice, link_to_run};
pub(crate) use outbox::Outbox;
pub(crate) use webhook::{Webhook, WebhookError};
