//! This module classifies a shell command line by what it does. It parses the line with
//! tree-sitter's grammar for Bash, and never runs it.

use std::cell::RefCell;

use tree_sitter::{Node, Parser};

use crate::family::Family;

/// A longer line is not parsed, and counts as [`Family::Shell`].
const MAX_COMMAND_BYTES: usize = 256 * 1024;

thread_local! {
    static PARSER: RefCell<Option<Parser>> = RefCell::new(create_parser());
}

/// This is what one command in a line does. The variants go from weakest to strongest, and a whole
/// line counts as its strongest command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CommandEffect {
    /// The command changes directory, prints, or reshapes another command's output.
    Incidental,
    Read,
    Search,
    Run,
    Edit,
}

/// Returns the family of a command line.
///
/// For example, `cat a.py` reads, `rg x | head` searches, `sed -i` edits, and `make | grep error`
/// is [`Family::Shell`].
pub fn shell_family(command: &str) -> Family {
    match find_strongest_effect(command) {
        Some(CommandEffect::Read) => Family::Read,
        Some(CommandEffect::Search) => Family::Search,
        Some(CommandEffect::Edit) => Family::Edit,
        Some(CommandEffect::Run | CommandEffect::Incidental) | None => Family::Shell,
    }
}

fn create_parser() -> Option<Parser> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    Some(parser)
}

/// Returns `None` for a line that is too long or holds no command.
fn find_strongest_effect(line: &str) -> Option<CommandEffect> {
    if line.len() > MAX_COMMAND_BYTES {
        return None;
    }
    let tree = PARSER.with_borrow_mut(|parser| parser.as_mut()?.parse(line, None))?;

    // The walk uses its own stack, because a deeply nested line would overflow the thread's.
    let mut strongest = None;
    let mut pending = vec![(tree.root_node(), false)];
    while let Some((node, parent_writes_file)) = pending.pop() {
        let writes_file = parent_writes_file
            || (node.kind() == "redirected_statement" && redirects_to_file(node, line));
        if node.kind() == "command" {
            strongest = strongest.max(Some(classify_command_node(node, line, writes_file)));
        }
        for (index, child) in node.named_children(&mut node.walk()).enumerate() {
            pending.push((child, writes_file && shares_parent_output(node, child, index)));
        }
    }
    strongest
}

/// Returns true if a redirect of `parent` also applies to `child`, which is its child at `index`.
fn shares_parent_output(parent: Node, child: Node, index: usize) -> bool {
    if matches!(parent.kind(), "list" | "pipeline") {
        // In `a && b > file` the grammar attaches the redirect to the list, but only `b` writes.
        index + 1 == parent.named_child_count()
    } else {
        !child.kind().ends_with("redirect")
    }
}

/// Returns true if the statement sends its standard output to an ordinary file.
fn redirects_to_file(statement: Node, line: &str) -> bool {
    statement.named_children(&mut statement.walk()).any(|child| match child.kind() {
        "heredoc_redirect" => redirects_to_file(child, line),
        "file_redirect" => {
            let redirect = node_text(child, line);
            redirect.starts_with('>') && !redirect.starts_with(">&") && !redirect.contains("/dev/")
        }
        _ => false,
    })
}

fn classify_command_node(command: Node, line: &str, writes_file: bool) -> CommandEffect {
    let name = command.child_by_field_name("name").map_or("", |name| node_text(name, line));
    let arguments: Vec<&str> = command
        .children_by_field_name("argument", &mut command.walk())
        .map(|argument| node_text(argument, line))
        .collect();
    classify_command(name, &arguments, writes_file)
}

fn classify_command(name: &str, arguments: &[&str], writes_file: bool) -> CommandEffect {
    let program = name.rsplit('/').next().unwrap_or(name);
    match program {
        "cat" | "echo" | "printf" | "sed" | "awk" if writes_file => CommandEffect::Edit,
        "sed" | "perl" if has_flag(arguments, &["-i", "-pi", "--in-place"]) => CommandEffect::Edit,
        "patch" | "apply_patch" => CommandEffect::Edit,
        "cat" | "head" | "tail" | "nl" | "less" | "more" | "bat" | "sed" | "awk" | "wc" => {
            CommandEffect::Read
        }
        "find" if has_flag(arguments, &["-exec", "-delete"]) => CommandEffect::Run,
        "rg" | "grep" | "egrep" | "fgrep" | "ag" | "ack" | "find" | "fd" | "ls" | "tree" => {
            CommandEffect::Search
        }
        "git" => match arguments.first().copied() {
            Some("grep" | "ls-files") => CommandEffect::Search,
            Some("apply") => CommandEffect::Edit,
            _ => CommandEffect::Run,
        },
        "cd" | "echo" | "printf" | "pwd" | "true" | "sort" | "uniq" | "cut" | "tr" => {
            CommandEffect::Incidental
        }
        _ => CommandEffect::Run,
    }
}

/// Returns true if any argument starts with one of the flags, as `-i.bak` starts with `-i`.
fn has_flag(arguments: &[&str], flags: &[&str]) -> bool {
    arguments.iter().any(|argument| flags.iter().any(|flag| argument.starts_with(flag)))
}

fn node_text<'a>(node: Node, line: &'a str) -> &'a str {
    line.get(node.byte_range()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_command_counts_as_what_it_does() {
        for (command, family) in [
            ("cat a.py", Family::Read),
            ("cd src&&sed -n '1,20p' a.py", Family::Read),
            ("cat a.py 2>/dev/null", Family::Read),
            ("/usr/bin/rg -n x | head -5", Family::Search),
            ("git grep x", Family::Search),
            ("sed -i s/a/b/ a.py", Family::Edit),
            ("cat > a.py <<'EOF'\nrg x\nEOF", Family::Edit),
            ("cat <<EOF > a.py\nx\nEOF", Family::Edit),
            ("cd src && echo ok >> answer.txt", Family::Edit),
            ("cat a.py && make > build.log", Family::Shell),
            ("pytest 2>&1 | grep FAILED", Family::Shell),
            ("echo 'cat a.py'", Family::Shell),
            ("find . -name '*.pyc' -delete", Family::Shell),
            ("", Family::Shell),
        ] {
            assert_eq!(shell_family(command), family, "{command}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_line_counts_as_its_strongest_command(
            commands in prop::collection::vec(
                r#"(cat|sed|git|ls|cd|make)( (-i|grep|apply|a\.py|'a; b'|"x\|y"|7)){0,3}( 2>&1| 2>/dev/null)?"#,
                1..4,
            ),
            separator in r" (&&|\|\||\||;) ",
        ) {
            let strongest = commands.iter().filter_map(|command| find_strongest_effect(command)).max();
            prop_assert!(strongest.is_some());
            prop_assert_eq!(find_strongest_effect(&commands.join(&separator)), strongest);
        }

        #[test]
        fn a_quoted_argument_never_changes_the_family(argument in "[^'\\x00]*") {
            prop_assert_eq!(shell_family(&format!("grep '{argument}' a.py")), Family::Search);
        }
    }
}
