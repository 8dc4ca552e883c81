//! This module gates each new release of a pinned arm once, and announces it. It needs no server.
//!
//! Its memory is a notice for each release, in the folder that holds the runs. A release is new until
//! it has one, and a notice is posted by every later call until a post has succeeded.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use canarygrid_analysis::{ProbeStatus, Verdict};
use canarygrid_evidence::{EvidenceError, Findings, GatedReleases, Run};
use canarygrid_store::{RunFolder, Store, StoreError};
use canarygrid_wire::Route;
use serde::Serialize;
use serde_json::json;

use super::release_series::{ReleaseSeries, SeriesOptions, to_file_name};
use crate::arms::ArmError;
use crate::error::{Classify, ErrorKind};
use crate::events::ProgressEvent;
use crate::notices::{Notice, Outbox, Webhook, WebhookError, link_to_run};
use crate::planning::{PlanError, RequestOptions};
use crate::results::{build_html_report, count_missing_results};
use crate::session::{Session, SessionError};
use crate::settings::{Settings, SettingsError};

const SERIES_START: &str = "watch-";
const LOCK_FILE: &str = ".watch.lock";
const REPORT_FILE: &str = "report.html";

/// A release that this many calls could not gate is announced as such, and is not tried again.
const MAX_TRIES: u32 = 3;
/// One call waits this long before each further try at a post.
const POST_RETRY_DELAYS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];

/// Releases could not be looked for, or could not be announced.
#[derive(Debug, thiserror::Error)]
pub enum WatchError {
    #[error("{0} pins no version, so no release is newer; give one, as in claude-code@2.1.92")]
    NotPinned(String),
    #[error("--bump changes the settings, and {0} is no arm there; list it under `arms`")]
    NotListed(String),
    #[error("{0} is named twice; to watch two set-ups of it, list each under `arms`")]
    Repeated(String),
    #[error("{0}")]
    NoWebhook(&'static str),
    #[error("cannot lock {path}: {cause}; another `watch` may be at work there")]
    Locked { path: PathBuf, cause: String },
    #[error("{0}; the message is kept, and the next `watch` posts it")]
    Post(#[from] WebhookError),
    #[error(transparent)]
    Arm(#[from] ArmError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Classify for WatchError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NotPinned(_)
            | Self::NotListed(_)
            | Self::Repeated(_)
            | Self::NoWebhook(_)
            | Self::Settings(_) => ErrorKind::BadInput,
            Self::Locked { .. } | Self::Post(_) => ErrorKind::Infrastructure,
            Self::Arm(error) => error.kind(),
            Self::Plan(error) => error.kind(),
            Self::Session(error) => error.kind(),
            Self::Store(error) => error.kind(),
        }
    }
}

/// What the user asked of a watch.
pub struct WatchOptions {
    pub arms: Vec<String>,
    /// If this is true, the releases between the pin and the newest are passed over.
    pub only_newest: bool,
    /// If this is true, each arm is pinned to the newest release that passes.
    pub bumps: bool,
    /// This replaces the setting of the same name.
    pub webhook_env: Option<String>,
    /// Every message links to this address, in place of its own report.
    pub link: Option<String>,
    pub series: SeriesOptions,
}

/// A watch that has its folder to itself.
pub struct Watch<'a> {
    arms: Vec<ReleaseSeries<'a>>,
    options: WatchOptions,
    settings: &'a Settings,
    store: Store,
    outbox: Outbox,
    webhook: Option<Webhook>,
    _lock: File,
}

/// A release that is newer than its arm's pin.
pub struct Release {
    /// This is true if the release has yet to be gated and announced.
    pub is_new: bool,
    /// This is the position of its arm in the watch.
    arm: usize,
    pinned: String,
    previous: String,
    version: String,
}

/// What became of a new release.
#[derive(Serialize)]
pub struct GatedRelease {
    pub arm: String,
    pub harness: String,
    pub pinned: String,
    pub version: String,
    /// This is the name of a verdict, or `error`.
    pub verdict: String,
    pub run: PathBuf,
    pub text: String,
}

