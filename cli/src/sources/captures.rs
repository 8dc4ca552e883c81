//! Reads transcripts on every core, joins subagents to their sessions, and drops copies.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use canarygrid_transcript::{
    Agent, Capture, CaptureError, CaptureFormat, Session, Trajectory, TrialLabel,
};
use jiff::Timestamp;
use rayon::prelude::*;

use super::logs::{Warnings, is_line_log, logs_in, subagent_logs};
use super::{read_bytes, read_log};

/// Reduces a transcript to what is wanted of it, at once, so that months of logs fit in memory.
pub(super) type Reduce<'a, T> = &'a (dyn Fn(Trajectory) -> T + Sync);

/// One session, with what is needed to place it.
pub(super) struct Found<T> {
    pub(super) file: PathBuf,
    pub(super) identity: String,
    pub(super) agent: Agent,
    pub(super) unique_id: Option<String>,
    pub(super) label: Option<TrialLabel>,
    pub(super) started_at: Option<Timestamp>,
    pub(super) content: T,
    /// Its position in its file.
    position: usize,
    session_id: Option<String>,
    parent: Option<String>,
    /// Of two copies, the one that records more has the greater.
    fullness: (Option<(u64, u64)>, usize, bool),
}

/// A file that cannot be read costs a warning, not the folder.
pub(super) fn read_folder<T: Send + Sync>(folder: &Path, reduce: Reduce<T>) -> Vec<Found<T>> {
    let mut warnings = Warnings::default();
    let found = read_all(&logs_in(folder, &mut warnings), reduce, &mut warnings);
    assemble(found, reduce, warnings)
}

/// A file that is read already, and the subagents that are kept near it.
pub(super) fn read_alone<T: Send + Sync>(
    file: &Path,
    capture: Capture,
    reduce: Reduce<T>,
) -> Vec<Found<T>> {
    let has_more = capture.format == CaptureFormat::ClaudeCode;
    let (mut found, mut warnings) = take(file, capture, reduce);
    if has_more {
        let ids = Vec::from_iter(found.iter().filter_map(|it| it.session_id.clone()));
        let nearby = read_all(&subagent_logs(file, &ids), reduce, &mut warnings).into_iter();
        found.extend(nearby.filter(|it| it.parent.as_ref().is_some_and(|id| ids.contains(id))));
    }
    assemble(found, reduce, warnings)
}

fn read_all<T: Send>(files: &[PathBuf], reduce: Reduce<T>, all: &mut Warnings) -> Vec<Found<T>> {
    let read = |file: &PathBuf| match load(file) {
        Ok(Ok(capture)) => take(file, capture, reduce),
        // Folders of logs also hold notes, settings and reports.
        Ok(Err(CaptureError::Unrecognized)) if !is_line_log(file) => Default::default(),
        Ok(Err(error)) => (Vec::new(), Warnings::of(file.display(), format!("skipped: {error}"))),
        Err(error) => (Vec::new(), Warnings::of(file.display(), format!("skipped: {error}"))),
    };
    let (found, warnings): (Vec<_>, Vec<_>) = files.par_iter().map(read).unzip();
    warnings.into_iter().for_each(|warnings| all.absorb(warnings));
    found.into_iter().flatten().collect()
}

fn load(file: &Path) -> std::io::Result<Result<Capture, CaptureError>> {
    Ok(read_log(&read_bytes(file)?))
}

fn take<T>(file: &Path, capture: Capture, reduce: Reduce<T>) -> (Vec<Found<T>>, Warnings) {
    let mut warnings = Warnings::default();
    for warning in capture.warnings {
        warnings.add(format!("{}: line {}", file.display(), warning.line), warning.problem);
    }
    let sessions = capture.sessions.into_iter().enumerate();
    (sessions.map(|(position, it)| Found::of(file, position, it, reduce)).collect(), warnings)
}

impl<T> Found<T> {
    fn of(file: &Path, position: usize, session: Session, reduce: Reduce<T>) -> Self {
        let Session { trajectory, identity, parent } = session;
        let tokens = trajectory.spend().known().map(|usage| (usage.input(), usage.output));
        let calls = trajectory.all_tool_calls().count();
        Self {
            file: file.to_owned(),
            identity,
            agent: trajectory.agent.clone(),
            unique_id: trajectory.unique_id().map(String::from),
            label: trajectory.extra.trial.clone(),
            started_at: trajectory.started_at(),
            position,
            session_id: trajectory.session_id.clone(),
            parent,
            fullness: (tokens, calls, trajectory.extra.compactions.is_some()),
            content: reduce(trajectory),
        }
    }
}

