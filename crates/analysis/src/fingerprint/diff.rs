//! This module finds the changes between two fingerprints.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Difference, FingerprintChange, RENAME_ARROW};
use super::field_diff::{diff_fields, subtract_lines};
use super::fields::{Component, FieldValue, Fields, OFFERED_TOOLS_FIELD, RequestGroup};
use super::mask::COUNTER_PLACEHOLDER;
use super::record::{Details, Fingerprint};
use super::tool_pairing::{is_offered_by_namespace, pair_tools};

/// The notice that a subagent has ended joins whichever message is next, and so moves these fields.
const FIELDS_TIMED_BY_SUBAGENTS: [&str; 3] =
    ["cache.breakpoints.later", "cache.moving_mark.later", "telemetry.message_roles.later"];

/// Returns a change for each field that differs, ordered by component and then by field.
///
/// A change to later requests or to subagents is listed only as far as the first request lacks it.
pub fn diff(before: &Fingerprint, after: &Fingerprint) -> Vec<FingerprintChange> {
    let mut old_fields = before.restore_pre_prompt(after);
    let mut new_fields = after.restore_pre_prompt(before);
    let renames = pair_tools([before, after], [&mut old_fields, &mut new_fields]);
    match (&before.details, &after.details) {
        (Some(old), Some(new)) if !old.is_live && !new.is_live => {
            add_details(&mut old_fields, old);
            add_details(&mut new_fields, new);
        }
        (None, Some(_)) => remove_counters(&mut new_fields, &mut old_fields),
        (Some(_), None) => remove_counters(&mut old_fields, &mut new_fields),
        _ => {}
    }

    let mut changes = diff_requests(&old_fields, &new_fields, &renames);
    let group_changes = diff_groups(before, after, &renames, &changes);
    changes.extend(group_changes);

    if [before, after].iter().any(|side| side.group(RequestGroup::Subagents).is_some()) {
        changes.retain(|change| !FIELDS_TIMED_BY_SUBAGENTS.contains(&change.path().as_str()));
    }
    sort_changes(&mut changes);
    changes
}

/// Compares two sides scenario by scenario, and returns `None` if there is no scenario.
///
/// The result has every change in the first scenario. Another scenario adds changes to sampling,
/// losses, and the changes in any lane that no earlier scenario had.
pub fn diff_scenarios<'a>(
    pairs: impl IntoIterator<Item = (&'a Fingerprint, &'a Fingerprint)>,
) -> Option<Vec<FingerprintChange>> {
    let mut all_changes: Option<Vec<FingerprintChange>> = None;
    let mut compared_groups = BTreeSet::new();
    for (before, after) in pairs {
        let mut changes = diff(before, after);
        if let Some(known) = &all_changes {
            changes.retain(|change| {
                let is_in_new_lane =
                    change.request_group().is_some_and(|group| !compared_groups.contains(&group));
                let is_grave =
                    change.component == Component::Sampling || change.describe_loss().is_some();
                (is_in_new_lane || is_grave) && !known.contains(change)
            });
        }
        all_changes.get_or_insert_default().extend(changes);

        let is_on_both_sides =
            |group: &RequestGroup| before.group(*group).and(after.group(*group)).is_some();
        compared_groups.extend(RequestGroup::ALL.into_iter().filter(is_on_both_sides));
    }
    sort_changes(all_changes.as_mut()?);
    all_changes
}

/// Compares the fingerprints of two different scenarios, in what does not depend on the scenario.
pub(crate) fn diff_unrelated_scenarios(
    before: &Fingerprint,
    after: &Fingerprint,
) -> Vec<FingerprintChange> {
    let mut changes = diff(before, after);
    changes.retain(|change| match change.request_group() {
        None => change.component.is_same_in_every_scenario(),
        Some(RequestGroup::Later) => {
            change.is_under("sampling.model") || change.is_under("sampling.effort")
        }
        Some(_) => false,
    });
    changes
}

