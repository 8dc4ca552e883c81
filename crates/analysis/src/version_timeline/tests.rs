//! These tests build histories with known changes, and check where the timeline cuts them.

use super::*;
use crate::statistics::SplitMix64;
use crate::{Grouping, Metric, Side, TrialRow};

/// Builds versions `1.0`, `1.1` and so on. Each entry gives a version's number of trials and its
/// usual input tokens. A trial is up to 30% from those.
fn build_history(seed: u64, versions: impl IntoIterator<Item = (usize, f64)>) -> Vec<Side> {
    let mut random = SplitMix64::new(seed);
    let mut rows = Vec::new();
    for (minor, (trials, tokens)) in versions.into_iter().enumerate() {
        for _ in 0..trials {
            let mut row = build_row("agent", &format!("1.{minor}"));
            let noisy_tokens = tokens * (0.7 + 0.6 * random.next_fraction());
            row.measures.values.insert(Metric::TokensIn, noisy_tokens);
            row.measures.values.insert(Metric::TokensOut, 100.0 + 900.0 * random.next_fraction());
            rows.push(row);
        }
    }
    Side::group(Grouping::Version.apply(rows))
}

fn build_row(harness: &str, version: &str) -> TrialRow {
    TrialRow { version: Some(version.to_owned()), ..TrialRow::new(harness, "task", 1) }
}

fn name_pairs(sides: &[Side], compared: ComparedVersions) -> Vec<String> {
    let pairs = VersionTimeline::new(sides).build_pairs(compared);
    let names = pairs.iter().map(|(before, after)| format!("{} {}", before.name, after.name));
    names.map(|name| name.replace("agent@", "")).collect()
}

#[test]
fn a_version_with_too_few_trials_is_pooled_with_its_neighbour() {
    let sides = build_history(1, [(1, 1000.0), (6, 1000.0), (6, 3000.0)]);

    assert_eq!(name_pairs(&sides, ComparedVersions::Nearest), ["1.1 1.2"]);
    assert_eq!(name_pairs(&sides, ComparedVersions::All), ["1.0..1.1 1.2"]);
}

#[test]
fn a_long_history_is_cut_at_a_lasting_change_and_around_a_brief_one() {
    let sides = build_history(
        2,
        (0..120).map(|minor| match minor {
            30 => (5, 3000.0),
            80.. => (1 + minor % 4, 3000.0),
            _ => (1 + minor % 4, 1000.0),
        }),
    );

    let periods = VersionTimeline::new(&sides).describe_periods();
    let names: Vec<&str> = periods.iter().map(|period| period.summary.name.as_str()).collect();
    assert_eq!(names, ["agent@1.0..1.29", "agent@1.30", "agent@1.31..1.79", "agent@1.80..1.119"]);
    assert_eq!(periods.iter().map(|period| period.versions.len()).sum::<usize>(), 120);
}

#[test]
fn a_history_in_which_nothing_changes_is_seldom_cut_before_its_newest_version() {
    let is_cut = |seed: &u64| {
        let sides = build_history(*seed, [(4, 1000.0); 30]);
        name_pairs(&sides, ComparedVersions::All) != ["1.0..1.28 1.29"]
    };
    assert!((0..200).filter(is_cut).count() <= 10);
}

#[test]
fn a_history_that_always_changes_stays_short() {
    let sides = build_history(3, (0..60).map(|minor| (6, 1000.0 * 1.5_f64.powi(minor))));
    assert_eq!(name_pairs(&sides, ComparedVersions::All).len(), 8);
}

#[test]
fn a_short_history_compares_every_version_with_the_next() {
    let sides = build_history(4, [(6, 1000.0); 4]);
    assert_eq!(name_pairs(&sides, ComparedVersions::All), ["1.0 1.1", "1.1 1.2", "1.2 1.3"]);
}

#[test]
fn each_harness_has_its_own_timeline_in_the_order_of_its_versions() {
    let rows =
        [("agent", "2.0"), ("other", "9"), ("agent", "2.0-beta"), ("other", "10"), ("z", "1")];
    let rows = rows.map(|(harness, version)| build_row(harness, version));
    let sides = Side::group(Grouping::Version.apply(rows.into()));

    assert_eq!(name_pairs(&sides, ComparedVersions::All), ["2.0-beta 2.0", "other@9 other@10"]);
    let periods = VersionTimeline::new(&sides).describe_periods();
    let comparisons: Vec<_> = periods.iter().map(|period| period.comparison).collect();
    assert_eq!(comparisons, [None, Some(0), None, Some(1), None]);
}
