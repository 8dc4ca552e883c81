//! This module stores notices, and remembers which of them have been posted.

use canarygrid_store::{Notes, Store, StoreError};
use serde_json::json;

use super::notice::Notice;

/// The notices of one kind. Only the first notice of a name is stored.
#[derive(Clone)]
pub(crate) struct Outbox {
    notices: Notes,
    posts: Notes,
}

impl Outbox {
    pub(crate) fn new(store: &Store, kind: &str) -> Self {
        Self { notices: store.notes(kind), posts: store.notes(&format!("posted-{kind}")) }
    }

    /// Stores a notice, and returns whether it is the first of its name.
    pub(crate) fn add(&self, name: &str, notice: &Notice) -> Result<bool, StoreError> {
        self.notices.create(name, notice)
    }

    pub(crate) fn read(&self, name: &str) -> Result<Option<Notice>, StoreError> {
        self.notices.read(name)
    }

    /// Lists the names of all the notices, in order.
    pub(crate) fn names(&self) -> Result<Vec<String>, StoreError> {
        self.notices.names()
    }

    /// Lists the notices that have yet to be posted, each with its name, oldest first.
    pub(crate) fn list_unposted(&self) -> Result<Vec<(String, Notice)>, StoreError> {
        let posted = self.posts.names()?;
        let mut unposted = Vec::new();
        for name in self.names()?.into_iter().filter(|name| posted.binary_search(name).is_err()) {
            match self.read(&name)? {
                Some(notice) if notice.needs_post => unposted.push((name, notice)),
                // The mark saves reading this notice again.
                Some(_) => self.mark_posted(&name)?,
                None => {}
            }
        }
        unposted.sort_by_cached_key(|(name, _)| canarygrid_evidence::order_by_numbers(name));
        Ok(unposted)
    }

    pub(crate) fn mark_posted(&self, name: &str) -> Result<(), StoreError> {
        self.posts.create(name, &json!({})).map(drop)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<(), StoreError> {
        self.notices.remove(name)?;
        self.posts.remove(name)
    }
}
