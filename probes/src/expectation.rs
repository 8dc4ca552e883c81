//! This module defines what a probe can observe in a trial, and what it can expect of that.
//!
//! The doc comments on these types are the help that users see in their editor.

use canarygrid_analysis::{Direction, Tolerance};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// An expectation has one observation and exactly one test: `is`, `is_not`, `contains`, `lacks`,
/// `matches`, `at_least`, `at_most`, `exists`, `markers`, `same_as` or `worse`. What cannot be
/// observed meets no test but `exists: false`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expectation {
    /// This is what to look at.
    pub(crate) observe: Observation,
    /// Sentences call the observation by this name, such as `the subagent's model`.
    pub(crate) called: Option<String>,
    /// An observation of model calls looks at this conversation.
    #[serde(default)]
    pub(crate) lane: LaneChoice,
    /// An observation of model calls looks at these requests.
    #[serde(default)]
    pub(crate) request: RequestChoice,
    /// An observation of events looks only at those that have these values at these JSON pointers.
    #[serde(default, rename = "where")]
    pub(crate) event_filter: Map<String, Value>,
    /// Only the items of a list, or the parts of a text, that match this regular expression are kept.
    pub(crate) only: Option<String>,
    /// The observation becomes the number of its items or parts that match this regular expression.
    pub(crate) count: Option<String>,

    /// It should be exactly this. A list should have this as its only different item.
    pub(crate) is: Option<Value>,
    /// It should be anything but this.
    pub(crate) is_not: Option<Value>,
    /// It should hold this text. A list of tools or of fields should have exactly this name.
    pub(crate) contains: Option<String>,
    /// This is the opposite of `contains`.
    pub(crate) lacks: Option<String>,
    /// It should match this regular expression. The items of a list are on one line each.
    pub(crate) matches: Option<String>,
    /// It should be this number or a greater one.
    pub(crate) at_least: Option<f64>,
    /// It should be this number or a smaller one.
    pub(crate) at_most: Option<f64>,
    /// There should be something to observe, or nothing.
    pub(crate) exists: Option<bool>,
    /// It should hold every marker of this name that the probe lays out.
    pub(crate) markers: Option<String>,
    /// It should equal this other observation, byte for byte.
    pub(crate) same_as: Option<Observation>,
    /// There is no right answer, but a change in this direction is a loss.
    pub(crate) worse: Option<Direction>,
    /// A number under `worse` may move this far without being a loss.
    #[serde(default)]
    pub(crate) beyond: Tolerance,
}

