//! This module hides a worker's secrets in files of any size.

use std::io;

use bytes::Bytes;
use canarygrid_gateway::mask_secret;
use canarygrid_scenarios::Blob;

const PIECE_BYTES: usize = 1024 * 1024;

/// A mask holds the values that no file may show.
#[derive(Default)]
pub(crate) struct SecretMask(Vec<String>);

impl SecretMask {
    pub(crate) fn new(secrets: Vec<String>) -> Self {
        Self(secrets)
    }

    /// Returns `file` with asterisks in place of every secret.
    pub(crate) fn apply(&self, file: Blob) -> io::Result<Blob> {
        let Some(longest) = self.0.iter().map(String::len).max() else { return Ok(file) };
        Blob::write(|output| {
            // A secret may start in one piece and end in the next, so the end of each is held back.
            let mut held_back = Bytes::new();
            for piece in file.chunks(PIECE_BYTES) {
                let text = Bytes::from([&held_back[..], &piece?].concat());
                let mut masked = self.0.iter().fold(text, |text, secret| mask_secret(text, secret));
                held_back = masked.split_off(masked.len().saturating_sub(longest));
                output.write_all(&masked)?;
            }
            output.write_all(&held_back)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_wherever_a_piece_ends() {
        let secret = "made-up\nsecret";
        let mask = SecretMask::new(vec!["another made-up one".to_owned(), secret.to_owned()]);

        for before_the_end in [0, 1, secret.len() - 1, secret.len()] {
            let start = " ".repeat(PIECE_BYTES - before_the_end);
            let file = format!("{start}{secret}.").into_bytes();

            let masked = mask.apply(file.into()).unwrap().to_vec().unwrap();

            assert!(masked == format!("{start}**************.").as_bytes());
        }
    }
}
