//! These tests check that a pass needs a whole, graded suite and a baseline that solves some of it.

#![cfg(test)]

use canarygrid_analysis::*;
use canarygrid_wire::Mode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ALL_KINDS: [MissingEvidence; 3] =
    [MissingEvidence::Scenarios, MissingEvidence::Trials, MissingEvidence::Grades];

/// Returns a side that passes four trials of each of eight scenarios, until `edit` changes them.
fn build_side(arm: &str, mode: Mode, edit: impl Fn(&mut TrialRow)) -> Side {
    let mut rows = Vec::new();
    for scenario in 0..8 {
        for trial in 1..=4 {
            let mut row = TrialRow::new(arm, &format!("s{scenario}"), trial);
            row.status = Status::Passed;
            row.mode = mode;
            row.measures.values.insert(Metric::TokensIn, 1000.0);
            edit(&mut row);
            rows.push(row);
        }
    }
    Side::new(arm, rows)
}

fn compare(baseline: &Side, candidate: &Side, policy: &Policy) -> Comparison {
    judge([(baseline, candidate)], policy).comparisons.remove(0)
}

fn end_with(row: &mut TrialRow, status: Status, reason: &str, detail: &str) {
    row.status = status;
    row.reason = Some(reason.to_owned());
    row.detail = Some(detail.to_owned());
}

fn crash(row: &mut TrialRow) {
    end_with(row, Status::Failed, "agent_crashed", "no module named yaml");
    row.measures.values.insert(Metric::TokensIn, 0.0);
}

#[track_caller]
fn assert_first_reason(comparison: &Comparison, verdict: Verdict, start: &str) {
    assert_eq!(comparison.verdict, verdict, "{:?}", comparison.reasons);
    assert!(comparison.reasons[0].starts_with(start), "{:?}", comparison.reasons);
}

#[test]
fn arms_that_solve_nothing_never_pass_and_their_shared_reason_comes_first() {
    let lenient = Policy::default().allow_missing(ALL_KINDS);
    for mode in Mode::ALL {
        let [crashes, works] = [build_side("a", mode, crash), build_side("b", mode, |_| ())];
        let cause = "failed: agent_crashed (no module named yaml)";

        let both = compare(&crashes, &crashes, &lenient);
        let expected = format!("every graded trial of both arms {cause}");
        assert_first_reason(&both, Verdict::Inconclusive, &expected);
        assert_eq!(both.gate.and_then(|gate| gate.advice), None);

        // The candidate uses more tokens than a baseline that crashes, and is not blamed for that.
        let expected = format!("every graded trial of a {cause}");
        assert_first_reason(&compare(&crashes, &works, &lenient), Verdict::Inconclusive, &expected);
        assert_first_reason(&compare(&works, &crashes, &lenient), Verdict::Regression, &expected);
    }
}

#[test]
fn a_candidate_that_lacks_the_baselines_metrics_passes_only_if_that_is_allowed() {
    let baseline = build_side("old", Mode::Live, |_| ());
    let candidate = build_side("new", Mode::Live, |row| {
        if row.scenario == "s0" && row.trial > 1 || row.scenario == "s1" && row.trial == 1 {
            row.measures.values.clear();
        }
    });

    let strict = compare(&baseline, &candidate, &Policy::default());
    let expected = "new lacks values that the baseline has: tokens_in in 4 of 32 trials";
    assert_first_reason(&strict, Verdict::Inconclusive, expected);

    let lenient = Policy::default().allow_missing([MissingEvidence::Metrics]);
    let allowed = compare(&baseline, &candidate, &lenient);
    assert_eq!(allowed.verdict, Verdict::Pass, "{:?}", allowed.reasons);
    assert!(allowed.caveats[0].starts_with("tokens_in is unknown in 4 of 64 trials"));
}

#[test]
fn a_bill_that_one_costly_trial_has_raised_past_the_margin_does_not_pass() {
    let build_priced_side = |arm, usd_of_one_trial| {
        build_side(arm, Mode::Live, |row| {
            let is_that_trial = row.scenario == "s0" && row.trial == 1;
            let usd = if is_that_trial { usd_of_one_trial } else { 1.0 };
            row.measures.values.insert(Metric::CostUsd, usd);
        })
    };
    let baseline = build_priced_side("old", 1.0);
    let judge_with = |usd| compare(&baseline, &build_priced_side("new", usd), &Policy::default());

    assert_eq!(judge_with(2.0).verdict, Verdict::Pass);
    let expected = "a few costly trials or scenarios raised the bill by 50.0%";
    assert_first_reason(&judge_with(17.0), Verdict::Inconclusive, expected);
}

