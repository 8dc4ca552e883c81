//! File operations. Outside Harbor tasks, no other process is alive to race them.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, lchown, symlink};
use std::path::Path;

use crate::message::{MAX_OUTPUT_BYTES, Message};
use crate::send;

const MAX_COLLECTED_FILES: usize = 1000;

pub(crate) fn make_folder(path: &Path, owner: u32, mode: u32) -> io::Result<()> {
    create(path, owner, || fs::create_dir_all(path))?;
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub(crate) fn write(path: &Path, owner: u32, mode: u32, bytes: &[u8]) -> io::Result<()> {
    create(path, owner, || fs::write(path, bytes))?;
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub(crate) fn link(path: &Path, owner: u32, target: &Path) -> io::Result<()> {
    create(path, owner, || symlink(target, path))
}

fn create(path: &Path, owner: u32, make: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    if let Some(parent) = path.parent().filter(|parent| !parent.exists()) {
        make_folder(parent, owner, 0o755)?;
    }
    // An overlay's entry replaces the scenario's, and must not be written through its link.
    fs::remove_file(path).ok();
    make()
        .and_then(|()| lchown(path, Some(owner), Some(owner)))
        .map_err(|error| io::Error::other(format!("cannot create {}: {error}", path.display())))
}

pub(crate) fn empty(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())
        } else {
            fs::remove_file(entry.path())
        }?;
    }
    Ok(())
}

/// What cannot be reached stays as it is. That is the agent's doing, and the check will judge it.
pub(crate) fn hand_over(root: &Path, owner: u32) {
    walk(root, |path, _| drop(lchown(path, Some(owner), Some(owner))));
}

/// `hidden` is still empty, so a link into it dangles, or leads to it or to a folder above it.
pub(crate) fn cut_links(root: &Path, hidden: &Path) {
    walk(root, |path, metadata| {
        let is_harmless = || {
            path.canonicalize()
                .is_ok_and(|end| !hidden.starts_with(&end) && !end.starts_with("/proc"))
        };
        if metadata.is_symlink() && !is_harmless() {
            fs::remove_file(path).ok();
        }
    });
}

pub(crate) fn collect(root: &Path) {
    let (mut bytes_left, mut files_left) = (MAX_OUTPUT_BYTES, MAX_COLLECTED_FILES);
    // A link on the way there could lead to files that only root may read.
    if root.canonicalize().is_ok_and(|real| real == root) {
        walk(root, |path, metadata| {
            let mut bytes = Vec::new();
            let mut read = || fs::File::open(path)?.take(bytes_left as u64).read_to_end(&mut bytes);
            if metadata.is_file() && files_left > 0 && read().is_ok() {
                (bytes_left, files_left) = (bytes_left - bytes.len(), files_left - 1);
                send(&Message::File { path: path.to_owned(), owner: 0, mode: 0, bytes });
            }
        });
    }
    send(&Message::Collected {});
}

/// Visits `root` and all below it, following no link.
fn walk(root: &Path, mut visit: impl FnMut(&Path, &Metadata)) {
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        visit(&path, &metadata);
        if metadata.is_dir() {
            pending.extend(
                fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()),
            );
        }
    }
}
