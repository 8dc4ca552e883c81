//! These tests read scripts as models write them, and divide their results.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::output::split_output;
use super::script::find_calls;

fn list_commands(source: &str) -> Vec<Value> {
    find_calls(source).into_iter().map(|(_, argument)| argument["cmd"].clone()).collect()
}

fn split(output: &str, call_count: usize) -> Value {
    let results = split_output(output, call_count).into_iter();
    results.map(|result| json!(result.map(|result| (result.text, result.failed)))).collect()
}

#[test]
fn a_call_is_found_in_code_and_not_in_a_text_or_a_comment() {
    let source = r#"// tools.first()
        const common = { workdir: '/w' }, cmd = "echo tools.second(1)";
        const [a] = await Promise.all([tools.run({ ...common, cmd, "n": 5 }), tools["list"]()]);"#;
    assert_eq!(
        json!(find_calls(source)),
        json!([["run", {"workdir": "/w", "cmd": "echo tools.second(1)", "n": 5}], ["list", {}]])
    );
}

#[test]
fn a_text_is_read_in_each_way_of_writing_it() {
    for (expression, text) in [
        (r"'it\'s\n\x41\u{e9}'", "it's\nAé"),
        ("`cat ${name}\n\\``", "cat a.py\n`"),
        (r"String.raw`a\n`", r"a\n"),
        (r#"["a", name].join("\n") + 1"#, "a\na.py1"),
        ("`cat ${pick(name)}`", "cat ${pick(name)}"),
    ] {
        let source = format!("const name = 'a.py'; await tools.run({{cmd: {expression}}})");
        assert_eq!(list_commands(&source), [text], "{expression}");
    }
}

#[test]
fn a_loop_over_a_known_list_calls_once_for_each_item() {
    for source in [
        "for (const cmd of ['a', 'b']) text(await tools.run({cmd}))",
        "const all = ['a', 'b']; await Promise.all(all.map(c => tools.run({cmd: c})))",
        "[[1, 'a'], [2, 'b']].forEach(async ([n, cmd], i) => { await tools.run({cmd}) })",
        "for (const job of [{c: 'a'}, {c: 'b'}]) await tools.run({cmd: job.c})",
        "[tools.run({cmd: 'a'}), tools.run({cmd: 'b'})].map(result => text(result))",
    ] {
        assert_eq!(list_commands(source), ["a", "b"], "{source}");
    }
    assert_eq!(list_commands("for (const cmd of load()) await tools.run({cmd})"), ["${cmd}"]);
}

#[test]
fn a_script_with_a_syntax_error_calls_nothing() {
    assert_eq!(find_calls("await tools.run({cmd: 'a'}); if ("), []);
}

#[test]
fn a_script_that_is_very_deep_or_grows_without_bound_is_read_in_part() {
    let deep = format!("tools.run({}1{})", "[".repeat(5000), "]".repeat(5000));
    let doubling = format!("let a = 'aaaa'; {} tools.run(a)", "a = a + a;".repeat(64));
    let nesting = format!("let a = 1; {} tools.run(a)", "a = [a];".repeat(5000));
    let loops = format!("tools.run(); {} 1", "for (const n of [1, 2, 3, 4]) ".repeat(30));
    for source in [deep, doubling, nesting, loops] {
        assert_eq!(find_calls(&source).len(), 1);
    }
}

#[test]
fn each_call_gets_the_value_that_was_printed_for_it() {
    let output = "Script completed\nWall time 0.1 seconds\nOutput:\n\n{}{\"exit_code\":3}";
    assert_eq!(split(output, 2), json!([["{}", false], ["{\"exit_code\":3}", true]]));
}

#[test]
fn any_other_output_goes_to_the_last_call() {
    assert_eq!(split("Script completed\nOutput:\na\nb", 2), json!([null, ["a\nb", false]]));
    assert_eq!(split("Script failed\nOutput:\nno file", 1), json!([["no file", true]]));
    assert_eq!(split("Script running with cell ID 1\nOutput:\n", 1), json!([["", null]]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_argument_that_is_written_as_json_is_read_back(text in "(\\PC|[\n\t\"'`\\\\$/*])*", number: u32) {
        let argument = json!({"cmd": text, "options": [number, null, {"on": true}]});
        let calls = find_calls(&format!("text(await tools.run({argument}));"));
        prop_assert_eq!(calls, [("run".to_owned(), argument)]);
    }
}
