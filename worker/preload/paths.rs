//! This module names the files through which the worker and the preloaded library talk.

use core::ffi::CStr;

/// The target of this link is the number of seconds by which the clock is ahead. Unlike a file, a
/// link is read with one system call.
pub(crate) const OFFSET_LINK: &CStr = c"/run/canarygrid/clock/offset";
/// The library creates this file when a process that has loaded it opens a network connection.
pub(crate) const CONNECTION_MARK: &CStr = c"/run/canarygrid/clock/marks/connected";
