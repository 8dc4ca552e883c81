//! This module turns a patch in git's format into the steps that an agent would take to make it.
//!
//! A change to a text file becomes a read and one edit for each hunk. Whatever an edit tool cannot
//! do, such as a rename or a change to a binary file, becomes a shell command.

use std::ops::Range;

use crate::Tree;
use crate::step::{Step, quote};

const FILE_HEADER: &str = "diff --git ";
/// Harnesses refuse to read a larger file whole, and then refuse to edit it.
const MAX_EDITED_BYTES: usize = 80_000;
/// A part that has only headers with these starts changes nothing but text.
const TEXT_HEADERS: [&str; 5] = [FILE_HEADER, "index ", "--- ", "+++ b/", "new file mode 100644"];

/// This is one run of changed lines, with the lines around it.
#[derive(Default)]
struct Hunk {
    /// This many lines come before it, once the earlier hunks are applied.
    lines_before: usize,
    old: String,
    new: String,
}

/// Returns the steps that apply `patch` to the workspace among a scenario's `files`. An error is a
/// message for the user.
pub(crate) fn list_patch_steps(patch: &[u8], files: &Tree) -> Result<Vec<Step>, String> {
    let patch = str::from_utf8(patch).map_err(|error| format!("it is not UTF-8: {error}"))?;
    let mut parts: Vec<String> = Vec::new();
    for line in patch.trim_start_matches('\u{feff}').split_inclusive('\n') {
        match parts.last_mut() {
            _ if line.starts_with(FILE_HEADER) => parts.push(line.to_owned()),
            Some(part) => part.push_str(line),
            // A commit's message may come before its first file.
            None => {}
        }
    }
    if parts.is_empty() {
        return Err("it changes no file; write it with `git diff --binary`".to_owned());
    }
    if parts[0].lines().next().is_some_and(|line| parts[0][line.len()..].starts_with('\r')) {
        return Err("its line endings were converted; mark it `-text` in .gitattributes".to_owned());
    }

    let mut steps = Vec::new();
    for part in &parts {
        match list_text_steps(part, files)? {
            Some(edits) => steps.extend(edits),
            None => steps.push(Step::Shell(format!("printf %s {} | git apply", quote(part)))),
        }
    }
    Ok(steps)
}

/// Returns the steps for one file's part of a patch, or `None` if no edit tool can make it.
fn list_text_steps(part: &str, files: &Tree) -> Result<Option<Vec<Step>>, String> {
    let headers = || part.lines().take_while(|line| !line.starts_with("@@"));
    let is_text = headers().all(|line| TEXT_HEADERS.iter().any(|start| line.starts_with(start)));
    let path = headers().find_map(|line| line.strip_prefix("+++ b/"));
    // Git puts a tab after a name that has a space.
    let Some(path) = path.map(|path| path.trim_end_matches('\t')).filter(|_| is_text) else {
        return Ok(None);
    };
    let hunks = read_hunks(part).ok_or_else(|| format!("a hunk of {path} is damaged"))?;

    if headers().any(|line| line == "--- /dev/null") {
        let content = hunks.into_iter().map(|hunk| hunk.new).collect();
        return Ok(Some(vec![Step::Write { path: path.to_owned(), content }]));
    }
    let original = files.file(format!("workspace/{path}")).map(str::from_utf8);
    let Some(Ok(original)) = original else { return Ok(None) };
    // An edit tool hides a byte-order mark from its model, and takes a file to have one line ending.
    let line_breaks = original.matches('\n').count();
    let is_plain = !original.starts_with('\u{feff}')
        && [0, line_breaks].contains(&original.matches("\r\n").count());
    if !is_plain || !(1..=MAX_EDITED_BYTES).contains(&original.len()) {
        return Ok(None);
    }

    let mut text = original.to_owned();
    let mut steps = vec![Step::Read(path.to_owned())];
    // Git stores a file with `eol=crlf` with Unix endings, and its patches have those.
    let is_converted = original.contains("\r\n") && !part.contains("\r\n");
    for mut hunk in hunks {
        if is_converted {
            [hunk.old, hunk.new] = [&hunk.old, &hunk.new].map(|side| side.replace('\n', "\r\n"));
        }
        let start: usize = text.split_inclusive('\n').take(hunk.lines_before).map(str::len).sum();
        if !text[start..].starts_with(&hunk.old) {
            let line = hunk.lines_before + 1;
            return Err(format!("it does not fit line {line} of {path}; write it again"));
        }
        let changed = start..start + hunk.old.len();
        let quoted = widen_until_unique(&text, changed.clone());
        let new = [&text[quoted.start..changed.start], &hunk.new, &text[changed.end..quoted.end]];
        let (old, new) = (text[quoted].to_owned(), new.concat());
        steps.push(Step::Edit { path: path.to_owned(), old, new });
        text.replace_range(changed, &hunk.new);
    }
    Ok(Some(steps))
}

