//! This module finds the places where a valid scenario does not mean what its author meant.
//!
//! Each is a warning and not an error, because a scenario that ran before must run the same way.

use std::path::Path;

use canarygrid_scenarios::Scenario;
use serde_saphyr::granit_parser;
use tree_sitter::Node;

/// These commands prepare for the check, and nobody expects them to decide it.
const PREPARING_COMMANDS: [&str; 6] = ["cd", "echo", "printf", "set", "trap", "mkdir"];

/// Each pair is a name that users give to a scenario's folder, and the name that is read.
const MISNAMED_FOLDERS: [(&str, &str); 3] =
    [("test", "tests"), ("tests", "tests"), ("workspace", "workspace")];

/// Describes each trap in the scenario that was loaded from `folder`.
pub(super) fn find_traps(scenario: &Scenario, folder: &Path) -> Vec<String> {
    let mut traps = find_misnamed_folders(folder);
    let Some(yaml) = scenario.files.file("scenario.yaml") else {
        return traps;
    };
    traps.extend(find_tags(&String::from_utf8_lossy(yaml)));

    let definition = &scenario.definition;
    let structural = &definition.gates.structural;
    for (field, script) in [
        ("success", Some(&definition.success)),
        ("gates.structural.tests", structural.tests.as_ref()),
        ("gates.structural.lint", structural.lint.as_ref()),
        ("gates.structural.types", structural.types.as_ref()),
    ] {
        if let Some(command) = script.and_then(|script| find_ignored_command(script)) {
            traps.push(format!(
                "`{field}` has several lines, and only the last decides, so it passes even if \
                 `{command}` fails; join the lines with `&&`, or make `set -e` the first"
            ));
        }
    }
    traps
}

fn find_misnamed_folders(folder: &Path) -> Vec<String> {
    let mut traps = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        for (written, read) in MISNAMED_FOLDERS {
            if name.eq_ignore_ascii_case(written) && !folder.join(read).exists() {
                traps.push(format!("`{name}` is not read; rename it to `{read}`"));
            }
        }
    }
    traps
}

/// YAML takes a `!` before a value for a tag and drops it, which reverses a shell command's result.
fn find_tags(yaml: &str) -> Vec<String> {
    let parser = granit_parser::Parser::new_from_str(yaml.trim_start_matches('\u{feff}'));
    let mut traps = Vec::new();
    for (event, span) in parser.map_while(Result::ok) {
        if let (Some(tag), Some((value, _style))) = (event.tag(), event.scalar())
            && !tag.is_yaml_core_schema()
        {
            let (line, tag, value) = (span.start.line(), tag.original(), value.trim());
            traps.push(format!(
                "line {line}: YAML reads `{tag}` as a tag and drops it, so the value is `{value}`, \
                 which is not negated; put all of it in quotes"
            ));
        }
    }
    traps
}

/// Returns the first command of `script` that may fail on a line of its own without failing it.
fn find_ignored_command(script: &str) -> Option<&str> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let tree = parser.parse(script, None)?;
    let root = tree.root_node();
    let statements: Vec<Node> =
        root.named_children(&mut root.walk()).filter(|node| node.kind() != "comment").collect();

    for (statement, next) in statements.iter().zip(statements.iter().skip(1)) {
        let text = &script[statement.byte_range()];
        if stops_at_first_error(text) {
            return None;
        }
        let ends_its_line = next.start_position().row > statement.end_position().row;
        let is_inspected = script[next.byte_range()].contains("$?");
        if ends_its_line && !is_inspected && is_a_test(statement.kind(), text) {
            return text.lines().next();
        }
    }
    None
}

fn stops_at_first_error(statement: &str) -> bool {
    let mut words = statement.split_whitespace();
    words.next() == Some("set")
        && words.any(|word| word == "errexit" || (word.starts_with('-') && word.contains('e')))
}

/// Returns whether a statement's failure seems meant to matter, and nothing in it acts on that.
fn is_a_test(kind: &str, text: &str) -> bool {
    let program = text.split_whitespace().next().unwrap_or_default();
    match kind {
        "command" | "redirected_statement" => !PREPARING_COMMANDS.contains(&program),
        "test_command" | "negated_command" | "pipeline" | "subshell" => true,
        "list" => !text.contains("exit") && !text.ends_with("|| true"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_whose_failure_is_ignored_is_found() {
        for (script, ignored) in [
            ("test -f a\ntest -f b\n", "test -f a"),
            ("cd src\n# Why.\n[ -f a ]\nmake\n", "[ -f a ]"),
            ("set -x\nmake && ./app\ntrue", "make && ./app"),
            ("make\nset -e\ntrue", "make"),
        ] {
            assert_eq!(find_ignored_command(script), Some(ignored), "{script}");
        }
    }

    #[test]
    fn a_script_that_heeds_every_failure_is_left_alone() {
        for script in [
            "test -f a\n",
            "set -eu\ntest -f a\ntest -f b",
            "test -f a &&\ntest -f b",
            "test -f a || exit 1\ntest -f b",
            "grep -q \\\n  ok a",
            "python3 - <<END\nimport a\nassert a.b\nEND\n",
            "./app\ntest $? = 3",
            "answer=$(cat a)\ntest \"$answer\" = ok",
        ] {
            assert_eq!(find_ignored_command(script), None, "{script}");
        }
    }

    #[test]
    fn a_negation_that_yaml_drops_is_named_with_its_line() {
        let traps = find_tags("prompt: Go!\nsuccess: ! grep -q TODO a\n");
        assert_eq!(traps.len(), 1);
        assert!(traps[0].starts_with("line 2: YAML reads `!` as a tag"), "{traps:?}");

        assert_eq!(find_tags("success: '! grep a'\nprompt: !!str 1\ndesign: |\n  ! a\n"), [""; 0]);
    }
}
