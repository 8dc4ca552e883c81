//! This module finds a cloud's credentials with that cloud's own library, and renews them.
//!
//! Each cloud has one module here. The credentials stay in the worker's process.

mod aws;
mod azure;
mod credential;
mod google;
mod renewal;

pub(super) use self::renewal::CloudCredentials;
