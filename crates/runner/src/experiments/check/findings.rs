//! This module says what the trials of a check show. Each problem names the field to change.

use std::collections::BTreeSet;

use canarygrid_analysis::FingerprintChange;
use canarygrid_harnesses::{Dialect, Manifest, Placeholder};
use canarygrid_store::{Failure, Outcome};
use canarygrid_wire::{ModelProtocol, Part, Role};

use super::trial::{COMMAND_OUTPUT, CheckedTrial, FILE_TEXT};
use crate::doctor::Diagnosis;
use crate::doctor::DiagnosisState::{Note, Ok, Problem};

const REACHES_MODEL: &str = "reaches the model";
const MAX_QUOTED_CHARS: usize = 300;

/// Checks that the harness reaches the model and, if it does, that it performs each kind of step.
pub(super) fn check_first_trial(manifest: &Manifest, trial: &CheckedTrial) -> Vec<Diagnosis> {
    let Some(call) = trial.main_calls().next().map(|index| &trial.wire.calls()[index]) else {
        return vec![Diagnosis::new(REACHES_MODEL, Problem, explain_silence(manifest, trial))];
    };
    let protocol = call.model_protocol().map(|protocol| protocol.to_string()).unwrap_or_default();
    let model = trial.last_request().model;
    // The edit's result may quote the file too, so only the first result counts.
    let has_read = match trial.last_request().tool_results().next() {
        Some(result) => result.content.contains(FILE_TEXT),
        None => was_told(trial, FILE_TEXT),
    };
    let mut checks = vec![
        Diagnosis::new(REACHES_MODEL, Ok, format!("it asks for {model} in {protocol}")),
        check_step(trial, "reads", "read", 1, has_read),
        check_step(trial, "edits", "edit", 2, trial.patch.contains("\n+status final\n")),
        check_step(trial, "writes", "write", 3, trial.patch.contains("\n+a new file")),
    ];
    checks.push(if manifest.dialect == Dialect::ToolCalls {
        check_step(trial, "runs a command", "shell", 4, was_told(trial, COMMAND_OUTPUT))
    } else {
        Diagnosis::new("runs a command", Note, "not tried, because its `dialect` has no commands")
    });
    checks.push(check_end(trial));
    checks
}

/// Returns a problem if a live run would give the harness a provider that it cannot speak to.
pub(super) fn check_protocol(spoken: ModelProtocol, assumed: ModelProtocol) -> Option<Diagnosis> {
    let finding = format!("it speaks {spoken}, and would be run on {assumed}; change `protocols`");
    (spoken.vendor() != assumed.vendor()).then(|| Diagnosis::new("can run live", Problem, finding))
}

/// Checks that a second process continues the conversation. `trial` is `None` if none was tried.
pub(super) fn check_turns(trial: Option<&CheckedTrial>) -> Diagnosis {
    const SUBJECT: &str = "takes a second turn";
    let Some(trial) = trial else {
        let finding = "not tried; if it can continue a conversation, add `turns.resume.args`";
        return Diagnosis::new(SUBJECT, Note, finding);
    };

    let problem = if !was_told(trial, "Say what the project is called") {
        format!("the second prompt never reached the model, and it printed: {}", trial.last_output)
    } else if !was_told(trial, "Remember that the project") {
        "the second turn began a new conversation".to_owned()
    } else if let Some(problem) = trial.problem() {
        problem.to_owned()
    } else {
        return Diagnosis::new(SUBJECT, Ok, "it remembers the first");
    };
    Diagnosis::new(SUBJECT, Problem, format!("{problem}; change `turns.resume.args`"))
}

/// `changes` is `None` if one of the two runs has no fingerprint.
pub(super) fn check_fingerprints(changes: Option<&[FingerprintChange]>) -> Diagnosis {
    const SUBJECT: &str = "has one fingerprint";
    let finding = match changes {
        Some([]) => return Diagnosis::new(SUBJECT, Ok, "two runs sent the same"),
        Some(changes) => {
            let paths: Vec<String> = changes.iter().map(FingerprintChange::path).collect();
            format!("two runs differ in {}; add to `masks.noise`", paths.join(", "))
        }
        None => "only one of two runs reached the model; see why with --out".to_owned(),
    };
    Diagnosis::new(SUBJECT, Problem, finding)
}