#[test]
fn a_new_version_that_can_play_fewer_trials_does_not_pass() {
    let build_side_that_plays = |arm, playable| {
        build_side(arm, Mode::Scripted, |row| {
            if row.trial > playable {
                row.status = Status::Unsupported;
            }
        })
    };
    let (baseline, candidate) = (build_side_that_plays("old", 3), build_side_that_plays("new", 1));

    let comparison = compare(&baseline, &candidate, &Policy::default());

    assert_first_reason(&comparison, Verdict::Inconclusive, "new cannot play steps that old can");
}

#[test]
fn each_gap_prevents_a_pass_until_its_own_kind_is_allowed() {
    type Edit = fn(&mut TrialRow);
    let cases: [(MissingEvidence, &str, Edit); 7] = [
        (
            MissingEvidence::Scenarios,
            "the scenario s0 could not be compared: new did not run it",
            |row| {
                if row.scenario == "s0" {
                    row.arm.clear();
                }
            },
        ),
        (
            MissingEvidence::Scenarios,
            "the scenario s0 could not be compared: it was edited",
            |row| {
                if row.scenario == "s0" {
                    row.scenario_digest = Some(row.trial.to_string());
                }
            },
        ),
        (
            MissingEvidence::Scenarios,
            "infrastructure errors broke the scenario s0: misconfigured (no pytest)",
            |row| {
                if row.scenario == "s0" {
                    end_with(row, Status::InfrastructureError, "misconfigured", "no pytest");
                }
            },
        ),
        (
            MissingEvidence::Scenarios,
            "new cannot play steps that old can, in the scenario s0",
            |row| {
                if row.scenario == "s0" {
                    row.status = Status::Unsupported;
                }
            },
        ),
        (MissingEvidence::Trials, "new has no result for 8 of its trials;", |row| {
            if row.trial == 4 {
                row.status = Status::Pending;
            }
        }),
        (MissingEvidence::Trials, "new has no result for 1 of its trials, and lost 1", |row| {
            if row.scenario == "s0" && row.trial == 4 {
                row.status = Status::InfrastructureError;
            }
        }),
        (MissingEvidence::Grades, "8 of 64 trials are ungraded", |row| {
            if row.trial == 4 {
                row.status = Status::Ungraded;
            }
        }),
    ];

    for mode in Mode::ALL {
        for (kind, reason, edit) in cases {
            let baseline = build_side("old", mode, |_| ());
            let mut candidate = build_side("new", mode, edit);
            candidate.trials.retain(|row| !row.arm.is_empty());

            let other_kinds = ALL_KINDS.into_iter().filter(|other| *other != kind);
            let refused =
                compare(&baseline, &candidate, &Policy::default().allow_missing(other_kinds));
            assert_first_reason(&refused, Verdict::Inconclusive, reason);
            assert!(refused.reasons[0].contains("--allow-missing-"));

            let allowed = compare(&baseline, &candidate, &Policy::default().allow_missing([kind]));
            assert_eq!(allowed.verdict, Verdict::Pass, "{reason}: {:?}", allowed.reasons);
            assert!(allowed.caveats.concat().contains("allowed to be missing"));
        }
    }
}

#[test]
fn losing_many_live_trials_prevents_a_pass_even_if_trials_may_be_missing() {
    let candidate = build_side("new", Mode::Live, |row| {
        if row.trial == 4 {
            row.status = Status::InfrastructureError;
        }
    });
    let policy = Policy::default().allow_missing(ALL_KINDS);

    let comparison = compare(&build_side("old", Mode::Live, |_| ()), &candidate, &policy);
    assert_first_reason(&comparison, Verdict::Inconclusive, "new lost 8 of 32 trials");
}

#[test]
fn a_scenario_that_another_harness_cannot_play_is_no_gap() {
    let candidate = build_side("new", Mode::Scripted, |row| {
        row.harness = Some("no-shell".to_owned());
        if row.scenario == "s0" {
            row.status = Status::Unsupported;
        }
    });

    let comparison =
        compare(&build_side("old", Mode::Scripted, |_| ()), &candidate, &Policy::default());
    assert_eq!((comparison.verdict, comparison.left_out.len()), (Verdict::Pass, 1));
}

