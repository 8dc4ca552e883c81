//! This module makes the observations that a probe's expectations name.
//!
//! To add an observation, give it a variant of [`Observation`], and a line in each match below.

mod cache;
mod process;
mod requests;
mod summaries;
mod value;

use canarygrid_harnesses::Manifest;
use canarygrid_store::{INSPECTIONS, STDERR_LOG, STDOUT_LOG};

use self::requests::ChosenRequests;
use self::summaries::Summaries;
pub(crate) use self::value::Observed;
use crate::definition::ProbeDefinition;
use crate::expectation::{Expectation, Observation};
use crate::trial::ProbeTrial;

/// An observer looks at one trial of one probe.
pub(crate) struct Observer<'a> {
    pub(crate) trial: &'a ProbeTrial,
    pub(crate) manifest: &'a Manifest,
    pub(crate) probe: &'a ProbeDefinition,
    /// The worker ran these commands after the harness.
    pub(crate) inspections: &'a [String],
}

impl Observer<'_> {
    pub(crate) fn observe(&self, expectation: &Expectation) -> Observed {
        let trial = self.trial;
        let requests = ChosenRequests::new(&trial.wire, expectation.lane, expectation.request);
        let summaries = Summaries { trial, manifest: self.manifest, probe: self.probe };

        match &expectation.observe {
            Observation::Received => requests.received(),
            Observation::SystemPrompt => requests.system_prompt(),
            Observation::ModelHistory => requests.model_history(),
            Observation::Result(number) => requests.result(*number),
            Observation::Failed(number) => requests.failed(*number, self.manifest),
            Observation::Tools => requests.tools(self.manifest),
            Observation::Tool(name) => requests.tool(name),
            Observation::Field(pointer) => requests.field(pointer),
            Observation::Header(name) => requests.header(name),
            Observation::Calls => requests.count(),
            Observation::RequestKb => requests.largest_kilobytes(),
            Observation::CacheReadPercent => requests.cache_read_percent(),
            Observation::PrefixBreaks => requests.prefix_breaks(),
            Observation::ExactPrefixBreaks => requests.exact_prefix_breaks(),
            Observation::Hosts => process::hosts(trial),

            Observation::File(path) => self
                .read_inspection(&expectation.observe)
                .unwrap_or_else(|| Observed::missing(format!("there is no file {path}"))),
            Observation::Shell(command) => self
                .read_inspection(&expectation.observe)
                .unwrap_or_else(|| Observed::missing(format!("`{command}` fails"))),
            Observation::Passed => Observed::Flag(trial.passed()),
            Observation::Stdout => Observed::text(trial.text(STDOUT_LOG)),
            Observation::Stderr => Observed::text(trial.text(STDERR_LOG)),
            Observation::Events(pointer) => process::events(trial, expectation, pointer),
            Observation::EventFields => process::event_fields(trial, expectation),
            Observation::Log => Observed::text(trial.logs().collect::<String>()),
            Observation::ExitCode => process::exit_code(trial),
            Observation::Exits => Observed::Flag(!trial.timed_out()),
            Observation::SecondsToExit => process::seconds_to_exit(trial),
            Observation::CpuSeconds => process::cpu_seconds(trial),
            Observation::MemoryMb => process::memory_megabytes(trial),

            Observation::Recovery => summaries.recovery(),
            Observation::StreamRecovery => summaries.stream_recovery(),
            Observation::RetryWait => summaries.retry_wait(),
            Observation::CompactsAt => summaries.compacts_at(),
            Observation::Compaction => summaries.compaction(),
            Observation::LogEnding(text) => summaries.log_ending(text),
            Observation::LongOutput(bytes) => summaries.long_output(*bytes),
            Observation::Subagent => summaries.subagent(),
            Observation::ToolCount => Observed::count(trial.first_request().tools.len()),
        }
    }

    fn read_inspection(&self, observation: &Observation) -> Option<Observed> {
        let command = observation.inspection()?;
        let index = self.inspections.iter().position(|inspection| *inspection == command)?;
        let output = self.trial.files.file(format!("{INSPECTIONS}/{index}"))?;
        Some(Observed::Text(output.to_vec()))
    }
}

/// Returns what a sentence calls the observation.
pub(crate) fn name_observation(observation: &Observation) -> String {
    let name = match observation {
        Observation::Result(number) => return format!("the result of call {number}"),
        Observation::Failed(number) => return format!("whether call {number} fails"),
        Observation::Tool(name) => return format!("the definition of {name}"),
        Observation::Field(pointer) => return format!("the request's {pointer}"),
        Observation::Header(name) => return format!("the header {name}"),
        Observation::Shell(command) => return format!("the output of `{command}`"),
        Observation::Events(pointer) => return format!("the events' {pointer}"),
        Observation::File(path) => path,
        Observation::Received => "what the model receives",
        Observation::SystemPrompt => "the system prompt",
        Observation::ModelHistory => "the model's own history",
        Observation::Tools => "the list of tools",
        Observation::Calls => "the number of model calls",
        Observation::RequestKb => "the request's size in kB",
        Observation::Hosts => "the list of hosts that it tries",
        Observation::CacheReadPercent => "the percentage of input that is read from the cache",
        Observation::PrefixBreaks | Observation::ExactPrefixBreaks => "the list of changed places",
        Observation::Passed => "whether the work is done",
        Observation::Stdout => "standard output",
        Observation::Stderr => "standard error",
        Observation::EventFields => "the list of the events' fields",
        Observation::Log | Observation::LogEnding(_) => "the harness's log",
        Observation::ExitCode => "the exit code",
        Observation::Exits => "whether the harness exits",
        Observation::SecondsToExit => "the time to exit in seconds",
        Observation::CpuSeconds => "the processor time in seconds",
        Observation::MemoryMb => "the peak memory in MB",
        Observation::Recovery | Observation::StreamRecovery | Observation::RetryWait => {
            "the harness's reaction"
        }
        Observation::CompactsAt => "the threshold in thousands of tokens",
        Observation::Compaction => "the threshold",
        Observation::LongOutput(_) => "the output",
        Observation::Subagent => "what the subagent gets",
        Observation::ToolCount => "the number of tools",
    };
    name.to_owned()
}

/// Says in a clause that an observation of yes or no has this value.
pub(crate) fn state_flag(observation: &Observation, flag: bool) -> String {
    match (observation, flag) {
        (Observation::Failed(number), true) => format!("call {number} fails"),
        (Observation::Failed(number), false) => format!("call {number} succeeds"),
        (Observation::Exits, true) => "the harness exits".to_owned(),
        (Observation::Exits, false) => "the harness has to be stopped".to_owned(),
        (_, true) => "the work is done".to_owned(),
        (_, false) => "the work is not done".to_owned(),
    }
}
