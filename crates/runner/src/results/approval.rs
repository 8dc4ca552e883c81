//! This module records that a team accepts what blocked an upgrade.

use canarygrid_analysis::{AcceptedUpgrade, BlockingChange, Judgement, Upgrade};

use crate::settings::{Settings, SettingsError, add_accepted};

/// One change that blocks, for which the user is asked once.
pub struct OpenChange<'a> {
    pub upgrade: &'a Upgrade,
    pub change: &'a BlockingChange,
}

/// Lists the changes that block, with the most harmful first. One that two routes share is listed once.
pub fn list_open_changes(judgement: &Judgement) -> Vec<OpenChange<'_>> {
    let mut open: Vec<OpenChange> = Vec::new();
    for change in judgement.blocking.iter().filter(|change| !change.accepted) {
        let upgrade = &judgement.upgrades[change.comparison];
        if !open.iter().any(|known| known.upgrade == upgrade && known.change.is_same_as(change)) {
            open.push(OpenChange { upgrade, change });
        }
    }
    open.sort_by_key(|open| {
        (judgement.upgrades.iter().position(|upgrade| upgrade == open.upgrade), open.change.kind)
    });
    open
}

/// Adds `chosen` to the file of accepted changes, and returns the new entries. The changes of one
/// upgrade must be next to each other.
pub fn accept_changes(
    chosen: &[OpenChange],
    reason: Option<&str>,
    settings: &Settings,
) -> Result<Vec<AcceptedUpgrade>, SettingsError> {
    let mut entries = Vec::new();
    for group in chosen.chunk_by(|left, right| left.upgrade == right.upgrade) {
        let changes: Vec<&BlockingChange> = group.iter().map(|open| open.change).collect();
        entries.push(AcceptedUpgrade::new(
            group[0].upgrade.clone(),
            reason.map(String::from),
            &changes,
        ));
    }
    add_accepted(&settings.accepted_path(), &entries)?;
    Ok(entries)
}
