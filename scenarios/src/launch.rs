//! This module defines a scenario's `launch`, which changes how the harness is started and looks
//! at what it left running.
//!
//! The doc comments on [`Launch`] are the help that users see in their editor.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::is_plain_relative;

/// A path in `files` that starts with this is in the agent's home.
const HOME_PREFIX: &str = "~/";
/// Linux allows at most 128 KiB in one argument or variable.
const MAX_ARGUMENT_BYTES: usize = 100_000;
const MAX_INSPECTIONS: usize = 100;

/// This changes how the harness is started in this scenario, for every arm.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Launch {
    /// These arguments are added to the harness's command, after the arm's own `args`.
    pub args: Vec<String>,
    /// An argument of the manifest's command is left out if it equals one of these, or starts with
    /// one and `=`.
    pub without_args: Vec<String>,
    /// These environment variables are set last. Their values may use a manifest's placeholders,
    /// and `null` removes a variable.
    pub env: IndexMap<String, Option<String>>,
    /// This model is used in place of the arm's.
    pub model: Option<String>,
    /// The harness reads this text on its standard input, which is otherwise empty.
    pub stdin: Option<String>,
    /// These files are added like an overlay's, and replace those. Each key is a path in the
    /// workspace, or in the agent's home if it starts with `~/`. A file that starts with `#!` is
    /// executable.
    pub files: IndexMap<String, String>,
    /// This shell command runs as the agent before the harness starts, and must succeed. What it
    /// starts in the background lives on.
    pub before: Option<String>,
    /// These shell commands run as the agent once the harness has ended, while the processes that
    /// it left are alive. The output of each that succeeds is stored in the attempt's
    /// `inspections/` folder, under its position from 0.
    pub inspect: Vec<String>,
    /// Once its main conversation has begun, the harness is stopped if it makes no new model call
    /// for this long, such as `10s`. That counts as a timeout.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub stop_when_idle: Option<Duration>,
    /// A scripted trial may get a container that an earlier trial of its run has used, with no
    /// process and no file left in it. That is faster, and probes do it unless they say `false`.
    pub reuses_container: bool,
}

impl Launch {
    /// Returns whether the harness is started exactly as its arm says.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Returns the text of each file for the agent's home, by its path there.
    pub fn home_files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files
            .iter()
            .filter_map(|(path, text)| Some((path.strip_prefix(HOME_PREFIX)?, text.as_str())))
    }

    /// Returns the text of each file for the workspace, by its path there.
    pub fn workspace_files(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
        files.filter(|(path, _)| !path.starts_with(HOME_PREFIX))
    }

    /// Describes the first problem in a message for the user.
    pub(crate) fn validate(&self) -> Result<(), String> {
        check_arguments("args", &self.args)?;
        check_arguments("env", self.env.values().flatten())?;
        check_arguments("model", &self.model)?;
        check_arguments("before", &self.before)?;
        check_arguments("inspect", &self.inspect)?;

        if let Some(name) =
            self.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0']))
        {
            return Err(format!(
                "`launch.env` has {name:?}, which cannot name a variable; write NAME: value"
            ));
        }
        for (path, _) in self.home_files().chain(self.workspace_files()) {
            if !is_plain_relative(Path::new(path)) || path.contains('\0') {
                return Err(format!(
                    "`launch.files` has {path:?}; give a path in the workspace, or one that starts with ~/, without `..`"
                ));
            }
        }
        if self.inspect.len() > MAX_INSPECTIONS {
            return Err(format!("`launch.inspect` has over {MAX_INSPECTIONS} commands; join some"));
        }
        if self.stop_when_idle.is_some_and(|time| time.is_zero()) {
            return Err("`launch.stop_when_idle` must be over zero, such as 10s".to_owned());
        }
        Ok(())
    }
}

fn check_arguments<'a>(
    field: &str,
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<(), String> {
    if texts.into_iter().any(|text| text.len() > MAX_ARGUMENT_BYTES || text.contains('\0')) {
        return Err(format!(
            "a value in `launch.{field}` is over {MAX_ARGUMENT_BYTES} bytes or holds a NUL; move it into `launch.files`"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(yaml: &str) -> Launch {
        serde_saphyr::from_str(yaml).unwrap()
    }

    #[test]
    fn files_go_to_the_home_or_the_workspace() {
        let launch = parse("files: {~/.rc: a, home/b: b}");

        assert_eq!(launch.home_files().collect::<Vec<_>>(), [(".rc", "a")]);
        assert_eq!(launch.workspace_files().collect::<Vec<_>>(), [("home/b", "b")]);
    }

    #[test]
    fn a_launch_that_cannot_work_is_refused_with_its_field() {
        for (yaml, problem) in [
            ("files: {/etc/passwd: a}", "`launch.files` has \"/etc/passwd\""),
            ("files: {~/../a: a}", "without `..`"),
            ("env: {A=B: c}", "cannot name a variable"),
            (r#"args: ["a\0"]"#, "`launch.args`"),
            ("stop_when_idle: 0s", "must be over zero"),
        ] {
            let message = parse(yaml).validate().unwrap_err();
            assert!(message.contains(problem), "{message}");
        }
        parse("{env: {GONE: null}, stop_when_idle: 3s}").validate().unwrap();
    }
}
