//! This module writes the sentence of a summary that says which of the model's settings changed.

use canarygrid_analysis::{ChangeKind, Component, Difference, FingerprintChange, hide_identifiers};
use serde_json::Value;

use super::parts::UpgradeParts;

/// A field that is not listed is called by its own name.
const FIELD_NAMES: [(&str, &str); 4] = [
    ("effort", "reasoning effort"),
    ("max_tokens", "the limit on a reply's tokens"),
    ("model", "the model"),
    ("stop", "the stop sequence"),
];
const REQUEST_GROUPS: [(&str, &str); 3] = [
    (".later", " in later requests"),
    (".subagents", " for subagents"),
    (".compaction", " for summaries"),
];

/// Describes each change to `sampling`, and any other that the team has chosen to block.
pub(super) fn describe_settings(parts: &UpgradeParts) -> Option<String> {
    let is_listed = |change: &FingerprintChange| {
        parts.select(ChangeKind::Setting).any(|blocking| blocking.change == change.path())
    };
    let mut changes = parts.list_changes();
    changes.retain(|change| change.component == Component::Sampling || is_listed(change));

    let clauses: Vec<String> = changes.into_iter().map(describe_change).collect();
    (!clauses.is_empty()).then(|| {
        hide_identifiers(&format!("The model is asked differently: {}.", clauses.join("; ")))
    })
}

fn describe_change(change: &FingerprintChange) -> String {
    let (Component::Sampling, Difference::Setting { before, after }) =
        (change.component, &change.difference)
    else {
        return format!("{} changes", change.path());
    };
    let in_group = |(ending, words)| Some((change.field.strip_suffix(ending)?, words));
    let (field, group) =
        REQUEST_GROUPS.into_iter().find_map(in_group).unwrap_or((&change.field, ""));
    let name = match FIELD_NAMES.into_iter().find(|(known, _)| *known == field) {
        Some((_, name)) => name.to_owned(),
        None => field.replace('_', " "),
    };
    format!("{name}{group} goes from {} to {}", describe_value(before), describe_value(after))
}

/// Writes a value without the punctuation of JSON, as in `enabled with budget tokens 1024`.
fn describe_value(value: &Value) -> String {
    match value {
        Value::Array(values) => values.iter().map(describe_value).collect::<Vec<_>>().join(" or "),
        Value::Object(fields) => {
            let details = fields.iter().filter(|(name, _)| *name != "type");
            let details = details.map(|(name, value)| {
                format!("{} {}", name.replace('_', " "), describe_value(value))
            });
            let kind = fields.get("type").map(describe_value);
            kind.into_iter().chain(details).collect::<Vec<_>>().join(" with ")
        }
        plain => Difference::format_value(plain),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_setting_is_described_with_no_json() {
        let before = json!({"budget_tokens": 1024, "type": "enabled"});
        let change = FingerprintChange {
            component: Component::Sampling,
            field: "thinking.subagents".to_owned(),
            difference: Difference::Setting { before, after: Value::Null },
        };
        assert_eq!(
            describe_change(&change),
            "thinking for subagents goes from enabled with budget tokens 1024 to unset"
        );
    }
}
