//! Aider's chat history, in which its own notices are the lines that start with `> `.

use std::collections::HashSet;

use crate::native::Action;
use crate::{Family, shell_family};

pub(crate) fn actions(history: &str) -> Vec<Action> {
    let test_command = test_command(history);
    let notices: Vec<&str> =
        history.lines().filter_map(|line| line.strip_prefix("> ")).map(str::trim_end).collect();
    let rewrites_files = notices.iter().any(|notice| notice.contains(" with whole edit format"));
    // Aider reports usage after each reply, and then acts on the reply.
    let turns = notices.split(|notice| notice.starts_with("Tokens: "));
    turns
        .enumerate()
        .flat_map(|(after_replies, notices)| {
            turn(notices, after_replies, test_command, rewrites_files)
        })
        .collect()
}

fn turn(
    notices: &[&str],
    after_replies: usize,
    test_command: Option<&str>,
    rewrites_files: bool,
) -> Vec<Action> {
    let action = |name, family, argument: (_, &str), output: &str, failed| Action {
        after_replies,
        name,
        family,
        argument: (argument.0, argument.1.to_owned()),
        output: output.to_owned(),
        failed: Some(failed),
        whole_file: false,
    };
    let mut created = HashSet::new();
    let mut actions = Vec::new();
    for (previous, notice) in [""].iter().chain(notices).zip(notices) {
        if notice.starts_with("Add file to the chat?") && notice.ends_with(['y', 'a']) {
            actions.push(action(
                "add_file",
                Family::Read,
                ("path", previous),
                "Added to the chat.",
                false,
            ));
        } else if let Some(path) = added_by_the_user(notice) {
            actions.push(action("add_file", Family::Read, ("path", path), notice, false));
        } else if notice.starts_with("Create new file?") {
            created.insert(*previous);
        } else if let Some(command) = notice.strip_prefix("Running ") {
            let ran = action("run", shell_family(command), ("command", command), "", false);
            actions.push(Action { failed: None, ..ran });
        } else if let Some(path) = notice.strip_prefix("Applied edit to ") {
            let edit = action("edit", Family::Edit, ("path", path), notice, false);
            actions.push(Action { whole_file: rewrites_files || created.contains(path), ..edit });
        } else if let Some((_, path)) = notice.split_once("failed to exactly match lines in ") {
            actions.push(action("edit", Family::Edit, ("path", path), notice, true));
        }
    }
    // A test that passes leaves no notice. One runs after every clean edit.
    let noticed = |start: &str| notices.iter().any(|notice| notice.starts_with(start));
    let edited_cleanly = noticed("Applied edit to ") && !noticed("Attempt to fix lint errors?");
    if let Some(command) = test_command.filter(|_| edited_cleanly) {
        let failed = noticed("Attempt to fix test errors?");
        actions.push(action("run_tests", Family::Shell, ("command", command), "", failed));
    }
    actions
}

/// A file named on the command line or with `/add`.
fn added_by_the_user(notice: &str) -> Option<&str> {
    let (path, _) = notice.strip_prefix("Added ")?.rsplit_once(" to the chat")?;
    (!path.ends_with(" of output")).then_some(path)
}

/// From the command line, which Aider echoes before the first message.
fn test_command(history: &str) -> Option<&str> {
    let preamble =
        history.split("\n> Aider v").next().filter(|preamble| preamble.contains(" --auto-test"))?;
    let (_, rest) = preamble.rsplit_once(" --test-cmd")?;
    Some(rest.split(" --auto-test").next()?.lines().next()?.trim_start_matches('=').trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_files_edits_and_tests_become_actions() {
        let history = "> aider --test-cmd=make check --auto-test  \n> Aider v0.86.2  \n#### Fix a.py\n\
            > a.py  \n> Add file to the chat? (Y)es/(N)o [Yes]: y  \n>>>>>>> REPLACE\n> Tokens: 3k sent  \n\
            > Applied edit to a.py  \n> Attempt to fix test errors? (Y)es/(N)o [Yes]: y  \n> Tokens: 4k sent  \n\
            > Applied edit to a.py  \n";
        let seen: Vec<_> = actions(history)
            .into_iter()
            .map(|it| (it.after_replies, it.name, it.argument.1, it.failed))
            .collect();
        let expected = [
            (0, "add_file", "a.py", false),
            (1, "edit", "a.py", false),
            (1, "run_tests", "make check", true),
            (2, "edit", "a.py", false),
            (2, "run_tests", "make check", false),
        ];
        assert_eq!(
            seen,
            expected.map(|(after, name, argument, failed)| (
                after,
                name,
                argument.to_owned(),
                Some(failed)
            ))
        );
    }
}