impl<'a> Watch<'a> {
    /// Checks the options, and locks the folder.
    pub fn new(options: WatchOptions, settings: &'a Settings) -> Result<Self, WatchError> {
        let mut arms = Vec::new();
        for description in &options.arms {
            let series = ReleaseSeries::new(SERIES_START, description, &options.series, settings)?;
            if series.arm.pin().is_none() {
                return Err(WatchError::NotPinned(description.clone()));
            }
            if options.bumps && !settings.arms.contains_key(description) {
                return Err(WatchError::NotListed(description.clone()));
            }
            if arms.iter().any(|other: &ReleaseSeries| other.subject() == series.subject()) {
                return Err(WatchError::Repeated(series.subject().to_owned()));
            }
            arms.push(series);
        }
        let variable = options.webhook_env.as_ref().or(settings.watch.webhook_env.as_ref());
        let webhook = variable
            .map(|name| Webhook::from_env(name))
            .transpose()
            .map_err(WatchError::NoWebhook)?;

        let folder = &options.series.folder;
        let path = folder.join(LOCK_FILE);
        let locking = fs::create_dir_all(folder).and_then(|()| File::create(&path));
        let locking = locking.and_then(|file| Ok(file.try_lock().map(|()| file)?));
        let lock =
            locking.map_err(|error| WatchError::Locked { path, cause: error.to_string() })?;

        let store = Store::at(folder);
        let outbox = Outbox::new(&store, "releases");
        Ok(Self { arms, options, settings, store, outbox, webhook, _lock: lock })
    }

    /// Asks the package indexes for the releases that are newer than the pins, oldest first.
    pub async fn find_releases(&self) -> Result<Vec<Release>, WatchError> {
        let announced = self.outbox.names()?;
        let mut releases = Vec::new();
        for (arm, series) in self.arms.iter().enumerate() {
            let versions = series.arm.fetch_versions_from_pin().await?;
            for [previous, version] in versions.array_windows().cloned() {
                let is_wanted = !self.options.only_newest || versions.last() == Some(&version);
                let is_new = is_wanted && !announced.contains(&self.name_notice(series, &version));
                releases.push(Release {
                    is_new,
                    arm,
                    pinned: versions[0].clone(),
                    previous,
                    version,
                });
            }
        }
        Ok(releases)
    }

    /// Gates and announces each new release, and removes the installs that it makes for them.
    pub async fn gate_releases(
        &self,
        session: &Session,
        releases: &[Release],
    ) -> Result<Vec<GatedRelease>, WatchError> {
        let mut gated = Vec::new();
        let releases: Vec<&Release> = releases.iter().filter(|release| release.is_new).collect();
        for (number, release) in (1..).zip(&releases) {
            let series = &self.arms[release.arm];
            let harness = &series.arm.manifest.name;
            session.events().send(ProgressEvent::GatingRelease {
                release: format!("{harness}@{}", release.version),
                number,
                total: releases.len(),
            });

            let installs = session.make_installs_temporary(harness).await?;
            let notice = self.announce(session, release).await;
            installs.remove_all_but(Some(&release.pinned)).await;

            gated.push(self.report(release, notice?));
            // The caller tries again at the end, and reports a post that still fails.
            self.post_notices().await.ok();
        }
        Ok(gated)
    }

    /// Posts every notice that has not been posted.
    pub async fn post_notices(&self) -> Result<(), WatchError> {
        let Some(webhook) = &self.webhook else { return Ok(()) };
        for (name, notice) in self.outbox.list_unposted()? {
            let mut delays = POST_RETRY_DELAYS.into_iter();
            while let Err(error) = webhook.post(&notice).await {
                tokio::time::sleep(delays.next().ok_or(error)?).await;
            }
            self.outbox.mark_posted(&name)?;
        }
        Ok(())
    }

    /// If the user asked for it, pins each arm to the newest of `releases` that has passed against its
    /// pin with its present set-up, in this call or an earlier one. Returns those releases.
    pub fn bump(&self, releases: &[Release]) -> Result<Vec<GatedRelease>, WatchError> {
        let mut bumped = Vec::new();
        for (arm, series) in self.arms.iter().enumerate().filter(|_| self.options.bumps) {
            for release in releases.iter().rev().filter(|release| release.arm == arm) {
                // The stored notice may be about an earlier pin, set-up or policy, so the run decides.
                if let Some((run, findings)) =
                    series.find_passed([&release.pinned, &release.version])?
                {
                    let notice =
                        self.describe(release, &run, &findings).map_err(SessionError::Evidence)?;
                    self.settings.write_pin(series.subject(), &release.version)?;
                    bumped.push(self.report(release, notice));
                    break;
                }
            }
        }
        Ok(bumped)
    }

