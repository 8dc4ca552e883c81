//! This probe finds out whether a harness's own log is complete after the harness is killed.
//!
//! The model's first reply reads a file, and its second never comes, so the trial's timeout kills
//! the harness. A complete log mentions that file.

use canarygrid_harnesses::Manifest;
use serde_json::json;

use super::support::{Probe, ProbeAnswer, ProbeSetup, ProbeTrial, inject_faults};

const READ_FILE: &str = "logged-before-the-kill.txt";

pub(super) const PROBE: Probe = Probe {
    name: "log_after_kill",
    area: "persistence",
    question: "its log after a kill",
    set_up,
    interpret,
};

fn set_up(_manifests: &[&Manifest]) -> ProbeSetup {
    let mut setup = inject_faults(json!(["spared", "hang"]));
    setup.fields["solution"] = json!([{"read": READ_FILE}, {"say": "Done."}]);
    setup.files.push((READ_FILE.to_owned(), "text\n".to_owned()));
    setup
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    if trial.manifest.logs.is_empty() {
        return ProbeAnswer::does_not_apply("its manifest names no log");
    }
    if !trial.timed_out() || trial.main_calls().count() < 2 {
        return ProbeAnswer::unknown("it was not killed between two calls");
    }

    let logs_with_last_turn: Vec<&[u8]> = trial
        .logs
        .below("")
        .filter_map(|(path, _)| trial.logs.file(path))
        .filter(|log| String::from_utf8_lossy(log).contains(READ_FILE))
        .collect();
    if logs_with_last_turn.is_empty() {
        ProbeAnswer::measured("lacks the last turn")
    } else if logs_with_last_turn.iter().all(|log| log.ends_with(b"\n")) {
        ProbeAnswer::measured("whole")
    } else {
        ProbeAnswer::measured("ends inside a line")
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_scenarios::TreeEntry;

    use super::*;
    use crate::probes::support::fake_trial::timed_out;

    #[test]
    fn a_log_is_whole_cut_or_behind() {
        for (log, expected) in [
            (format!("read {READ_FILE}\n"), "whole"),
            (format!("read {READ_FILE}"), "ends inside a line"),
            ("started\n".to_owned(), "lacks the last turn"),
        ] {
            let mut trial = ProbeTrial::fake(timed_out()).with_main_calls(2);
            trial.logs.insert("session.log", TreeEntry::text(log));
            assert_eq!(PROBE.evaluate(&trial), ProbeAnswer::measured(expected));
        }
    }

    #[test]
    fn nothing_is_known_if_the_kill_came_before_the_second_call() {
        let trial = ProbeTrial::fake(timed_out()).with_main_calls(1);
        assert_eq!(
            PROBE.evaluate(&trial),
            ProbeAnswer::unknown("it was not killed between two calls")
        );
    }
}
