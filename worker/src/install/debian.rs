//! Fetches and unpacks the packages that a Debian system needs in order to install the rest.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use liblzma::read::XzDecoder;

use super::{InstallError, download, fetch, http_client};
use crate::from_env;

/// Debian 12, whose Python 3.11 is one that Aider supports.
pub(super) const SUITE: &str = "bookworm";
/// Beyond the essential packages: the installer, and our choices where Debian offers several.
const CHOSEN: [&str; 3] = ["apt", "mawk", "usr-is-merged"];
/// Top-level folders that Debian keeps as links into `/usr`.
const MERGED: [&str; 4] = ["bin", "lib", "lib64", "sbin"];
const PARALLEL_DOWNLOADS: usize = 6;

type Stanza<'a> = HashMap<&'a str, &'a str>;

pub(super) fn mirror() -> String {
    let mirror = from_env("CANARYGRID_DEBIAN_MIRROR");
    mirror.as_deref().unwrap_or("https://deb.debian.org/debian").trim_end_matches('/').to_owned()
}

/// Each package's name and `.deb` archive.
pub(super) async fn essential_packages(mirror: &str) -> Result<Vec<(String, Bytes)>, InstallError> {
    const WHAT: &str = "Debian's packages (CANARYGRID_DEBIAN_MIRROR chooses the mirror)";
    let client = &http_client()?;
    let download = |path: String| async move {
        let archive = async { fetch(client.get(format!("{mirror}/{path}"))).await?.bytes().await };
        archive.await.map_err(InstallError::download(WHAT))
    };
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let index = download(format!("dists/{SUITE}/main/binary-{architecture}/Packages.xz")).await?;
    let index =
        io::read_to_string(XzDecoder::new(&index[..])).map_err(InstallError::download(WHAT))?;

    let wanted = select(&index).into_values().map(|stanza| {
        ["Package", "Filename", "SHA256"]
            .map(|field| stanza.get(field).copied().unwrap_or_default().to_owned())
    });
    let downloads =
        stream::iter(wanted.collect::<Vec<_>>()).map(|[name, path, checksum]| async move {
            let archive = download(path).await?;
            if download::sha256(&archive) != checksum {
                return Err(InstallError::Download {
                    what: name,
                    cause: "its checksum is wrong".to_owned(),
                });
            }
            Ok((name, archive))
        });
    downloads.buffered(PARALLEL_DOWNLOADS).try_collect().await
}

/// The essential and chosen packages, with all that they depend on.
fn select(index: &str) -> BTreeMap<&str, Stanza<'_>> {
    let stanzas = index
        .split("\n\n")
        .map(|text| text.lines().filter_map(|line| line.split_once(": ")).collect::<Stanza>());
    let known: HashMap<&str, Stanza> =
        stanzas.filter_map(|stanza| Some((*stanza.get("Package")?, stanza))).collect();
    let essential = known
        .iter()
        .filter(|(_, stanza)| stanza.get("Essential") == Some(&"yes"))
        .map(|(name, _)| *name);
    let mut pending: Vec<&str> = essential.chain(CHOSEN).collect();
    let mut selected = BTreeMap::new();
    while let Some(name) = pending.pop() {
        let Some(stanza) = known.get(name).filter(|_| !selected.contains_key(name)) else {
            continue;
        };
        let needs = ["Pre-Depends", "Depends"]
            .iter()
            .filter_map(|field| stanza.get(field))
            .flat_map(|list| list.split(','));
        pending.extend(needs.filter_map(|need| {
            let mut alternatives =
                need.split('|').filter_map(|option| option.trim().split([' ', ':']).next());
            alternatives
                .clone()
                .find(|option| CHOSEN.contains(option))
                .or_else(|| alternatives.next())
        }));
        selected.insert(name, stanza.clone());
    }
    selected
}

/// The packages' files as one tar archive.
pub(super) fn unpack(packages: &[(String, Bytes)]) -> io::Result<Vec<u8>> {
    let mut root = tar::Builder::new(Vec::new());
    // Packages share folders, and Docker refuses an archive that names a path twice.
    let mut written = HashSet::from([PathBuf::new()]);
    for folder in MERGED {
        written.extend([folder.into(), Path::new("usr").join(folder)]);
        let mut header = tar::Header::new_gnu();
        header.set_size(0);
        header.set_mode(0o755);
        header.set_entry_type(tar::EntryType::Directory);
        root.append_data(&mut header, format!("usr/{folder}"), io::empty())?;
        header.set_entry_type(tar::EntryType::Symlink);
        root.append_link(&mut header, folder, format!("usr/{folder}"))?;
    }
    for (_, package) in packages {
        let mut members = ar::Archive::new(&package[..]);
        while let Some(member) = members.next_entry().transpose()? {
            if member.header().identifier() == b"data.tar.xz" {
                copy_files(XzDecoder::new(member), &mut root, &mut written)?;
            }
        }
    }
    root.into_inner()
}

fn copy_files(
    data: impl Read,
    root: &mut tar::Builder<Vec<u8>>,
    written: &mut HashSet<PathBuf>,
) -> io::Result<()> {
    for entry in tar::Archive::new(data).entries()? {
        let entry = entry?;
        let (mut header, path) = (entry.header().clone(), entry.path()?.into_owned());
        let bare = path.strip_prefix(".").unwrap_or(&path);
        if !written.insert(bare.to_owned()) {
            continue;
        }
        match entry.link_name()? {
            Some(target) => root.append_link(&mut header, bare, target)?,
            None => root.append_data(&mut header, bare, entry)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selection_follows_dependencies_and_prefers_our_choices() {
        let index = "Package: base\nEssential: yes\nPre-Depends: libc (>= 2), usrmerge | usr-is-merged\n\n\
                     Package: libc\nDepends: base:any\n\nPackage: usrmerge\n\nPackage: usr-is-merged\n\nPackage: vim";
        assert_eq!(
            select(index).into_keys().collect::<Vec<_>>(),
            ["base", "libc", "usr-is-merged"]
        );
    }
}
