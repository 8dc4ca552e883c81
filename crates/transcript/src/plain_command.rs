//! Splits the commonest command lines, which a full grammar would take most of a log's time over.

const SEPARATORS: [&str; 4] = ["&&", "||", "|", ";"];
const HARMLESS_REDIRECTS: [&str; 2] = ["2>&1", "2>/dev/null"];
/// Words that begin something other than a plain command.
const KEYWORDS: [&str; 21] = [
    "case", "declare", "do", "done", "elif", "else", "esac", "export", "fi", "for", "function",
    "if", "local", "readonly", "select", "then", "typeset", "unset", "unsetenv", "until", "while",
];

/// The words of each command, with their quotes. `None` for a line that needs the grammar.
pub(crate) fn split(line: &str) -> Option<Vec<Vec<&str>>> {
    let (mut commands, mut rest) = (vec![Vec::new()], line.trim_matches(' '));
    while !rest.is_empty() {
        let (word, after) = rest.split_at(word_length(rest)?);
        let command = commands.last_mut()?;
        if command.is_empty() && !names_a_program(word) {
            return None;
        } else if SEPARATORS.contains(&word) {
            commands.push(Vec::new());
        } else if !HARMLESS_REDIRECTS.contains(&word) {
            command.push(word);
        } else if !after.is_empty() && !SEPARATORS.iter().any(|it| after[1..].starts_with(it)) {
            return None;
        }
        rest = after.trim_start_matches(' ');
    }
    commands.iter().all(|command| !command.is_empty()).then_some(commands)
}

/// A word must end at a space or with the line.
fn word_length(rest: &str) -> Option<usize> {
    let mut operators = SEPARATORS.iter().chain(&HARMLESS_REDIRECTS);
    let length = match (rest.as_bytes()[0], operators.find(|it| rest.starts_with(**it))) {
        (_, Some(operator)) => operator.len(),
        (b'\'', _) => rest[1..].find('\'')? + 2,
        (b'"', _) => {
            rest[1..].find(['"', '$', '`', '\\']).filter(|end| rest[end + 1..].starts_with('"'))?
                + 2
        }
        _ => rest.bytes().take_while(is_plain).count(),
    };
    (length > 0 && matches!(rest.as_bytes().get(length), None | Some(b' '))).then_some(length)
}

fn is_plain(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_./,:".contains(byte)
}

fn names_a_program(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || "./".contains(first))
        && !KEYWORDS.contains(&word)
}