#[test]
fn logs_without_grades_can_block_but_pass_only_on_request() {
    let build_logs = |tokens| {
        build_side("logs", Mode::Live, |row| {
            row.status = Status::Ungraded;
            row.measures.values.insert(Metric::TokensIn, tokens);
        })
    };
    let verdict =
        |tokens, policy| compare(&build_logs(1000.0), &build_logs(tokens), &policy).verdict;

    let doubled = compare(&build_logs(1000.0), &build_logs(2000.0), &Policy::default());
    assert_first_reason(&doubled, Verdict::Regression, "tokens_in rose 100.0%");
    assert_eq!(verdict(1000.0, Policy::default()), Verdict::Inconclusive);
    assert_eq!(
        verdict(1000.0, Policy::default().allow_missing([MissingEvidence::Grades])),
        Verdict::Pass
    );
    assert_eq!(
        verdict(1000.0, Policy { rule: Some(Rule::Tiers), ..Policy::default() }),
        Verdict::Pass
    );
}

/// A mishap gives some trials another status, or removes them if it has none.
#[derive(Debug, Clone)]
struct Mishap {
    /// Each `None` stands for all arms, scenarios or trials.
    arm: Option<&'static str>,
    scenario: Option<u32>,
    trial: Option<u32>,
    status: Option<Status>,
}

fn any_mishap() -> impl Strategy<Value = Mishap> {
    let arm = prop::option::of(prop::sample::select(vec!["old", "new"]));
    let status = prop::option::weighted(0.85, prop::sample::select(Status::ALL.to_vec()));
    (arm, prop::option::weighted(0.75, 0..8_u32), prop::option::of(1..=4_u32), status)
        .prop_map(|(arm, scenario, trial, status)| Mishap { arm, scenario, trial, status })
}

fn build_damaged_side(arm: &str, mode: Mode, harness: &str, mishaps: &[Mishap]) -> Side {
    let mut side = build_side(arm, mode, |row| row.harness = Some(harness.to_owned()));
    for mishap in mishaps {
        side.trials.retain_mut(|row| {
            let is_hit = mishap.arm.is_none_or(|name| name == arm)
                && mishap.scenario.is_none_or(|number| row.scenario == format!("s{number}"))
                && mishap.trial.is_none_or(|number| row.trial == number);
            if is_hit && let Some(status) = mishap.status {
                row.status = status;
            }
            !is_hit || mishap.status.is_some()
        });
    }
    side
}

/// Returns whether every scenario that both arms can play is wholly graded on both sides, and the
/// baseline solved one of them.
fn has_evidence(sides: [&Side; 2]) -> bool {
    let mut baseline_solved_some = false;
    for scenario in (0..8).map(|number| format!("s{number}")) {
        let statuses: [Vec<Status>; 2] = sides.map(|side| {
            let rows = side.trials.iter().filter(|row| row.scenario == scenario);
            rows.map(|row| row.status).collect()
        });
        let is_unplayable = statuses.iter().any(|side| {
            side.contains(&Status::Unsupported) && !side.iter().any(|status| status.is_scored())
        });
        if is_unplayable || statuses.iter().all(Vec::is_empty) {
            continue;
        }

        let is_graded = |side: &Vec<Status>| {
            let mut played = side.iter().filter(|&&status| status != Status::Unsupported);
            !side.is_empty() && played.all(|status| status.success().is_some())
        };
        if !statuses.iter().all(is_graded) {
            return false;
        }
        baseline_solved_some |= statuses[0].contains(&Status::Passed);
    }
    baseline_solved_some
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_run_passes_by_default_without_evidence(
        mishaps in prop::collection::vec(any_mishap(), 0..4),
        mode in prop::sample::select(Mode::ALL.to_vec()),
        candidate_harness in prop::sample::select(vec!["same", "other"]),
    ) {
        let baseline = build_damaged_side("old", mode, "same", &mishaps);
        let candidate = build_damaged_side("new", mode, candidate_harness, &mishaps);

        let passes = compare(&baseline, &candidate, &Policy::default()).verdict == Verdict::Pass;
        prop_assert!(!passes || has_evidence([&baseline, &candidate]));

        // A rule that refused everything would have the property too, so a sound run must pass.
        prop_assert!(passes || !mishaps.is_empty());
    }
}
