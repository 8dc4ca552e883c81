//! This module holds what the probes found on each arm, in the form that runs and baselines store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::probes::ProbeFinding;

/// This holds the probes of a source's arms, by the arms' names. An arm that was never probed has
/// no entry.
pub type ProbesByArm = BTreeMap<String, ArmProbes>;

/// What the probes found on one arm, and how to run them on it again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArmProbes {
    /// This names the arm on a command line.
    pub argument: String,
    /// These flags and values give `canarygrid probe` the model, route and settings that the arm had.
    pub options: Vec<String>,
    /// This says why the probes have no findings, if they were asked for and did not finish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
    /// There is one finding for each probe.
    pub findings: Vec<ProbeFinding>,
}

impl ArmProbes {
    /// Creates the record of probes that finished.
    pub fn new(argument: String, options: Vec<String>, findings: Vec<ProbeFinding>) -> Self {
        Self { argument, options, unfinished: None, findings }
    }

    /// Creates the record of probes that did not finish, for this reason.
    pub fn unfinished(reason: &str) -> Self {
        Self { unfinished: Some(reason.to_owned()), ..Self::default() }
    }

    /// Returns the record without its quotations, which are long and differ from run to run.
    pub(crate) fn without_evidence(mut self) -> Self {
        let readings = self.findings.iter_mut().flat_map(|finding| &mut finding.readings);
        for check in readings.flat_map(|reading| &mut reading.checks) {
            check.evidence.clear();
        }
        self
    }
}

/// Returns the shell command that runs one probe on both arms, with the candidate's options.
pub(crate) fn build_repeat_command([baseline, candidate]: [&ArmProbes; 2], probe: &str) -> String {
    let mut words = vec!["canarygrid", "probe", &baseline.argument];
    // A stored baseline may be an earlier state of the same arm, which no command can bring back.
    if candidate.argument != baseline.argument {
        words.push(&candidate.argument);
    }
    words.extend(["--only", probe]);
    words.extend(candidate.options.iter().map(String::as_str));

    // Only a NUL cannot be quoted, and no argument of a real command holds one.
    shlex::try_join(words).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_the_command_back_word_for_word() {
        let options = ["--config", "it's $HOME/a b.yaml", "--model", "opus[1m]"];
        let old = ArmProbes::new("agent@1.2".to_owned(), Vec::new(), Vec::new());
        let new = ArmProbes::new(
            "my agents/`new`.yaml".to_owned(),
            options.map(String::from).into(),
            vec![],
        );

        let command = build_repeat_command([&old, &new], "hook-output");

        assert!(command.starts_with("canarygrid probe agent@1.2 "), "{command}");
        let words = shlex::split(&command).unwrap();
        assert_eq!(words[3..6], ["my agents/`new`.yaml", "--only", "hook-output"]);
        assert_eq!(words[6..], options);
    }
}