/// Says why the harness never began its main conversation.
fn explain_silence(manifest: &Manifest, trial: &CheckedTrial) -> String {
    let calls = trial.wire.calls();
    let mut requests = (0..calls.len()).filter_map(|index| trial.wire.request(index)).peekable();
    let hosts: BTreeSet<&str> = calls.iter().filter_map(|call| call.host()).collect();
    let unserved = calls.iter().find(|call| call.method == "POST" && call.status == Some(404));

    let advice = if let Outcome::InfrastructureError { detail, .. } = &trial.attempt.outcome {
        return detail.clone();
    } else if !manifest.uses(Placeholder::Prompt) {
        "it is never given the task; add {prompt} to `command`".to_owned()
    } else if requests.peek().is_some() {
        if requests.all(|request| request.tools.is_empty()) {
            "it offers the model no tools; change `model`, or `dialect`".to_owned()
        } else {
            "no request holds the task; check where `command` has {prompt}".to_owned()
        }
    } else if let Some(call) = unserved {
        let path = &call.target;
        format!(
            "it posts to {path}, which is not served; give it {{base_url}} in `env`, and list the \
             protocol that it speaks first in `protocols`"
        )
    } else if hosts.is_empty() {
        "it called no model; give it what it asks for in `command`, `env` or `home_files`"
            .to_owned()
    } else {
        let hosts = hosts.into_iter().collect::<Vec<_>>().join(", ");
        format!(
            "it tried only {hosts}; give it {{base_url}} and {{api_key}} in `env` or `home_files`"
        )
    };
    format!("{advice}. It printed: {}", trial.last_output)
}

/// `number` counts the steps of the scenario from 1, and `field` is the step's name in `steps`.
fn check_step(
    trial: &CheckedTrial,
    subject: &str,
    field: &str,
    number: usize,
    has_worked: bool,
) -> Diagnosis {
    let request = trial.last_request();
    let was_skipped =
        |step: &usize| trial.attempt.skipped_steps.iter().any(|skipped| skipped.number == *step);
    let earlier_calls = (1..number).filter(|step| !was_skipped(step)).count();
    let call = request.parts().filter_map(Part::to_tool_call).nth(earlier_calls);

    let problem = match call.filter(|_| !was_skipped(&number)) {
        Some(call) if has_worked => {
            return Diagnosis::new(subject, Ok, format!("with {}", call.name));
        }
        None if has_worked => return Diagnosis::new(subject, Ok, "with no tool"),
        None if was_skipped(&number) => "it offers no tool that is known to do this".to_owned(),
        None => "it stopped before this step; check that `command` needs no approval".to_owned(),
        Some(call) => {
            let result = request.tool_results().find(|result| result.call_id == call.id);
            let answer =
                result.map_or("nothing", |result| result.content.trim()).replace('\n', " ");
            format!("{} answered: {answer:.MAX_QUOTED_CHARS$}", call.name)
        }
    };
    Diagnosis::new(subject, Problem, format!("{problem}; change `steps.{field}`"))
}

fn check_end(trial: &CheckedTrial) -> Diagnosis {
    const SUBJECT: &str = "ends";
    let known_files = ["added.txt", "notes.txt", "sum.txt"];
    let changed = trial.patch.lines().filter_map(|line| line.strip_prefix("diff --git a/"));
    let changed = changed.filter_map(|paths| paths.split(" b/").next());
    let litter: Vec<&str> = changed.filter(|path| !known_files.contains(path)).collect();

    let problem = match (&trial.attempt.outcome, trial.attempt.exit_code) {
        (Outcome::Failed { reason: Failure::AgentTimedOut, .. }, _) => {
            "it does not exit; change `command`, or add `steps.finish` or `done_when`".to_owned()
        }
        (_, Some(code)) if code != 0 => {
            format!("it exits with {code}; change `command`. It printed: {}", trial.last_output)
        }
        _ if !litter.is_empty() => {
            format!("it leaves {} in the workspace; add to `litter`", litter.join(", "))
        }
        _ => match trial.problem() {
            Some(problem) => problem.to_owned(),
            None => return Diagnosis::new(SUBJECT, Ok, "it exits, and leaves only its work"),
        },
    };
    Diagnosis::new(SUBJECT, Problem, problem)
}

/// Returns whether the harness, and not the model itself, put `text` into the conversation.
fn was_told(trial: &CheckedTrial, text: &str) -> bool {
    let request = trial.last_request();
    request.tool_results().any(|result| result.content.contains(text))
        || request.messages_from(Role::User).any(|message| message.text().contains(text))
}