/// Prints the warnings, and gives each session once, in the order of their files.
fn assemble<T: Send + Sync>(
    found: Vec<Found<T>>,
    reduce: Reduce<T>,
    mut warnings: Warnings,
) -> Vec<Found<T>> {
    let (subagents, mut sessions): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|found| found.parent.is_some());
    if sessions.is_empty() {
        warnings.print();
        return without_copies(subagents);
    }
    let families = Vec::from_iter(families(&sessions, &subagents, &mut warnings));
    let by_file = families.par_chunk_by(|(a, _), (b, _)| sessions[*a].file == sessions[*b].file);
    let rejoined = Vec::from_par_iter(by_file.flat_map_iter(|it| rejoin(it, &sessions, reduce)));
    for (owner, whole) in rejoined {
        match whole {
            Some(whole) => sessions[owner] = whole,
            None => warnings.add(sessions[owner].file.display(), "its subagents changed or went"),
        }
    }
    warnings.print();
    without_copies(sessions)
}

/// The subagents of each session that has any, by its position.
fn families<'a, T>(
    sessions: &'a [Found<T>],
    subagents: &'a [Found<T>],
    warnings: &mut Warnings,
) -> BTreeMap<usize, Vec<&'a Found<T>>> {
    // A session's id leads to every copy of it, and so does the id of any of its subagents.
    let mut owners: HashMap<&String, Vec<usize>> = HashMap::new();
    for (position, id) in
        sessions.iter().enumerate().filter_map(|(at, it)| Some((at, it.session_id.as_ref()?)))
    {
        owners.entry(id).or_default().push(position);
    }
    let mut families: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for subagent in subagents {
        let Some(positions) = subagent.parent.as_ref().and_then(|id| owners.get(id).cloned())
        else {
            let problem = "skipped a subagent whose session is not in this source";
            warnings.add(subagent.file.display(), problem);
            continue;
        };
        positions.iter().for_each(|owner| families.entry(*owner).or_default().push(subagent));
        if let Some(id) = &subagent.session_id {
            owners.entry(id).or_insert(positions);
        }
    }
    families
}

/// Reads one file's sessions again, this time with their subagents, since none was kept whole.
fn rejoin<'a, T>(
    families: &'a [(usize, Vec<&'a Found<T>>)],
    sessions: &'a [Found<T>],
    reduce: Reduce<'a, T>,
) -> impl Iterator<Item = (usize, Option<Found<T>>)> {
    let mut loaded: HashMap<&Path, Vec<Session>> = HashMap::new();
    let mut reread = move |found: &'a Found<T>| {
        let read = || load(&found.file).ok().and_then(Result::ok).map(|it| it.sessions);
        let sessions = loaded.entry(&found.file).or_insert_with(|| read().unwrap_or_default());
        sessions.get(found.position).filter(|it| it.parent == found.parent).cloned()
    };
    let mut whole = move |owner: &'a Found<T>, subagents: &[&'a Found<T>]| {
        let mut session = reread(owner)?;
        for subagent in subagents {
            session.trajectory.embed(reread(subagent)?.trajectory);
        }
        Some(Found::of(&owner.file, owner.position, session, reduce))
    };
    families.iter().map(move |(owner, subagents)| (*owner, whole(&sessions[*owner], subagents)))
}

/// Keeps the copy that records the most.
fn without_copies<T>(sessions: Vec<Found<T>>) -> Vec<Found<T>> {
    let (mut kept, mut positions) = (Vec::<Found<T>>::new(), HashMap::new());
    for found in sessions {
        let label = found.label.as_ref().and_then(|label| label.id.as_ref());
        let identity = label.unwrap_or(&found.identity).clone();
        let position = *positions.entry(identity).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(earlier) if found.fullness > earlier.fullness => *earlier = found,
            Some(_) => {}
            None => kept.push(found),
        }
    }
    kept
}
