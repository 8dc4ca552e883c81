//! This module walks a history in batches, until it has enough scenarios.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use canarygrid_scenarios::PathPattern;

use super::candidate::{Candidate, OrDropped};
use super::error::MiningError;
use super::folder::ScenarioWriter;
use super::history::{Commit, History};
use super::ledger::{Ledger, MinedCommit};
use super::prompt::is_thin;
use super::proof::{Draft, NO_SCENARIO, Prover, SET_UP_FAILS};
use super::recipe::Recipe;
use super::rewriting::Rewriter;
use super::test_results::TESTS_DO_NOT_RUN;
use crate::events::ProgressEvent;
use crate::session::Session;
use crate::settings::Settings;

/// This many workspaces are held in memory at once.
const BATCH_SIZE: usize = 8;
/// If the tests work on none of this many commits, the recipe is wrong rather than the commits.
const MAX_FRUITLESS_COMMITS: usize = 8;

/// What a user asks of a search for scenarios.
pub struct MiningOptions {
    pub repository: PathBuf,
    /// Only this commit is mined, if it is given.
    pub commit: Option<String>,
    pub recipe: Recipe,
    /// The search ends once the output has this many scenarios.
    pub limit: usize,
    pub rewrites_prompts: bool,
    pub out: PathBuf,
}

/// A search for scenarios that is ready to run.
pub struct Miner<'a> {
    /// This has what was proposed as well as what was given.
    pub recipe: Recipe,
    options: MiningOptions,
    settings: &'a Settings,
    history: History,
    commits: Vec<Commit>,
    test_patterns: Vec<PathPattern>,
    rewriter: Option<Rewriter>,
}

impl<'a> Miner<'a> {
    /// Reads the history, and completes the recipe.
    pub fn new(options: MiningOptions, settings: &'a Settings) -> Result<Self, MiningError> {
        let history = History::open(&options.repository)?;
        let commits = history.list_commits(options.commit.as_deref())?;
        let newest = commits.first().map_or("HEAD", |commit| &commit.hash);
        let recipe = options.recipe.clone().complete(&history.list_files(newest)?);
        if recipe.test_command.trim().is_empty() {
            return Err(MiningError::NoTestCommand(options.repository));
        }
        let test_patterns = recipe.compile_test_patterns()?;
        let rewriter = options.rewrites_prompts.then(|| Rewriter::new(settings)).transpose()?;
        Ok(Self { recipe, options, settings, history, commits, test_patterns, rewriter })
    }

    /// Writes the scenarios, and returns what became of each commit that it came to, newest first.
    pub async fn run(&self, session: &Session) -> Result<Vec<MinedCommit>, MiningError> {
        fs::create_dir_all(&self.options.out)?;
        let out = self.options.out.canonicalize()?;
        let repository_path = find_way_to(&self.history.root, &out);
        let writer =
            ScenarioWriter { history: &self.history, recipe: &self.recipe, repository_path };
        let mut search = Search {
            miner: self,
            ledger: Ledger::open(&out, &self.recipe)?,
            prover: Prover {
                writer: &writer,
                session,
                settings: self.settings,
                failed_images: HashMap::new(),
            },
            out,
            found: HashMap::new(),
            proved: 0,
            shares_images: None,
        };

        let mut commits = self.commits.iter();
        loop {
            let batch = session.unless_interrupted(search.fill_batch(&mut commits)).await??;
            if batch.is_empty() {
                let found = |commit: &Commit| search.found.remove(&commit.hash);
                return Ok(self.commits.iter().filter_map(found).collect());
            }
            search.mine_batch(batch).await?;
        }
    }
}

/// The state of a search that is under way.
struct Search<'a> {
    miner: &'a Miner<'a>,
    ledger: Ledger,
    prover: Prover<'a>,
    out: PathBuf,
    /// The key is the commit's hash.
    found: HashMap<String, MinedCommit>,
    /// The tests of this many commits have been run.
    proved: usize,
    /// This says whether the set-up works without the source code, once that is known.
    shares_images: Option<bool>,
}

