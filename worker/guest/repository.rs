//! This module keeps snapshots of the workspace in a private git repository.
//!
//! Git never looks at the workspace. It is given the bytes of each file, so nothing that the agent
//! did to its own repository, to ignore files or to attribute files can change a snapshot.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

/// The agent can write below these folders, so git is never taken from them.
const WRITABLE_FOLDERS: [&str; 4] = ["/workspace", "/home", "/tmp", "/dev"];

/// These settings make git fast and sparing of memory, and let it store every name that Linux has.
const GIT_SETTINGS: [&str; 5] = [
    "pack.compression=1",
    "pack.depth=0",
    "fastimport.unpackLimit=0",
    "core.protectNTFS=false",
    "core.excludesFile=/dev/null",
];
/// These attributes turn off every conversion between a file and its stored bytes.
const NO_CONVERSIONS: &str = "* -text -ident -filter -working-tree-encoding\n";

const START: &str = "refs/snapshots/start";
const END: &str = "refs/snapshots/end";
/// `git check-ignore` exits with this code if it ignores none of the paths.
const NOTHING_IGNORED: i32 = 1;
const OWNER_EXECUTE_BIT: u32 = 0o100;

/// A file, a link or a special file in the workspace.
pub(crate) struct WorkspaceEntry {
    /// This path is relative to the workspace.
    pub(crate) path: PathBuf,
    pub(crate) metadata: Metadata,
}

/// The private repository, which the agent cannot reach.
pub(crate) struct Repository {
    git: PathBuf,
    folder: PathBuf,
    workspace: PathBuf,
}

impl WorkspaceEntry {
    /// Returns whether the entry is a named pipe or a socket, which git cannot store.
    pub(crate) fn is_special(&self) -> bool {
        !self.metadata.is_file() && !self.metadata.is_symlink()
    }
}

impl Repository {
    /// Returns the repository in `folder`, or `None` if the image has no git.
    pub(crate) fn at(folder: &Path, workspace: &Path) -> Option<Self> {
        let git = env::split_paths(&env::var_os("PATH")?)
            .filter(|folder| folder.is_absolute())
            .filter(|folder| !WRITABLE_FOLDERS.iter().any(|root| folder.starts_with(root)))
            .map(|folder| folder.join("git"))
            .find(|program| program.is_file())?;
        Some(Self { git, folder: folder.to_owned(), workspace: workspace.to_owned() })
    }

    /// Creates the repository. From now on it ignores what the `.gitignore` files among `entries`
    /// ignore at this moment, and what matches `extra_patterns`.
    pub(crate) fn create(
        &self,
        entries: &[WorkspaceEntry],
        extra_patterns: &str,
    ) -> io::Result<()> {
        fs::create_dir_all(self.ignore_rules_folder())?;
        check_status(self.git().args(["init", "--quiet", "--template="]).status()?)?;
        fs::create_dir_all(self.folder.join("info"))?;
        fs::write(self.folder.join("info/exclude"), extra_patterns)?;
        fs::write(self.folder.join("info/attributes"), NO_CONVERSIONS)?;

        for entry in entries {
            if entry.metadata.is_file() && entry.path.ends_with(".gitignore") {
                let copy = self.ignore_rules_folder().join(&entry.path);
                fs::create_dir_all(copy.with_file_name(""))?;
                fs::write(copy, fs::read(self.workspace.join(&entry.path))?)?;
            }
        }
        Ok(())
    }

    /// Returns the paths of those `entries` that the starting ignore rules match.
    pub(crate) fn find_ignored(
        &self,
        entries: &[&WorkspaceEntry],
    ) -> io::Result<BTreeSet<PathBuf>> {
        if entries.is_empty() {
            return Ok(BTreeSet::new());
        }
        // The dot keeps git from reading a name that starts with a colon as an instruction.
        let question = self.folder.join("paths-to-check");
        let paths = entries.iter().map(|entry| Path::new(".").join(&entry.path));
        fs::write(&question, join_paths(paths))?;

        let mut git = self.git();
        git.args(["check-ignore", "--no-index", "--stdin", "-z"]).stdin(File::open(question)?);
        let answer = git.output()?;
        if answer.status.code() != Some(NOTHING_IGNORED) {
            check_status(answer.status)?;
        }
        Ok(split_paths(&answer.stdout))
    }

    /// Stores the workspace as the agent will first see it.
    pub(crate) fn store_start(&self, entries: &[WorkspaceEntry]) -> io::Result<()> {
        let paths = entries.iter().map(|entry| &entry.path);
        fs::write(self.starting_paths_file(), join_paths(paths))?;
        self.store(START, entries)
    }