pub(super) fn sort_changes(changes: &mut [FingerprintChange]) {
    changes
        .sort_by(|left, right| (left.component, &left.field).cmp(&(right.component, &right.field)));
}

/// Compares the fields of one request or group, and says which tools were only renamed or deferred.
fn diff_requests(
    before: &Fields,
    after: &Fields,
    renames: &BTreeMap<String, String>,
) -> Vec<FingerprintChange> {
    let [old_names, new_names] =
        [before, after].map(|fields| fields.lines(Component::Tools, OFFERED_TOOLS_FIELD));

    let mut changes = diff_fields(before, after);
    for change in changes.iter_mut().filter(|change| change.lists_tools()) {
        let Difference::Text { added, removed, moved } = &mut change.difference else { continue };
        added.retain(|name| !is_offered_by_namespace(name, old_names));
        removed.retain(|name| !is_offered_by_namespace(name, new_names));
        for old_name in removed.iter() {
            if let Some(new_name) = renames.get(old_name).filter(|name| new_names.contains(name)) {
                moved.push(format!("{old_name}{RENAME_ARROW}{new_name}"));
            }
        }
    }
    changes.retain(|change| !change.difference.is_empty());
    changes
}

/// Compares each group of requests that both sides have.
fn diff_groups(
    before: &Fingerprint,
    after: &Fingerprint,
    renames: &BTreeMap<String, String>,
    first_changes: &[FingerprintChange],
) -> Vec<FingerprintChange> {
    let [is_live_before, is_live_after] =
        [before, after].map(|side| side.details.as_ref().map(|details| details.is_live));
    if is_live_before != is_live_after {
        return Vec::new();
    }

    let mut changes = Vec::new();
    for group in RequestGroup::ALL {
        let Some((old, new)) = before.group(group).zip(after.group(group)) else { continue };
        for mut change in diff_requests(old, new, renames) {
            if remove_repeats(&mut change, first_changes) {
                change.field = format!("{}.{}", change.field, group.name());
                changes.push(change);
            }
        }
    }
    changes
}

/// Takes out of a change what the first request's changes say already. Returns whether any is left.
fn remove_repeats(change: &mut FingerprintChange, first_changes: &[FingerprintChange]) -> bool {
    let path = change.path();
    let Difference::Text { added, removed, moved } = &mut change.difference else {
        return !first_changes.contains(change);
    };

    for first in first_changes {
        if path == "telemetry.unknown_fields" && first.component == Component::Telemetry {
            added.retain(|field| *field != first.field);
            removed.retain(|field| *field != first.field);
        } else if let Difference::Text { added: new, removed: gone, moved: shifted } =
            &first.difference
            && first.path() == path
        {
            *added = subtract_lines(added, new);
            *removed = subtract_lines(removed, gone);
            *moved = subtract_lines(moved, shifted);
        }
    }
    !change.difference.is_empty()
}

/// Adds the fields that are compared only if both sides have details.
fn add_details(fields: &mut Fields, details: &Details) {
    for (field, &is_kept) in &details.unmasked_cache {
        fields.set(Component::Cache, field, FieldValue::Setting(is_kept.into()));
    }

    // A lane that one side lacks is not compared, so this is the only sign of it.
    let groups = details.groups.keys().filter(|group| **group != RequestGroup::Later);
    let names = FieldValue::distinct_lines(groups.map(|group| group.name().to_owned()));
    fields.set(Component::Telemetry, "conversations", names);
}

/// Removes each field in which a counter is masked. A baseline of the first release has its digest unmasked.
fn remove_counters(fields: &mut Fields, stored_fields: &mut Fields) {
    let mut masked = Vec::new();
    for (component, field, value) in fields.iter() {
        if value.lines().into_iter().flatten().any(|line| line.contains(COUNTER_PLACEHOLDER)) {
            masked.push((component, field.to_owned()));
        }
    }
    for (component, field) in masked {
        if component == Component::Safety || field == "later_reminders" {
            fields.remove(component, &field);
            stored_fields.remove(component, &field);
        }
    }
}
