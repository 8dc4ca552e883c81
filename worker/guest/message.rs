//! What the worker and the guest say to each other. Both compile this file.
//!
//! A frame is its length, a tag and the message's fields in order.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

/// The most that is kept of each output stream of a command, and of one collection of files.
pub(crate) const MAX_OUTPUT_BYTES: usize = 32 << 20;

macro_rules! messages {
    ($($(#[$doc:meta])* $tag:literal $name:ident { $($field:ident: $type:ty),* })*) => {
        #[derive(Debug, PartialEq)]
        pub(crate) enum Message {
            $($(#[$doc])* $name { $($field: $type),* },)*
        }

        impl Message {
            pub(crate) fn encode(&self) -> Vec<u8> {
                let mut frame = vec![0; 4];
                match self {
                    $(Self::$name { $($field),* } => {
                        frame.push($tag);
                        $($field.put(&mut frame);)*
                    })*
                }
                let length = (frame.len() - 4) as u32;
                frame[..4].copy_from_slice(&length.to_be_bytes());
                frame
            }

            /// `frame` comes without its length.
            pub(crate) fn decode(mut frame: &[u8]) -> Option<Self> {
                match frame.split_off_first()? {
                    $($tag => Some(Self::$name { $($field: Field::take(&mut frame)?),* }),)*
                    _ => None,
                }
            }
        }
    };
}

messages! {
    1 Folder { path: PathBuf, owner: u32, mode: u32 }
    /// From the worker, a file to write. From the guest, one that was collected.
    2 File { path: PathBuf, owner: u32, mode: u32, bytes: Vec<u8> }
    3 Symlink { path: PathBuf, owner: u32, target: PathBuf }
    /// Removes everything in a folder.
    4 Empty { path: PathBuf }
    /// Gives a folder, and everything in it, to a user.
    5 HandOver { path: PathBuf, owner: u32 }
    /// Removes the links below `path` that could come to lead into `hidden`.
    6 CutLinks { path: PathBuf, hidden: PathBuf }
    /// Asks for the files at or below a path, and then `Collected`.
    7 Collect { path: PathBuf }
    8 Collected {}
    /// Starts a command; `env` holds `NAME=value`. Its answer ends in `Exited` or `Unstartable`.
    /// Unless `spare` is set, whatever it started is killed when it ends.
    9 Run { user: u32, group: u32, spare: u32, folder: PathBuf, env: Vec<String>, argv: Vec<String> }
    10 Stop {}
    11 Stdout { bytes: Vec<u8> }
    12 Stderr { bytes: Vec<u8> }
    /// The command ended with this wait status.
    13 Exited { status: u32, oom_kills: u32 }
    14 Unstartable { reason: String }
    /// Relays connections to a loopback port, each as a channel.
    15 Listen { port: u32 }
    16 Open { channel: u32 }
    17 Data { channel: u32, bytes: Vec<u8> }
    18 Close { channel: u32 }
    19 Failed { reason: String }
}

trait Field: Sized {
    fn put(&self, frame: &mut Vec<u8>);
    fn take(frame: &mut &[u8]) -> Option<Self>;
}

fn put_bytes(bytes: &[u8], frame: &mut Vec<u8>) {
    (bytes.len() as u32).put(frame);
    frame.extend_from_slice(bytes);
}

impl Field for u32 {
    fn put(&self, frame: &mut Vec<u8>) {
        frame.extend(self.to_be_bytes());
    }

    fn take(frame: &mut &[u8]) -> Option<Self> {
        frame.split_off(..4)?.try_into().ok().map(Self::from_be_bytes)
    }
}

impl Field for Vec<u8> {
    fn put(&self, frame: &mut Vec<u8>) {
        put_bytes(self, frame);
    }

    fn take(frame: &mut &[u8]) -> Option<Self> {
        let length = u32::take(frame)? as usize;
        frame.split_off(..length).map(<[u8]>::to_vec)
    }
}

impl Field for String {
    fn put(&self, frame: &mut Vec<u8>) {
        put_bytes(self.as_bytes(), frame);
    }

    fn take(frame: &mut &[u8]) -> Option<Self> {
        Self::from_utf8(Field::take(frame)?).ok()
    }
}

impl Field for PathBuf {
    fn put(&self, frame: &mut Vec<u8>) {
        put_bytes(self.as_os_str().as_bytes(), frame);
    }

    fn take(frame: &mut &[u8]) -> Option<Self> {
        Some(OsString::from_vec(Field::take(frame)?).into())
    }
}

impl Field for Vec<String> {
    fn put(&self, frame: &mut Vec<u8>) {
        (self.len() as u32).put(frame);
        self.iter().for_each(|item| item.put(frame));
    }

    fn take(frame: &mut &[u8]) -> Option<Self> {
        (0..u32::take(frame)?).map(|_| String::take(frame)).collect()
    }
}
