//! This module says which changes to a fingerprint take something away from the user.

use super::cache_marks::MOVING_MARK_FIELD;
use super::change::{Difference, FingerprintChange};
use super::fields::{Component, RequestGroup};

impl FingerprintChange {
    /// Returns a clause that says what the user loses, or `None` if this change is not a loss.
    pub fn describe_loss(&self) -> Option<String> {
        self.describe_lost_tools().or_else(|| self.describe_lost_cache_mark())
    }

    fn describe_lost_tools(&self) -> Option<String> {
        let Difference::Text { removed, .. } = &self.difference else { return None };
        if !self.lists_tools() {
            return None;
        }

        let renamed = self.renamed_tools();
        let mut lost: Vec<&str> = removed.iter().map(String::as_str).collect();
        lost.retain(|name| renamed.iter().all(|(old_name, _)| old_name != name));
        let verb = match lost.len() {
            0 => return None,
            1 => "is",
            _ => "are",
        };
        let place = match self.request_group() {
            Some(RequestGroup::Subagents) => " to subagents",
            Some(_) => " in later requests",
            None => "",
        };
        Some(format!("{} {verb} no longer offered{place}", lost.join(", ")))
    }

    /// A gateway that accepts a system message among the others usually folds it into the system
    /// prompt. Its mark then covers none of the conversation, which is paid for again on each call.
    fn describe_lost_cache_mark(&self) -> Option<String> {
        let Difference::Setting { before, after } = &self.difference else { return None };
        let is_moving_mark = self.component == Component::Cache
            && RequestGroup::split(&self.field) == (MOVING_MARK_FIELD, Some(RequestGroup::Later));
        let is_system_role = |role: &str| matches!(role, "system" | "developer");
        if !is_moving_mark || before.is_null() {
            return None;
        }

        match after.as_str() {
            None => Some("later requests no longer mark the conversation for the cache".to_owned()),
            Some(role) if is_system_role(role) && !before.as_str().is_some_and(is_system_role) => {
                Some(format!(
                    "the cache mark of later requests moved to a trailing {role} message, where a \
                     gateway may drop it"
                ))
            }
            Some(_) => None,
        }
    }
}