    /// Returns the paths that [`Self::store_start`] was given.
    pub(crate) fn read_starting_paths(&self) -> io::Result<BTreeSet<PathBuf>> {
        Ok(split_paths(&fs::read(self.starting_paths_file())?))
    }

    /// Stores the workspace as the agent left it, and returns the paths that differ from the start.
    pub(crate) fn store_end(&self, entries: &[WorkspaceEntry]) -> io::Result<BTreeSet<PathBuf>> {
        self.store(END, entries)?;
        let arguments = ["diff-tree", "-r", "--name-only", "--no-renames", "-z", START, END];
        let output = self.git().args(arguments).output()?;
        check_status(output.status)?;
        Ok(split_paths(&output.stdout))
    }

    /// Prints the difference between the two snapshots to standard output.
    pub(crate) fn print_patch(&self) -> io::Result<()> {
        check_status(self.git().args(["diff", "--binary", START, END, "--"]).status()?)
    }

    fn store(&self, name: &str, entries: &[WorkspaceEntry]) -> io::Result<()> {
        let arguments = ["fast-import", "--quiet", "--big-file-threshold=16m"];
        let mut git = self.git().args(arguments).stdin(Stdio::piped()).spawn()?;
        let mut input = BufWriter::new(git.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?);

        writeln!(input, "commit {name}\ncommitter canarygrid <> 0 +0000\ndata 0")?;
        for entry in entries.iter().filter(|entry| !entry.is_special()) {
            self.write_entry(entry, &mut input)?;
        }
        input.flush()?;
        drop(input);
        check_status(git.wait()?)
    }

    /// Writes one file or link in the format that `git fast-import` reads.
    fn write_entry(&self, entry: &WorkspaceEntry, input: &mut impl Write) -> io::Result<()> {
        let source = self.workspace.join(&entry.path);
        let path = quote_path(&entry.path);
        if entry.metadata.is_symlink() {
            let target = fs::read_link(source)?.into_os_string();
            writeln!(input, "M 120000 inline {path}\ndata {}", target.len())?;
            input.write_all(target.as_bytes())?;
        } else {
            let is_executable = entry.metadata.permissions().mode() & OWNER_EXECUTE_BIT != 0;
            let mode = if is_executable { "100755" } else { "100644" };
            writeln!(input, "M {mode} inline {path}\ndata {}", entry.metadata.len())?;
            io::copy(&mut File::open(source)?, input)?;
        }
        writeln!(input)
    }

    /// Returns a git command that reads no settings and no variables of the image.
    fn git(&self) -> Command {
        let mut git = Command::new(&self.git);
        git.env_clear()
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_DIR", &self.folder)
            .env("GIT_WORK_TREE", self.ignore_rules_folder())
            .current_dir(self.ignore_rules_folder())
            .stderr(Stdio::inherit());
        for setting in GIT_SETTINGS {
            git.args(["-c", setting]);
        }
        git
    }

    /// Git takes this folder for the work tree. It holds only the starting `.gitignore` files.
    fn ignore_rules_folder(&self) -> PathBuf {
        self.folder.join("ignore-rules")
    }

    fn starting_paths_file(&self) -> PathBuf {
        self.folder.join("starting-paths")
    }
}

/// Returns the paths with a NUL byte after each.
pub(crate) fn join_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for path in paths {
        bytes.extend_from_slice(path.as_ref().as_os_str().as_bytes());
        bytes.push(0);
    }
    bytes
}

/// Reverses [`join_paths`], and removes any `./` from the start of a path.
fn split_paths(bytes: &[u8]) -> BTreeSet<PathBuf> {
    bytes
        .split(|&byte| byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| OsStr::from_bytes(path.strip_prefix(b"./").unwrap_or(path)).into())
        .collect()
}

/// Quotes a path as C does, because a name may hold any byte, even a line break.
fn quote_path(path: &Path) -> String {
    let mut quoted = String::from('"');
    for &byte in path.as_os_str().as_bytes() {
        if byte.is_ascii_graphic() && byte != b'"' && byte != b'\\' {
            quoted.push(byte.into());
        } else {
            quoted.push_str(&format!("\\{byte:03o}"));
        }
    }
    quoted + "\""
}

fn check_status(status: ExitStatus) -> io::Result<()> {
    if !status.success() {
        return Err(io::Error::other(format!("git could not record the workspace ({status})")));
    }
    Ok(())
}