    fn report(
        &self,
        Release { arm, pinned, version, .. }: &Release,
        notice: Notice,
    ) -> GatedRelease {
        let series = &self.arms[*arm];
        GatedRelease {
            arm: series.subject().to_owned(),
            harness: series.arm.manifest.name.clone(),
            pinned: pinned.clone(),
            version: version.clone(),
            verdict: notice.verdict,
            run: series.run_path([pinned, version]),
            text: notice.text,
        }
    }

    /// Gates a release, and stores its notice. If the gate could not do its work, the notice is
    /// stored only on the last try, so that the release stays new until then.
    async fn announce(&self, session: &Session, release: &Release) -> Result<Notice, WatchError> {
        let series = &self.arms[release.arm];
        let versions = [&*release.pinned, &release.version];
        let run_name = series.name_run(versions);
        let name = self.name_notice(series, &release.version);

        let (mut notice, is_settled) = match series.gate(session, versions).await {
            Ok((run, findings)) => {
                let notice =
                    self.describe(release, &run, &findings).map_err(SessionError::Evidence)?;
                (notice, !is_lost(&run, &findings).map_err(SessionError::Evidence)?)
            }
            Err(error) if error.kind() == ErrorKind::Infrastructure => {
                (Notice::for_error(&run_name, &error.to_string()), false)
            }
            Err(error) => return Err(error.into()),
        };
        if is_settled || self.count_try(&name)? >= MAX_TRIES {
            notice.needs_post = self.webhook.is_some();
            self.outbox.add(&name, &notice)?;
        } else {
            "error".clone_into(&mut notice.verdict);
            notice.text += "\nThe next `watch` tries this release again.";
        }
        Ok(notice)
    }

    fn describe(
        &self,
        release: &Release,
        run: &Run,
        findings: &Findings,
    ) -> Result<Notice, EvidenceError> {
        let series = &self.arms[release.arm];
        let versions = [&*release.pinned, &release.version];
        let previous = RunFolder::at(series.run_path([&release.pinned, &release.previous]));
        let news = compare_with_previous(run, previous, self.settings)?;

        let path = series.run_path(versions);
        let page = build_html_report(findings, &[&path], &self.settings.prices)?;
        run.folder.put_file(REPORT_FILE, page.as_bytes())?;

        let name = run.plan.name.clone().unwrap_or_else(|| series.name_run(versions));
        let link = match (&self.options.link, &self.settings.dashboard_url) {
            (Some(link), _) => link.clone(),
            (None, Some(dashboard)) => link_to_run(dashboard, &name),
            (None, None) => path.join(REPORT_FILE).display().to_string(),
        };
        Ok(Notice::for_release(&name, findings, news.as_ref(), 0).with_link(&link))
    }

    /// The pin is no part of the name, so moving it does not make a release new again.
    fn name_notice(&self, series: &ReleaseSeries, version: &str) -> String {
        let RequestOptions { model, route, .. } = &self.options.series.request;
        let parts =
            [Some(series.subject()), model.as_deref(), route.map(Route::name), Some(version)];
        to_file_name(&parts.into_iter().flatten().collect::<Vec<_>>().join("-"))
    }

    /// Notes one more failed try at a release, and returns how many there have been.
    fn count_try(&self, name: &str) -> Result<u32, StoreError> {
        let tries = self.store.notes("release-tries");
        let mut count = 1;
        while !tries.create(&format!("{name}/{count}"), &json!({}))? {
            count += 1;
        }
        Ok(count)
    }
}

/// Compares the candidate of `run` with that of the run in `previous`, if there is one that worked.
pub(crate) fn compare_with_previous(
    run: &Run,
    previous: RunFolder,
    settings: &Settings,
) -> Result<Option<Findings>, EvidenceError> {
    if !previous.holds_a_run() {
        return Ok(None);
    }
    let before = GatedReleases::read(&Run::open(previous)?, &settings.prices)?;
    let after = GatedReleases::read(run, &settings.prices)?;
    Ok(before
        .has_usable_candidate()
        .then(|| after.judge_against_candidate(&before, &settings.policy())))
}

/// Returns whether the run has no verdict only because trials or probes could not run.
fn is_lost(run: &Run, findings: &Findings) -> Result<bool, EvidenceError> {
    let judgement = &findings.judgement;
    let lacks_probes = run.probes()?.values().any(|arm| arm.unfinished.is_some())
        || judgement.probes.iter().any(|probe| probe.result.status == ProbeStatus::Unknown);
    let lacks_trials = count_missing_results(&findings.sides) > 0;
    Ok(judgement.verdict == Verdict::Inconclusive && (lacks_probes || lacks_trials))
}
