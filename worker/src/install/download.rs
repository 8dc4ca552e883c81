//! Programs that come from a URL.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use canarygrid_scenarios::{Entry, Tree, is_plain_relative};
use sha2::{Digest, Sha256};

use super::{InstallError, fetch, http_client};

/// The program's files and the download's checksum, which must be `expected` if that is given.
pub(super) async fn program(
    url: &str,
    expected: Option<&str>,
) -> Result<(Tree, String), InstallError> {
    let name = url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).unwrap_or(url);
    let bytes = async {
        fetch(http_client()?.get(url))
            .await
            .map_err(InstallError::download(name))?
            .bytes()
            .await
            .map_err(InstallError::download(name))
    };
    let bytes = bytes.await?;
    let actual = sha256(&bytes);
    if let Some(expected) = expected.filter(|expected| !expected.eq_ignore_ascii_case(&actual)) {
        return Err(InstallError::Download {
            what: name.to_owned(),
            cause: format!("its sha256 is {actual}, and should be {expected}"),
        });
    }
    let files = match Path::new(name).extension().and_then(|ending| ending.to_str()) {
        Some("gz" | "tgz") => unpack(flate2::read::GzDecoder::new(&bytes[..])),
        Some("xz") => unpack(liblzma::read::XzDecoder::new(&bytes[..])),
        Some("tar") => unpack(&bytes[..]),
        _ => {
            let mut files = Tree::default();
            files.insert(name, Entry::File { bytes: bytes.into(), executable: true });
            Ok(files)
        }
    };
    Ok((files.map_err(InstallError::download(name))?, actual))
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An archive's one top folder, which is usually named for the version, is left out.
fn unpack(archive: impl Read) -> io::Result<Tree> {
    let mut entries: Vec<(PathBuf, Entry)> = Vec::new();
    for member in tar::Archive::new(archive.take(Tree::MAX_PACKED_BYTES)).entries()? {
        let mut member = member?;
        let path: PathBuf =
            member.path()?.components().filter(|part| part.as_os_str() != ".").collect();
        let entry = match member.header().entry_type() {
            tar::EntryType::Symlink => {
                Entry::Symlink(member.link_name()?.unwrap_or_default().into_owned())
            }
            tar::EntryType::Regular => {
                let mut bytes = Vec::new();
                member.read_to_end(&mut bytes)?;
                Entry::File { bytes, executable: member.header().mode()? & 0o100 != 0 }
            }
            _ => continue,
        };
        if !is_plain_relative(&path) {
            return Err(io::Error::other(format!(
                "it holds {}, which leaves its folder",
                path.display()
            )));
        }
        entries.push((path, entry));
    }
    let top = entries.first().and_then(|(path, _)| path.parent()?.iter().next()).map(PathBuf::from);
    let top =
        top.filter(|top| entries.iter().all(|(path, _)| path.starts_with(top))).unwrap_or_default();
    let mut files = Tree::default();
    entries
        .into_iter()
        .for_each(|(path, entry)| files.insert(path.strip_prefix(&top).unwrap_or(&path), entry));
    Ok(files)
}