/// This names something that a trial shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Observation {
    /// This is all the text in the requests, except for the model's own earlier words.
    Received,
    /// This is the text of the system messages.
    SystemPrompt,
    /// This is the text of the model's own earlier messages, with its thinking and its calls.
    ModelHistory,
    /// This is the result of the scripted call with this number. Calls are counted from 1.
    Result(usize),
    /// This says whether the harness marked the result of that call as an error.
    Failed(usize),
    /// This lists the names of the tools on offer, including deferred ones.
    Tools,
    /// This is the description and the schema of the tool with this name, as JSON.
    Tool(String),
    /// This lists the values at this JSON pointer in the requests, where `*` stands for any key.
    Field(String),
    /// This lists the values of this header in the requests.
    Header(String),
    /// This is the number of requests.
    Calls,
    /// This is the size of the largest request, in kB.
    RequestKb,
    /// This lists the hosts that the harness tried to reach.
    Hosts,
    /// This is the percentage of the requests' input that a provider would read from its cache.
    CacheReadPercent,
    /// This lists the places where a request did not resend the start of the one before it.
    PrefixBreaks,
    /// This lists those places for a provider that caches the request exactly as it is sent.
    ExactPrefixBreaks,

    /// This is the content of this file, once the harness has ended.
    File(String),
    /// This is the output of this shell command, which runs once the harness has ended.
    Shell(String),
    /// This says whether the `success` command passed.
    #[default]
    Passed,
    /// This is the harness's standard output.
    Stdout,
    /// This is the harness's standard error.
    Stderr,
    /// This lists the values at this JSON pointer in the JSON lines of standard output.
    Events(String),
    /// This lists the top-level fields of those lines.
    EventFields,
    /// This is the text of the harness's own logs.
    Log,
    /// This is the harness's exit code. A harness that had to be stopped has none.
    ExitCode,
    /// This says whether the harness ended by itself.
    Exits,
    /// This is the time from the model's last reply to the end of the harness, in seconds.
    SecondsToExit,
    /// This is the processor time that the harness used, in seconds.
    CpuSeconds,
    /// This is the most memory that the harness held, in MB.
    MemoryMb,

    /// This says in words how the harness went on after a fault, such as `retries` or `exits 1`.
    Recovery,
    /// This is the same, for a fault that only a harness that streams can have.
    StreamRecovery,
    /// This says in words whether the harness waited as long as the first fault told it to.
    RetryWait,
    /// This is the last of `stage.reported_tokens` before a compaction, in thousands.
    CompactsAt,
    /// This says the same in words, and how exact it is.
    Compaction,
    /// This says in words whether the harness's log holds this text, and ends with a whole line.
    LogEnding(String),
    /// This says in words what became of the last call's output, which had this many bytes.
    LongOutput(usize),
    /// This says in words how many tools and which model the first subagent gets.
    Subagent,
    /// This is the number of tools that the first request describes in full.
    ToolCount,
}

/// This chooses among a harness's conversations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LaneChoice {
    #[default]
    Main,
    Subagent,
    Compaction,
    Side,
    Any,
}

/// This chooses among the requests of a conversation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RequestChoice {
    #[default]
    All,
    First,
    Last,
    /// This is the request with this number. Requests are counted from 1.
    Number(usize),
}

impl Expectation {
    /// Returns the names of the tests that the expectation has.
    pub(crate) fn list_tests(&self) -> Vec<&'static str> {
        let tests = [
            ("is", self.is.is_some()),
            ("is_not", self.is_not.is_some()),
            ("contains", self.contains.is_some()),
            ("lacks", self.lacks.is_some()),
            ("matches", self.matches.is_some()),
            ("at_least", self.at_least.is_some()),
            ("at_most", self.at_most.is_some()),
            ("exists", self.exists.is_some()),
            ("markers", self.markers.is_some()),
            ("same_as", self.same_as.is_some()),
            ("worse", self.worse.is_some()),
        ];
        tests.into_iter().filter(|(_, is_present)| *is_present).map(|(name, _)| name).collect()
    }

    /// Returns the observations that the expectation makes.
    pub(crate) fn observations(&self) -> impl Iterator<Item = &Observation> {
        [&self.observe].into_iter().chain(&self.same_as)
    }
}

impl Observation {
    /// Returns whether the observation is a number whenever there is one.
    pub(crate) fn is_number(&self) -> bool {
        matches!(
            self,
            Self::Calls
                | Self::RequestKb
                | Self::CacheReadPercent
                | Self::ExitCode
                | Self::SecondsToExit
                | Self::CpuSeconds
                | Self::MemoryMb
                | Self::CompactsAt
                | Self::ToolCount
        )
    }

    /// Returns the shell command that has to run in the sandbox to make this observation, if any.
    pub(crate) fn inspection(&self) -> Option<String> {
        match self {
            // The tilde stays outside the quotes, so that the shell expands it.
            Self::File(path) => {
                let (home, path) =
                    path.strip_prefix("~/").map_or(("", &**path), |rest| ("~/", rest));
                let quoted = format!("{home}'{}'", path.replace('\'', r"'\''"));
                // A folder, or a file that cannot be read, has no content but must not count as absent.
                Some(format!("cat -- {quoted} || test -e {quoted}"))
            }
            Self::Shell(command) => Some(command.clone()),
            _ => None,
        }
    }
}
