//! This module holds the one option that writes to a disk and writes to a bucket share.

/// What a write does to a file that already exists.
#[derive(Clone, Copy)]
pub(super) enum IfPresent {
    /// The file stays as it is, and the write returns `false`.
    Keep,
    /// The new contents take its place.
    Replace,
}
