//! These tests check when the dollars of scripted trials block, and when they cannot be compared.

#![cfg(test)]

use canarygrid_analysis::*;
use canarygrid_wire::Mode;

const HEADER: &str = "arm,scenario,success,tool_call_count,tokens_in,tokens_out,mode,trial_id,\
                      cost_usd,cache_hit_rate,cache_read_tokens,cache_write_tokens\n";

fn build_side(usd: f64, hit_rate: f64, is_simulated: bool) -> Side {
    let mut row =
        TrialRow { status: Status::Passed, mode: Mode::Scripted, ..TrialRow::new("a", "task", 1) };
    let values =
        [(Metric::TokensIn, 9.0), (Metric::CostUsd, usd), (Metric::CacheHitRate, hit_rate)];
    row.measures.values.extend(values);
    let mut side = Side::new(if is_simulated { "today" } else { "earlier" }, vec![row]);
    side.set_simulated_cache(is_simulated);
    side
}

fn compare(baseline: &Side, candidate: &Side) -> Comparison {
    judge([(baseline, candidate)], &Policy::default()).comparisons.remove(0)
}

fn read(rows: &str) -> TrialTable {
    TrialTable::read(&format!("{HEADER}{rows}"), &mut |_warning| {}).unwrap()
}

#[test]
fn a_rise_in_dollars_blocks_at_the_red_tier_and_a_fall_never_does() {
    let baseline = build_side(1.0, 0.8, true);
    for (usd, tier, verdict) in [
        (0.2, Tier::Green, Verdict::Pass),
        (1.14, Tier::Yellow, Verdict::Pass),
        (1.15, Tier::Red, Verdict::Regression),
    ] {
        let comparison = compare(&baseline, &build_side(usd, 0.0, true));
        assert_eq!((comparison.tier, comparison.verdict), (tier, verdict), "{usd}");
        assert_eq!(comparison.caveats, [""; 0]);
    }
    assert_eq!(
        compare(&baseline, &build_side(2.0, 0.0, true)).reasons,
        ["cost_usd is red in task"]
    );
}

#[test]
fn dollars_with_a_cache_are_never_set_against_dollars_without_one() {
    let (today, earlier) = (build_side(1.0, 0.8, true), build_side(4.0, 0.0, false));
    for comparison in [compare(&today, &earlier), compare(&earlier, &today)] {
        assert_eq!((comparison.tier, comparison.verdict), (Tier::Green, Verdict::Pass));
        assert_eq!(comparison.money().usd_per_trial, None);
        assert!(comparison.caveats[0].starts_with("dollars went unchecked, because earlier has"));
    }
}

#[test]
fn a_baseline_remembers_whether_its_cache_was_simulated() {
    for is_simulated in [true, false] {
        let written = write_baseline(&[build_side(1.0, 0.0, is_simulated)]);
        assert_eq!(read_baseline(&written).unwrap()[0].has_simulated_cache(), is_simulated);
    }
}

#[test]
fn a_table_is_from_before_the_simulation_only_if_it_shows_nothing_of_a_cache() {
    for (rows, expected) in [
        ("a,s,true,1,900,9,scripted,1,4,0,,\n", vec![false]),
        ("a,s,true,1,900,9,scripted,1,4,0,0,900\n", vec![true]),
        ("a,s,true,1,900,9,scripted,1,4,,,\n", vec![true]),
        ("a,s,true,1,900,9,scripted,1,1,0.8,,\nb,s,true,1,900,9,scripted,2,4,0,,\n", vec![true; 2]),
        (
            "a,s,true,1,900,9,scripted,1,1,0.8,720,180\nb,s,true,1,900,9,scripted,2,4,0,,\n",
            vec![true, false],
        ),
    ] {
        let sides = read(rows).into_sides();
        let found: Vec<bool> = sides.iter().map(Side::has_simulated_cache).collect();
        assert_eq!(found, expected, "{rows}");
    }
}

#[test]
fn a_table_keeps_the_caches_reads_and_writes() {
    let table = read("a,s,true,1,900,9,scripted,1,1,0.8,720,180\n");

    assert_eq!(TrialTable::read(&table.to_csv().unwrap(), &mut |_warning| {}).unwrap(), table);
    let row = &serde_json::json!(table)[0];
    assert_eq!([&row["cache_read_tokens"], &row["cache_write_tokens"]], [720, 180]);
}
