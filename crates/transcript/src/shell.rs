//! Classifies a shell command by what it does.

use std::cell::RefCell;

use tree_sitter::{Node, Parser};

use crate::{Family, plain_command};

/// Longer commands are not parsed; they count as `shell`.
const MAX_COMMAND_BYTES: usize = 256 * 1024;

/// What one part of a command line does. The line as a whole is its strongest part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// Changes directory, prints, or reshapes another command's output.
    Incidental,
    Read,
    Search,
    Run,
    Edit,
}

thread_local! {
    static PARSER: RefCell<Option<Parser>> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
    });
}

/// `cat a.py` reads, `rg x | head` searches, `sed -i` edits, and `make | grep error` is shell.
pub fn shell_family(command: &str) -> Family {
    match strongest_effect(command) {
        Some(Effect::Read) => Family::Read,
        Some(Effect::Search) => Family::Search,
        Some(Effect::Edit) => Family::Edit,
        Some(Effect::Run | Effect::Incidental) | None => Family::Shell,
    }
}

fn strongest_effect(source: &str) -> Option<Effect> {
    if source.len() > MAX_COMMAND_BYTES {
        return None;
    }
    let Some(commands) = plain_command::split(source) else { return strongest_by_grammar(source) };
    commands.iter().map(|words| effect(words[0], &words[1..], false)).max()
}

fn strongest_by_grammar(source: &str) -> Option<Effect> {
    let tree = PARSER.with_borrow_mut(|parser| parser.as_mut()?.parse(source, None))?;
    let mut strongest = None;
    // Each node, with whether its output is redirected to a file.
    let mut pending = vec![(tree.root_node(), false)];
    while let Some((node, inherited)) = pending.pop() {
        let mut cursor = node.walk();
        let redirected =
            inherited || (node.kind() == "redirected_statement" && writes_a_file(node, source));
        if node.kind() == "command" {
            let name = node.child_by_field_name("name").map_or("", |name| text(name, source));
            let arguments: Vec<&str> = node
                .children_by_field_name("argument", &mut cursor)
                .map(|word| text(word, source))
                .collect();
            strongest = strongest.max(Some(effect(name, &arguments, redirected)));
        }
        // In `a && b > file`, the grammar hangs the redirect on the whole list.
        let last = node.named_child_count().saturating_sub(1);
        let is_sequence = matches!(node.kind(), "list" | "pipeline");
        pending.extend(node.named_children(&mut cursor).enumerate().map(|(position, child)| {
            let applies =
                if is_sequence { position == last } else { !child.kind().ends_with("redirect") };
            (child, redirected && applies)
        }));
    }
    strongest
}

fn text<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

fn writes_a_file(statement: Node, source: &str) -> bool {
    statement.named_children(&mut statement.walk()).any(|child| match child.kind() {
        "heredoc_redirect" => writes_a_file(child, source),
        "file_redirect" => {
            let redirect = text(child, source);
            redirect.starts_with('>') && !redirect.starts_with(">&") && !redirect.contains("/dev/")
        }
        _ => false,
    })
}

fn effect(name: &str, arguments: &[&str], redirected: bool) -> Effect {
    let has_flag = |prefix: &str| arguments.iter().any(|argument| argument.starts_with(prefix));
    let program = name.rsplit('/').next().unwrap_or(name);
    match program {
        "cat" | "echo" | "printf" | "sed" | "awk" if redirected => Effect::Edit,
        "sed" | "perl" if has_flag("-i") || has_flag("-pi") || has_flag("--in-place") => {
            Effect::Edit
        }
        "patch" | "apply_patch" => Effect::Edit,
        "cat" | "head" | "tail" | "nl" | "less" | "more" | "bat" | "sed" | "awk" | "wc" => {
            Effect::Read
        }
        "find" if has_flag("-exec") || has_flag("-delete") => Effect::Run,
        "rg" | "grep" | "egrep" | "fgrep" | "ag" | "ack" | "find" | "fd" | "ls" | "tree" => {
            Effect::Search
        }
        "git" => match arguments.first().copied() {
            Some("grep" | "ls-files") => Effect::Search,
            Some("apply") => Effect::Edit,
            _ => Effect::Run,
        },
        "cd" | "echo" | "printf" | "pwd" | "true" | "sort" | "uniq" | "cut" | "tr" => {
            Effect::Incidental
        }
        _ => Effect::Run,
    }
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
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_plain_line_counts_as_it_would_by_the_grammar(
            line in r#"((cat|sed|git|ls|cd|for|make)( (-i|grep|apply|a\.py|'a; b'|"x|y"|"\$\(rg\)"|2>&1|2>/dev/null|>f|7)){0,3}( (&&|\|\||\||;) )?){1,3}"#
        ) {
            prop_assert_eq!(strongest_effect(&line), strongest_by_grammar(&line));
        }

        #[test]
        fn a_quoted_argument_never_changes_the_family(argument in "[^'\\x00]*") {
            prop_assert_eq!(shell_family(&format!("grep '{argument}' a.py")), Family::Search);
        }
    }
}
