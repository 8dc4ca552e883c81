//! This module joins a session to the other files that its log names, such as the subagents and the
//! continuation of a transcript in ATIF.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use canarygrid_transcript::LinkedFile;
use canarygrid_transcript::paths::strip_compression;

use super::parts::{PartKind, SessionParts};
use super::session::FoundSession;
use super::warnings::SourceWarnings;

/// Returns the path of a file that the log in `file` names. Only the name counts in a path that
/// leaves the log's folder, such as one from the container in which the log was written.
pub(super) fn resolve_link(file: &Path, link: &LinkedFile) -> PathBuf {
    let path = Path::new(&link.path);
    let stays_inside =
        path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let relative =
        if stays_inside { path.as_os_str() } else { path.file_name().unwrap_or(OsStr::new("")) };
    file.with_file_name(relative)
}

/// Adds each linked session to the parts of the session that names it, and returns the others.
pub(super) fn join_linked_files<T>(
    mut sessions: Vec<FoundSession<T>>,
    warnings: &mut SourceWarnings,
) -> Vec<FoundSession<T>> {
    let mut index_by_file = HashMap::new();
    for (index, session) in sessions.iter().enumerate() {
        index_by_file.entry(strip_compression(&session.parts.file)).or_insert(index);
    }

    let mut links = vec![Vec::new(); sessions.len()];
    for (session, own_links) in sessions.iter().zip(&mut links) {
        for link in &session.linked_files {
            let file = &session.parts.file;
            match index_by_file.get(&strip_compression(&resolve_link(file, link))) {
                Some(&target) => own_links.push((link.clone(), target)),
                None => warnings.add(
                    file.display(),
                    "a subagent or continuation that it keeps in another file is missing or has \
                     no reply, and is not counted",
                ),
            }
        }
    }

    // Files that only name each other are taken last, so that the first of them still counts.
    let targets: HashSet<usize> = links.iter().flatten().map(|(_, target)| *target).collect();
    let mut order: Vec<usize> = (0..sessions.len()).collect();
    order.sort_by_key(|index| targets.contains(index));
    let mut used = HashSet::new();
    let mut is_root = vec![false; sessions.len()];
    for index in order {
        if used.insert(index) {
            sessions[index].parts = collect_parts(index, &sessions, &links, &mut used);
            is_root[index] = true;
        }
    }
    sessions
        .into_iter()
        .zip(is_root)
        .filter(|(_, is_root)| *is_root)
        .map(|(root, _)| root)
        .collect()
}

/// Returns the parts of one session, with every file that it leads to and that is not `used` yet.
fn collect_parts<T>(
    index: usize,
    sessions: &[FoundSession<T>],
    links: &[Vec<(LinkedFile, usize)>],
    used: &mut HashSet<usize>,
) -> SessionParts {
    let mut parts = sessions[index].parts.clone();
    for (link, target) in &links[index] {
        if used.insert(*target) {
            parts
                .add(PartKind::Linked(link.clone()), collect_parts(*target, sessions, links, used));
        }
    }
    parts
}
