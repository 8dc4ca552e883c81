//! This module gates each release in a range against the one before it, and collects the results into
//! a changelog.
//!
//! Each step is an ordinary run of the gate in its own folder. So the same command resumes a history,
//! and a longer range reuses the steps of a shorter one.

use canarygrid_evidence::{HISTORY_SERIES_START, HistoryReader, Run};
use canarygrid_report::Changelog;
use canarygrid_wire::Mode;
use canarygrid_worker::InstallError;

use super::release_series::ReleaseSeries;
pub use super::release_series::SeriesOptions;
use crate::arms::ArmError;
use crate::error::{Classify, ErrorKind};
use crate::events::ProgressEvent;
use crate::planning::PlanError;
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// A history could not be made.
#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("{0} pins no version to start from; give one with --from")]
    NoStart(String),
    #[error("{from} is not older than {to}; give the older version with --from")]
    WrongOrder { from: String, to: String },
    #[error(transparent)]
    Session(#[from] SessionError),
}

impl Classify for HistoryError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Session(error) => error.kind(),
            _ => ErrorKind::BadInput,
        }
    }
}

/// What the user asked of a history.
pub struct HistoryOptions {
    /// This is a harness, a listed arm or a manifest's path.
    pub harness: String,
    /// The default is the version that the arm pins.
    pub from: Option<String>,
    pub to: String,
    pub has_vendor_text: bool,
    pub series: SeriesOptions,
}

/// A history that is ready to run.
pub struct HistoryExperiment<'a> {
    series: ReleaseSeries<'a>,
    range: [String; 2],
    has_vendor_text: bool,
    settings: &'a Settings,
}

impl<'a> HistoryExperiment<'a> {
    /// Checks the options, and prepares the history.
    pub fn new(mut options: HistoryOptions, settings: &'a Settings) -> Result<Self, HistoryError> {
        // A project that gates live must not pay for dozens of releases unasked.
        options.series.request.mode = Some(Mode::Scripted);
        options.series.request.trials = Some(1);
        let series =
            ReleaseSeries::new(HISTORY_SERIES_START, &options.harness, &options.series, settings)
                .map_err(SessionError::Plan)?;
        let Some(from) = options.from.or_else(|| series.arm.pin().map(String::from)) else {
            return Err(HistoryError::NoStart(options.harness));
        };
        Ok(Self {
            series,
            range: [from, options.to],
            has_vendor_text: options.has_vendor_text,
            settings,
        })
    }

    /// Gates every release that has no finished run yet, and removes the installs that it makes.
    pub async fn run(self, session: &Session) -> Result<Changelog, HistoryError> {
        let versions =
            session.unless_interrupted(self.list_versions()).await?.map_err(to_session_error)?;
        if versions.len() < 2 {
            let [from, to] = self.range;
            return Err(HistoryError::WrongOrder { from, to });
        }

        let harness = &self.series.arm.manifest.name;
        let installs = session.make_installs_temporary(harness).await?;
        let remove_installs = async |kept: &str| installs.remove_all_but(Some(kept)).await;
        let changelog = self.gate_releases(session, &versions, remove_installs).await;
        installs.remove_all_but(None).await;
        Ok(changelog?)
    }

    async fn list_versions(&self) -> Result<Vec<String>, ArmError> {
        let [from, to] = &self.range;
        Ok(self.series.arm.fetch_releases().await?.list_between(from, to).await?)
    }

    async fn gate_releases(
        &self,
        session: &Session,
        versions: &[String],
        remove_installs: impl AsyncFn(&str),
    ) -> Result<Changelog, SessionError> {
        let (arm, policy) = (&self.series.arm, self.settings.policy());
        let mut changelog =
            Changelog::new(&arm.manifest.name, arm.model.as_deref(), self.has_vendor_text);
        let mut reader = HistoryReader::new(&policy, &self.settings.prices);
        let [first, later @ ..] = versions else { return Ok(changelog) };
        changelog.add_first(first);

        let mut baseline = first;
        for (number, version) in (1..).zip(later) {
            match self.gate_release(session, [baseline, version], [number, later.len()]).await? {
                Ok(run) => {
                    let step = reader.read(&run)?;
                    changelog.add_step(&self.series.name_run([baseline, version]), &step);
                    if step.releases.has_usable_candidate() {
                        baseline = version;
                    }
                }
                Err(error) => {
                    let reason = error.to_string();
                    changelog.add_failure(version, &reason);
                    session
                        .events()
                        .send(ProgressEvent::SkippingVersion { version: version.clone(), reason });
                }
            }
            remove_installs(baseline).await;
        }
        Ok(changelog)
    }

    /// Returns the run of one step. The inner error says that its candidate cannot be installed, which
    /// does not end the history.
    async fn gate_release(
        &self,
        session: &Session,
        versions @ [_, candidate]: [&str; 2],
        [number, total]: [usize; 2],
    ) -> Result<Result<Run, InstallError>, SessionError> {
        if let Some(run) = self.series.find_finished(versions)? {
            return Ok(Ok(run));
        }
        let release = format!("{}@{candidate}", self.series.arm.manifest.name);
        session.events().send(ProgressEvent::GatingRelease { release, number, total });

        match session.resolve_arm(&self.series.arm.at_version(candidate)).await {
            Err(SessionError::Plan(PlanError::Arm(ArmError::Install(error)))) => {
                return Ok(Err(error));
            }
            result => result?,
        };
        let (run, _findings) = self.series.gate(session, versions).await?;
        Ok(Ok(run))
    }
}

fn to_session_error(error: ArmError) -> SessionError {
    PlanError::Arm(error).into()
}