fn read_hunks(part: &str) -> Option<Vec<Hunk>> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut lines =
        part.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).peekable();
    while let Some(line) = lines.next() {
        if line.starts_with("@@") {
            let range = line.split(' ').nth(2)?.strip_prefix('+')?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            // An empty range is numbered by the line before it.
            let lines_before = start.parse::<usize>().ok()?.checked_sub((count != "0").into())?;
            hunks.push(Hunk { lines_before, ..Hunk::default() });
            continue;
        }
        let (sign, mut text) = line.split_at_checked(1)?;
        if lines.next_if(|next| next.starts_with('\\')).is_some() {
            text = text.strip_suffix('\n')?;
        }
        let Hunk { old, new, .. } = hunks.last_mut()?;
        match sign {
            "-" => old.push_str(text),
            "+" => new.push_str(text),
            " " => [old, new].into_iter().for_each(|side| side.push_str(text)),
            _ => return None,
        }
    }
    Some(hunks)
}

/// Adds whole lines on both sides of `range` until its text is nowhere else in `text`.
fn widen_until_unique(text: &str, mut range: Range<usize>) -> Range<usize> {
    while text.find(&text[range.clone()]) != text.rfind(&text[range.clone()]) {
        range.start -= text[..range.start].split_inclusive('\n').next_back().map_or(0, str::len);
        range.end += text[range.end..].split_inclusive('\n').next().map_or(0, str::len);
    }
    range
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::TreeEntry;

    fn list_steps(patch: &[u8], original: &str) -> Result<Vec<Step>, String> {
        let mut files = Tree::default();
        files.insert("workspace/file", TreeEntry::text(original));
        list_patch_steps(patch, &files)
    }

    fn ask_git_for_patch(before: &str, after: &str, context: usize) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        for (side, text) in [("a", before), ("b", after)] {
            std::fs::create_dir(folder.path().join(side)).unwrap();
            std::fs::write(folder.path().join(side).join("file"), text).unwrap();
        }
        let mut git = Command::new("git");
        git.current_dir(folder.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args([
            "diff",
            "--no-index",
            "--no-prefix",
            &format!("-U{context}"),
            "a/file",
            "b/file",
        ]);
        git.output().unwrap().stdout
    }

    #[test]
    fn what_no_edit_tool_can_do_is_left_to_git() {
        let patch = "diff --git a/file b/other\nrename from file\nrename to other\n\
                     diff --git a/new b/new\nnew file mode 100644\n--- /dev/null\n+++ b/new\n\
                     @@ -0,0 +1 @@\n+text\n";

        let steps = list_steps(patch.as_bytes(), "a\n").unwrap();

        assert!(matches!(&steps[0], Step::Shell(command) if command.ends_with("| git apply")));
        assert_eq!(steps[1], Step::Write { path: "new".into(), content: "text\n".into() });
    }

    #[test]
    fn a_patch_that_does_not_fit_or_was_converted_says_so() {
        let patch = String::from_utf8(ask_git_for_patch("a\n", "b\n", 3)).unwrap();

        assert!(list_steps(patch.as_bytes(), "c\n").unwrap_err().contains("line 1 of file"));
        let edit = Step::Edit { path: "file".into(), old: "a\r\n".into(), new: "b\r\n".into() };
        assert_eq!(list_steps(patch.as_bytes(), "a\r\n").unwrap()[1], edit);
        let converted = patch.replace('\n', "\r\n");
        assert!(list_steps(converted.as_bytes(), "a\n").unwrap_err().contains(".gitattributes"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn each_edit_is_unique_and_together_they_make_the_new_file(
            before in "[ab\n]{1,40}",
            after in "[abé\n]{0,40}",
            line_ending in "\n|\r\n",
            context in 0..4_usize,
        ) {
            prop_assume!(before != after);
            let [before, after] = [before, after].map(|text| text.replace('\n', &line_ending));

            let mut text = before.clone();
            for step in list_steps(&ask_git_for_patch(&before, &after, context), &before).unwrap() {
                if let Step::Edit { old, new, .. } = step {
                    prop_assert_eq!(text.matches(&old).count(), 1);
                    text = text.replacen(&old, &new, 1);
                }
            }
            prop_assert_eq!(text, after);
        }
    }
}
