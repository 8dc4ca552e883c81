//! This module masks credentials in what a provider sends back, because providers quote them in
//! their errors.

use bytes::Bytes;
use secrecy::{ExposeSecret, SecretString};

/// A shorter secret is not masked. Local servers take dummy keys such as `none`, and masking such
/// a word would garble replies.
const MIN_SECRET_BYTES: usize = 8;

/// These are the credentials that one request carried.
#[derive(Debug, Clone, Default)]
pub(crate) struct Secrets(Vec<SecretString>);

impl Secrets {
    /// Adds a secret, unless it is a dummy.
    pub(crate) fn add(&mut self, secret: &str) {
        if secret.len() >= MIN_SECRET_BYTES {
            self.0.push(secret.into());
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(ExposeSecret::expose_secret)
    }

    pub(crate) fn mask(&self, bytes: Bytes) -> Bytes {
        self.iter().fold(bytes, mask_secret)
    }
}

/// Overwrites every occurrence of `secret` with asterisks, so that the length stays the same.
///
/// A secret of fewer than eight bytes is taken for a dummy, and is left as it is.
pub fn mask_secret(bytes: Bytes, secret: &str) -> Bytes {
    if secret.len() < MIN_SECRET_BYTES {
        return bytes;
    }
    let starts: Vec<usize> = memchr::memmem::find_iter(&bytes, secret).collect();
    if starts.is_empty() {
        return bytes;
    }

    let mut masked = Vec::from(bytes);
    for start in starts {
        masked[start..start + secret.len()].fill(b'*');
    }
    masked.into()
}
