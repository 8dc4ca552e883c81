//! These tests write and read trial tables.

#![cfg(test)]

use canarygrid_analysis::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CLEAN: &str = "arm,scenario,trial,success,tool_call_count,tokens_in,tokens_out,duration_ms\na,s,1,true,7,1200,,10.5\n";

#[test]
fn the_fixed_columns_come_first() {
    let fixed = "arm,scenario,trial,success,tool_call_count,tokens_in,tokens_out,latency_ms_p50,latency_ms_p95,\
                 retry_count,duration_ms,read,search,edit,shell,other,mode,trial_id,";
    assert!(write_table(&[]).unwrap().starts_with(fixed));
}

#[test]
fn an_empty_cell_is_unknown() {
    let measures = read_table(CLEAN).unwrap().remove(0).measures;
    assert_eq!(
        (measures.get(Metric::TokensIn), measures.get(Metric::TokensOut)),
        (Some(1200.0), None)
    );
}

#[test]
fn a_table_saved_by_a_spreadsheet_reads_the_same() {
    let saved = "\u{feff}Nightly trials;;\r\n\r\nArm;Scenario;Trial;Success;Tool call count;tokens_in;tokens_out;duration_ms;\r\n\
                 a ; s;1;TRUE;7,0;1200;N/A;10,5;\r\n;;;;;;;;\r\n";
    assert_eq!(read_table(saved).unwrap(), read_table(CLEAN).unwrap());
}

#[test]
fn a_doubtful_cell_names_its_line_and_column() {
    for (from, to, expected) in [
        ("1200", "\"1,200\"", "line 2: `tokens_in` is \"1,200\", which can be read two ways"),
        ("1200", "1.200", "line 2: `tokens_in` is \"1.200\", which can be read two ways"),
        ("1200", "1,200", "line 2: has 9 cells"),
        ("1200", "-3", "line 2: `tokens_in` is \"-3\", not a number"),
        ("true", "maybe", "line 2: `success` is \"maybe\""),
        ("tokens_in", "tokens", "line 1: there is no column `tokens_in`"),
    ] {
        let message = read_table(&CLEAN.replace(from, to)).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn success_never_overrides_an_outcome_that_says_the_trial_did_not_pass() {
    let read_status = |cells: &str| {
        let header = "arm,scenario,success,outcome,tool_call_count,tokens_in,tokens_out";
        read_table(&format!("{header}\na,s,{cells},1,2,3\n")).map(|rows| rows[0].status)
    };

    assert_eq!(read_status("false,infrastructure_error").unwrap(), Status::InfrastructureError);
    assert_eq!(read_status("false,passed").unwrap(), Status::Failed);
    assert_eq!(read_status("true,ungraded").unwrap(), Status::Passed);
    let error = read_status("true,failed").unwrap_err().to_string();
    assert!(error.contains("line 2") && error.contains("`outcome` is failed"), "{error}");
}

#[test]
fn a_cost_may_have_three_decimals() {
    for (separator, cost) in [(",", "1.234"), (";", "1,234")] {
        let table = CLEAN.replace("duration_ms", "cost_usd").replace(',', separator);
        let rows = read_table(&table.replace("10.5", cost)).unwrap();
        assert_eq!(rows[0].measures.get(Metric::CostUsd), Some(1.234));
    }
}

#[test]
fn a_name_cannot_become_a_formula() {
    assert!(write_table(&[TrialRow::new("=1+1", "s", 1)]).unwrap().contains("\n'=1+1,s,"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_written_table_reads_back(name in "[!-~]([ -~\né]*[!-~])?", status in prop::sample::select(&Status::ALL[..]), tokens: u32) {
        let mut row = TrialRow { status, detail: Some(name.clone()), ..TrialRow::new(&name, &name, 1) };
        row.measures.values.insert(Metric::TokensIn, tokens.into());
        row.measures.values.insert(Metric::CostUsd, f64::from(tokens % 100_000) / 1000.0);
        row.started_at = jiff::Timestamp::from_second(tokens.into()).ok();
        row.discarded = DiscardedAttempts { attempts: 2, tokens: Some(tokens.into()), cost_usd: None };
        row.measures.tools.insert(name, 2.0);
        prop_assert_eq!(read_table(&write_table(&[row.clone()]).unwrap()).unwrap(), [row]);
    }
}