impl Search<'_> {
    /// Takes commits until it has as many candidates as could still be needed.
    async fn fill_batch(
        &mut self,
        commits: &mut impl Iterator<Item = &Commit>,
    ) -> Result<Vec<Candidate>, MiningError> {
        let Miner { options, history, test_patterns, .. } = self.miner;
        let mut kept = self.found.values().filter(|mined| mined.scenario.is_some()).count();
        let mut batch = Vec::new();
        while batch.len() < BATCH_SIZE.min(options.limit.saturating_sub(kept))
            && let Some(commit) = commits.next()
        {
            // A commit that the user names gets another try.
            let is_settled = |mined: &&MinedCommit| match &mined.scenario {
                Some(name) => options.commit.is_none() || self.out.join(name).exists(),
                None => options.commit.is_none(),
            };
            let mined = match self.ledger.find(&commit.hash).filter(is_settled) {
                Some(mined) => mined.clone(),
                None => match Candidate::examine(history, commit, test_patterns)? {
                    Ok(candidate) => {
                        batch.push(candidate);
                        continue;
                    }
                    Err(reason) => drop_commit(commit, reason),
                },
            };
            // A user who deleted a scenario wants another in its place.
            let is_deleted =
                mined.scenario.as_ref().is_some_and(|name| !self.out.join(name).exists());
            let mined = if is_deleted {
                drop_commit(commit, "its scenario was deleted".into())
            } else {
                mined
            };
            kept += usize::from(mined.scenario.is_some());
            self.found.insert(commit.hash.clone(), mined);
            tokio::task::yield_now().await;
        }
        Ok(batch)
    }

    async fn mine_batch(&mut self, batch: Vec<Candidate>) -> Result<(), MiningError> {
        let results = self.prove(&batch).await?;
        self.proved += results.len();
        let has_never_worked = self.shares_images.is_none()
            && self.found.values().all(|mined| mined.scenario.is_none());
        if has_never_worked
            && self.proved >= MAX_FRUITLESS_COMMITS
            && let Some(Err(reason)) = results.last()
        {
            return Err(MiningError::NothingWorks { count: self.proved, reason: reason.clone() });
        }

        for (candidate, result) in batch.into_iter().zip(results) {
            let commit = candidate.commit.clone();
            let mined = match result {
                Ok(draft) => self.keep(candidate, &draft).await?,
                Err(reason) if candidate.has_submodules() && blames_recipe(&reason) => {
                    drop_commit(&commit, format!("{reason}. A workspace has no submodules"))
                }
                Err(reason) => drop_commit(&commit, reason),
            };
            if let Some(reason) = &mined.dropped {
                self.report(format!("dropped {:.8}, because {reason}", commit.hash));
            }
            self.ledger.record(mined.clone())?;
            self.found.insert(commit.hash, mined);
        }
        Ok(())
    }

    /// Proves the batch with shared images. A commit on which that fails gets an image of its own,
    /// because its set-up may need the source code.
    async fn prove(&mut self, batch: &[Candidate]) -> Result<Vec<OrDropped<Draft>>, MiningError> {
        let batch: Vec<&Candidate> = batch.iter().collect();
        let shares_images = self.shares_images.unwrap_or(true);
        let mut results = self.prover.prove(&batch, shares_images, &self.out).await?;
        if results.iter().any(has_run_tests) {
            self.shares_images = Some(shares_images);
        }

        if shares_images && !self.miner.recipe.setup.is_empty() {
            let (candidates, failures): (Vec<&Candidate>, Vec<_>) = batch
                .into_iter()
                .zip(&mut results)
                .filter(|(_, result)| result.as_ref().is_err_and(|reason| blames_recipe(reason)))
                .unzip();
            let retried = self.prover.prove(&candidates, false, &self.out).await?;
            if retried.iter().any(has_run_tests) {
                self.shares_images.get_or_insert(false);
            }
            failures.into_iter().zip(retried).for_each(|(failure, result)| *failure = result);
        }
        Ok(results)
    }

    async fn keep(
        &self,
        mut candidate: Candidate,
        draft: &Draft,
    ) -> Result<MinedCommit, MiningError> {
        if let Some(rewriter) = &self.miner.rewriter {
            self.prover.session.unless_interrupted(rewriter.rewrite(&mut candidate)).await??;
            self.prover.writer.write_definition(
                &candidate,
                draft.shares_image,
                draft.folder.path(),
            )?;
        }
        // A folder that is there already may hold a user's edits.
        let folder = self.out.join(&candidate.name);
        if !folder.exists() {
            fs::rename(&draft.folder, folder)?;
        }

        let (fixed, all) = (draft.required.fixed, draft.required.names.len());
        self.report(format!("kept {}, which fixes {fixed} of {all} checks", candidate.name));
        Ok(MinedCommit {
            is_thin: candidate.rewritten_by.is_none() && is_thin(&candidate.message),
            commit: candidate.commit.hash,
            scenario: Some(candidate.name),
            dropped: None,
        })
    }

    fn report(&self, line: String) {
        self.prover.session.events().send(ProgressEvent::MinedCommit(line));
    }
}

fn drop_commit(commit: &Commit, reason: String) -> MinedCommit {
    MinedCommit {
        commit: commit.hash.clone(),
        scenario: None,
        dropped: Some(reason),
        is_thin: false,
    }
}

fn has_run_tests(result: &OrDropped<Draft>) -> bool {
    !result.as_ref().is_err_and(|reason| blames_recipe(reason) || reason.starts_with(NO_SCENARIO))
}

/// Returns whether a commit that was dropped for `reason` could work with another recipe.
fn blames_recipe(reason: &str) -> bool {
    reason.starts_with(SET_UP_FAILS) || reason.starts_with(TESTS_DO_NOT_RUN)
}

/// Returns the repository's path for a scenario in `out`. It is relative if the scenarios are in the
/// repository, so that they can be committed there and work in every clone.
fn find_way_to(repository: &Path, out: &Path) -> String {
    match out.strip_prefix(repository) {
        Ok(below) => vec![".."; below.components().count() + 1].join("/"),
        Err(_) => repository.to_string_lossy().into_owned(),
    }
}
