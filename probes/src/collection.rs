//! This module reads a folder of probes: the built-in one, or a team's own.
//!
//! To add a built-in probe, put its file into the folder of its area in `builtin/`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use canarygrid_scenarios::{Tree, TreeEntry};
use include_dir::{Dir, DirEntry, include_dir};

use crate::probe::{Probe, ProbeError};

static BUILTIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/builtin");

/// This folder holds the files that several probes share, and no probes.
const SUPPORT_FOLDER: &str = "support";

/// Release 0.1.0 lists its probes in this order, and programs may read its output by position.
const FIRST_PROBES: &str = "rate_limit server_error cut_stream refusal log_after_kill compaction \
    long_output edit_without_read tools skills subagent agents_md claude_md hooks";

/// Returns the built-in probes. After the first few, they are sorted by their paths.
pub fn builtin_probes() -> Result<Vec<Probe>, ProbeError> {
    let mut probes = parse_probes(Path::new("builtin"), &list_builtin_files(), Tree::default())?;
    probes.sort_by_key(|probe| {
        FIRST_PROBES.split(' ').position(|name| name == probe.name).unwrap_or(usize::MAX)
    });
    Ok(probes)
}

/// Returns the probes in `folder` and the folders below it. They may use the built-in support files.
pub fn read_probes(folder: &Path) -> Result<Vec<Probe>, ProbeError> {
    let support = list_builtin_files().part(SUPPORT_FOLDER);
    let probes = parse_probes(folder, &Tree::read(folder)?, support)?;
    Ok(probes.into_iter().map(|probe| Probe { is_own: true, ..probe }).collect())
}

fn list_builtin_files() -> Tree {
    let mut files = Tree::default();
    let mut unvisited: Vec<&DirEntry> = BUILTIN.entries().iter().collect();
    while let Some(entry) = unvisited.pop() {
        match entry {
            DirEntry::Dir(folder) => unvisited.extend(folder.entries()),
            DirEntry::File(file) => files.insert(file.path(), TreeEntry::text(file.contents())),
        }
    }
    files
}

fn parse_probes(folder: &Path, files: &Tree, mut support: Tree) -> Result<Vec<Probe>, ProbeError> {
    for (path, entry) in files.below(SUPPORT_FOLDER) {
        support.insert(path, entry.clone());
    }
    let support = Arc::new(support);

    let mut probes: Vec<Probe> = Vec::new();
    for (path, entry) in files.below("").filter(|(path, _)| could_be_probe(path)) {
        let path = folder.join(path);
        let TreeEntry::File { bytes, .. } = entry else {
            return Err(invalid(path, "a link cannot be a probe; copy what it leads to here"));
        };
        if !has_extension(&path, &["yaml", "yml"]) {
            return Err(invalid(path, "a probe's name ends in .yaml; other files go in support/"));
        }

        let probe = Probe::parse(&path, bytes, Arc::clone(&support))?;
        if let Some(namesake) = probes.iter().find(|other| other.name == probe.name) {
            let problem = format!("{} has the same name; rename one", namesake.path.display());
            return Err(invalid(path, &problem));
        }
        probes.push(probe);
    }
    Ok(probes)
}

/// Notes, hidden files and support files are no probes. Any other file is meant as one, and must
/// not be skipped in silence.
fn could_be_probe(path: &Path) -> bool {
    let is_hidden = path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && !path.starts_with(SUPPORT_FOLDER) && !has_extension(path, &["md"])
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn invalid(path: PathBuf, problem: &str) -> ProbeError {
    ProbeError::Invalid { path, problem: problem.to_owned() }
}

#[cfg(test)]
mod tests {
    use regex::Regex;
    use serde_json::json;

    use super::*;
    use crate::prepare::{Preparation, prepare_probe};

    const PROBE: &str = "{question: q, expect: [{observe: passed, is: true}]}";

    fn parse_folder(paths: &[&str]) -> Result<Vec<Probe>, ProbeError> {
        let mut files = Tree::default();
        for path in paths {
            files.insert(path, TreeEntry::text(PROBE));
        }
        parse_probes(Path::new("probes"), &files, Tree::default())
    }

    #[test]
    fn a_folder_gives_its_probes_and_refuses_what_may_be_a_misnamed_one() {
        let paths = ["README.md", ".DS_Store", "a.YML", "hooks/b.yaml", "support/c.yaml"];
        let probes = parse_folder(&paths).unwrap();
        let found: Vec<[&str; 2]> =
            probes.iter().map(|probe| [&*probe.area, &*probe.name]).collect();
        assert_eq!(found, [["probes", "a"], ["hooks", "b"]]);

        let message = |paths| parse_folder(paths).unwrap_err().to_string();
        assert!(message(&["a.yaml.txt"]).contains("ends in .yaml"));
        assert!(message(&["a.yaml", "hooks/a.yaml"]).contains("probes/a.yaml has the same name"));
    }

    #[test]
    fn every_builtin_probe_is_valid_for_every_harness_and_applies_to_some() {
        let manifests: Vec<_> = canarygrid_harnesses::builtin_names()
            .map(|name| canarygrid_harnesses::builtin(name).unwrap().unwrap())
            .collect();
        for probe in builtin_probes().unwrap() {
            let ready = manifests
                .iter()
                .map(|manifest| prepare_probe(&probe, manifest, &Tree::default()).unwrap())
                .filter(|preparation| matches!(preparation, Preparation::Ready(_)));
            assert!(ready.count() > 0, "{} applies to no harness", probe.name);
        }
    }

    #[test]
    fn every_builtin_probe_has_words_for_a_loss_and_mentions_no_version() {
        let version = Regex::new(r"\b[0-2]\.\d+\.\d+\b[^.]").unwrap();
        for probe in builtin_probes().unwrap() {
            assert!(probe.definition.loss.is_some(), "{} has no `loss`", probe.name);
            let text = json!(probe.definition).to_string().replace("127.0.0.1", "");
            assert_eq!(version.find(&text), None, "{}", probe.name);
        }
    }
}
