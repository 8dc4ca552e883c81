//! This module defines the progress that this crate reports while it works. The command line
//! receives each event and decides how to show it.

use std::path::PathBuf;
use std::sync::Arc;

use canarygrid_analysis::Verdict;
use canarygrid_wire::{Charge, Route};

use crate::estimate::Estimate;

/// Something that happened, which the user may want to know before the result is ready.
#[derive(Debug, Clone, PartialEq)]
pub enum ProgressEvent {
    /// The installer began a slow step, such as a download. The text describes the step.
    InstallStep(String),
    /// A run on a remote grid has this name there.
    RunNamed { name: String },
    /// The run folder already held this run, and `left` of its trials have no result.
    Resuming { left: u32, planned: u32 },
    /// The run folder already held every result, so no trial ran.
    AlreadyFinished { folder: PathBuf },
    /// The coordinator is too old for the direct route, so a run checks only the proxy route.
    DirectRouteUnavailable,
    /// A live run calls a vendor on the proxy route, and its user has chosen no route.
    DirectRouteSuggested,
    /// A live run is about to start its trials.
    Estimated(Estimate),
    /// An attempt of a live run has ended, and the run has spent this much.
    SpentSoFar(Charge),
    /// A live run has stopped, and has spent this much over all its submissions.
    SpentInAll(Charge),
    /// The coordinator stopped answering, and the client will keep trying.
    WaitingForCoordinator { cause: String },
    /// An earlier submission of the run must end before the next one can begin.
    WaitingForEarlierTrials,
    /// The client began to follow a run's trials.
    WatchStarted { reporting: TrialReporting, is_remote: bool },
    /// The coordinator reported on the run that is being followed.
    TrialsProgressed(canarygrid_proto::Progress),
    /// The client stopped following the run, for whatever reason.
    WatchEnded,
    /// The gate judged the first `trials` trials of each side.
    GateJudged { trials: u32, verdict: Verdict, is_final: bool },
    /// This many probes are about to run on these arms, on the route that was chosen for them.
    Probing { arms: Vec<String>, route: Option<Route>, probes: usize, is_repeat: bool },
    /// An earlier command kept the findings of this many probes on the baseline.
    ReusingFindings { arm: String, probes: usize },
    /// Something is wrong, and the work goes on.
    Warning(String),
    /// This release is about to be gated. It has this `number`, counted from 1, among `total`.
    GatingRelease { release: String, number: usize, total: usize },
    /// A commit was kept as a scenario or dropped, as this line says.
    MinedCommit(String),
    /// A bisection is about to run this version of the harness.
    TryingVersion { version: String },
    /// This version could not be judged, and the search or the history goes on without it.
    SkippingVersion { version: String, reason: String },
}

/// Says how much is worth reporting about each trial that ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TrialReporting {
    /// The user wants to know whether each trial passed.
    Outcomes,
    /// The trials only serve an experiment, so passing or failing means nothing.
    CountOnly,
}

/// The receiver of progress events. Clones send to the same receiver.
#[derive(Clone)]
pub struct EventSink(Arc<dyn Fn(ProgressEvent) + Send + Sync>);

impl EventSink {
    /// Returns a sink that calls `receive` with each event.
    pub fn new(receive: impl Fn(ProgressEvent) + Send + Sync + 'static) -> Self {
        Self(Arc::new(receive))
    }

    pub(crate) fn send(&self, event: ProgressEvent) {
        (self.0)(event);
    }
}
