//! This module builds the request for a run from the user's options, with the settings as defaults.

use std::path::{Path, PathBuf};

use canarygrid_clock::Clock;
use canarygrid_store::{Plan, RunFolder};
use canarygrid_wire::{Mode, Route};
use uuid::Uuid;

use super::error::PlanError;
use super::recording::RecordedArm;
use super::request::RunRequest;
use crate::arms::ArmChooser;
use crate::scenarios::choose_scenarios;
use crate::settings::Settings;

/// Runs are stored in this folder unless the user names another.
pub const RUNS_FOLDER: &str = "canarygrid-runs";

/// What the user asked of a run. An option that is `None` or empty takes its default.
#[derive(Debug, Clone, Default)]
pub struct RequestOptions {
    /// Each is `harness@version`, a manifest's path or a name in the settings.
    pub arms: Vec<String>,
    pub scenarios: Vec<String>,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    pub route: Option<Route>,
    pub trials: Option<u32>,
    /// This is the folder of the run to replay.
    pub recording: Option<PathBuf>,
    pub recording_arm: Option<String>,
}

impl RequestOptions {
    /// Builds the request for a run in the folder `out`, which may already hold that run.
    pub fn build_request<'a>(
        &self,
        out: &Path,
        settings: &'a Settings,
    ) -> Result<RunRequest<'a>, PlanError> {
        self.build_request_with_default_trials(1, out, settings)
    }

    /// Builds the request as [`Self::build_request_with_default_trials`] does. If that starts a
    /// scripted run, the arms that name no route run on both.
    pub(crate) fn build_request_on_both_routes<'a>(
        &self,
        default_trials: u32,
        out: &Path,
        settings: &'a Settings,
    ) -> Result<RunRequest<'a>, PlanError> {
        let request = self.build_request_with_default_trials(default_trials, out, settings)?;
        Ok(if read_stored_plan(out).is_some() { request } else { request.on_both_routes(None) })
    }

    /// Builds the request with `default_trials` if neither the options nor the settings have a number.
    fn build_request_with_default_trials<'a>(
        &self,
        default_trials: u32,
        out: &Path,
        settings: &'a Settings,
    ) -> Result<RunRequest<'a>, PlanError> {
        let arms = self.arm_descriptions(settings)?;
        let mode = self.mode(settings);
        let stored_plan = read_stored_plan(out);
        let chooser = ArmChooser::new(settings, mode).resuming(stored_plan.as_ref());

        match (mode, &self.recording) {
            (Mode::Replay, Some(path)) => self.build_replay(&arms, path, chooser, settings),
            (Mode::Replay, None) => Err(PlanError::RecordingRequired),
            (_, Some(_)) => Err(PlanError::RecordingWithoutReplay),
            (_, None) => {
                let chooser = chooser.with_model(self.model.as_deref()).with_route(self.route);
                let arms = chooser.choose_all(&arms)?;
                let trials = self.trials.or(settings.trials).unwrap_or(default_trials);
                let scenarios = choose_scenarios(&self.scenarios, settings)?;
                let mut request = RunRequest::new(mode, trials, settings, arms);
                if stored_plan.is_some() {
                    // Any command can resume a run that checks both routes.
                    request = request.on_both_routes(stored_plan.as_ref());
                }
                request.with_scenarios(&scenarios)
            }
        }
    }

    /// Returns the mode of the run. Naming a recording is enough to ask for a replay.
    pub(crate) fn mode(&self, settings: &Settings) -> Mode {
        let default = if self.recording.is_some() { Mode::Replay } else { settings.mode };
        self.mode.unwrap_or(default)
    }

    /// Returns the words with which the user named each arm.
    pub(crate) fn arm_descriptions(&self, settings: &Settings) -> Result<Vec<String>, PlanError> {
        if !self.arms.is_empty() {
            Ok(self.arms.clone())
        } else if !settings.arms.is_empty() {
            Ok(settings.arms.keys().cloned().collect())
        } else {
            Err(PlanError::NoArms)
        }
    }

    /// Builds a replay, whose model, route, scenarios and number of trials default to the recording's.
    fn build_replay<'a>(
        &self,
        arms: &[String],
        recording: &Path,
        chooser: ArmChooser<'_>,
        settings: &'a Settings,
    ) -> Result<RunRequest<'a>, PlanError> {
        let recorded = RecordedArm::open(recording, self.recording_arm.as_deref())?;
        let model = self.model.as_deref().or(recorded.arm.model.as_deref());
        let route = self.route.or(recorded.arm.manifest.route).unwrap_or(Route::Proxy);
        let arms = chooser.with_model(model).with_route(Some(route)).choose_all(arms)?;

        let harness = &recorded.arm.manifest.name;
        if let Some(arm) = arms.iter().find(|arm| arm.manifest.name != *harness) {
            let harness = harness.clone();
            return Err(PlanError::OtherHarnessRecorded { harness, arm: arm.name.clone() });
        }

        let trials = self.trials.unwrap_or(recorded.run.plan.trials);
        let mut request = RunRequest::new(Mode::Replay, trials, settings, arms);
        for found in recorded.read_scenarios(&self.scenarios)? {
            request.add_recorded_scenario(&found.scenario, &found.attempts)?;
        }
        Ok(request)
    }
}

/// Reads the plan in `out`, if it has one. A plan that cannot be read counts as none here, because
/// the session reports it when it claims the folder.
pub(crate) fn read_stored_plan(out: &Path) -> Option<Plan> {
    RunFolder::at(out).plan().ok().flatten()
}

/// Returns a path for a new run. The random suffix separates runs that start in the same second.
pub fn name_new_run_folder(clock: &Clock) -> PathBuf {
    let time = clock.now().strftime("%Y%m%d-%H%M%S");
    let (_, suffix, ..) = Uuid::new_v4().as_fields();
    Path::new(RUNS_FOLDER).join(format!("{time}-{suffix:04x}"))
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;
    use canarygrid_wire::Protocol;

    use super::*;
    use crate::test_support::{
        Project, assert_bad_input, fixed_clock, record_results, store_run, strings, time,
    };

    const AGENT: &str = "{name: agent, command: [run], model: usual}";

    fn options_for(arms: &[&str]) -> RequestOptions {
        RequestOptions {
            arms: strings(arms),
            scenarios: strings(&["bug_fix"]),
            ..RequestOptions::default()
        }
    }

    /// Plans a run in `out` as a session does, but installs nothing.
    async fn plan(
        options: &RequestOptions,
        out: &Path,
        settings: &Settings,
    ) -> Result<Plan, PlanError> {
        let request = options.build_request(out, settings)?;
        let (plan, _inputs) =
            request.into_plan(None, read_stored_plan(out).as_ref(), &fixed_clock()).await?;
        Ok(plan)
    }

    #[tokio::test]
    async fn options_override_the_settings() {
        let project = Project::new();
        let settings = project.settings("{mode: live, trials: 4, arms: {idle: {harness: nop}}}");
        let out = project.path().join("run");

        let defaults = plan(&options_for(&[]), &out, &settings).await.unwrap();
        assert_eq!((defaults.mode, defaults.trials), (Mode::Live, 4));
        assert_eq!(defaults.arms[0].name, "idle");

        let mut options = options_for(&["oracle"]);
        options.mode = Some(Mode::Scripted);
        options.trials = Some(2);
        let chosen = plan(&options, &out, &settings).await.unwrap();
        assert_eq!((chosen.mode, chosen.trials), (Mode::Scripted, 2));
        assert_eq!(chosen.arms[0].name, "oracle");
    }

    #[test]
    fn options_that_do_not_fit_together_are_refused() {
        let project = Project::new();
        let settings = Settings::default();
        assert_bad_input(options_for(&[]).build_request(project.path(), &settings), "name an arm");

        let mut options = options_for(&["nop"]);
        options.mode = Some(Mode::Replay);
        assert_bad_input(options.build_request(project.path(), &settings), "needs --recording");

        options.mode = Some(Mode::Live);
        options.recording = Some("earlier".into());
        assert_bad_input(options.build_request(project.path(), &settings), "is for --mode replay");
    }

    #[test]
    fn a_new_run_folder_is_named_for_the_time() {
        let folder = name_new_run_folder(&Clock::fixed(time("2026-03-04T05:06:07Z")));
        assert!(folder.to_str().unwrap().starts_with("canarygrid-runs/20260304-050607-"));
    }

    /// Records two trials of the arm `mine` on two scenarios. Returns the options to replay them.
    async fn record(project: &Project) -> (RequestOptions, Settings) {
        project.write("agent.yaml", AGENT);
        let settings = project.settings("{trials: 7, arms: {mine: {harness: agent.yaml}}}");
        let recording = project.path().join("recording");
        let options = RequestOptions {
            arms: strings(&["mine", "nop"]),
            scenarios: strings(&["bug_fix", "refactor"]),
            model: Some("recorded".to_owned()),
            trials: Some(2),
            ..RequestOptions::default()
        };
        let request = options.build_request(&recording, &settings).unwrap();
        record_results(&store_run(request, &recording).await, "mine", 2, &Outcome::Passed);

        let arms = strings(&["mine"]);
        (RequestOptions { arms, recording: Some(recording), ..RequestOptions::default() }, settings)
    }

    #[tokio::test]
    async fn a_replay_takes_its_defaults_from_the_recording() {
        let project = Project::new();
        let (mut options, settings) = record(&project).await;
        let out = project.path().join("replay");

        let replay = plan(&options, &out, &settings).await.unwrap();
        assert_eq!((replay.mode, replay.trials), (Mode::Replay, 2));
        assert_eq!(replay.arms[0].model.as_deref(), Some("recorded"));
        assert_eq!(replay.scenarios.len(), 2);
        assert_eq!(replay.scenarios[0].recordings.len(), 2);

        options.scenarios = strings(&["some/folder/refactor"]);
        let narrowed = plan(&options, &out, &settings).await.unwrap();
        assert_eq!(narrowed.scenarios.len(), 1);
        assert_eq!(narrowed.scenarios[0].name, "refactor");
    }

    #[tokio::test]
    async fn a_replay_of_something_that_was_not_recorded_is_refused() {
        let project = Project::new();
        let (replay, settings) = record(&project).await;
        let other_harness = RequestOptions { arms: strings(&["nop"]), ..replay.clone() };
        let no_results =
            RequestOptions { recording_arm: Some("nop".to_owned()), ..other_harness.clone() };
        let no_arm = RequestOptions { recording_arm: Some("nope".to_owned()), ..replay.clone() };
        let no_scenario = RequestOptions { scenarios: strings(&["nope"]), ..replay };

        for (options, expected) in [
            (other_harness, "calls the tools of agent, so nop cannot replay it"),
            (no_results, "has no finished trial of nop"),
            (no_arm, "has no such arm; choose from mine, nop"),
            (no_scenario, "has no recording of `nope`"),
        ] {
            assert_bad_input(options.build_request(project.path(), &settings), expected);
        }
    }

    /// Stores a live run of Claude Code as a release with another built-in manifest planned it.
    /// The old manifest has another command, default model and protocol, and so another provider.
    async fn store_run_with_old_manifest(project: &Project, out: &Path) -> Plan {
        let mut old = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
        old.command.push("--old-flag".to_owned());
        old.model = Some("old-model".to_owned());
        old.protocols = vec![Protocol::OpenaiChat];
        let install = old.install.take();
        project.write("old.yaml", &serde_json::to_string(&old).unwrap());

        // The manifest is planned without its package, so that no package index is asked.
        let settings = project.settings("{mode: live, arms: {mine: {harness: old.yaml}}}");
        let mut stored = plan(&options_for(&["mine"]), out, &settings).await.unwrap();
        stored.arms[0].manifest.install = install;
        stored.arms[0].requested_version = Some("latest".to_owned());
        stored.arms[0].version = Some("2.1.59".to_owned());
        RunFolder::at(out).adopt(stored).unwrap()
    }

    const BUILT_IN_ARM: &str = "{mode: live, arms: {mine: {harness: claude-code@latest}}}";

    #[tokio::test]
    async fn a_run_resumes_with_its_stored_manifest_after_a_built_in_one_has_changed() {
        let project = Project::new();
        let out = project.path().join("run");
        let stored = store_run_with_old_manifest(&project, &out).await;
        let settings = project.settings(BUILT_IN_ARM);

        let resumed = plan(&options_for(&["mine"]), &out, &settings).await.unwrap();
        assert_eq!(stored.difference(&resumed), None);
        assert_eq!(resumed.arms[0].model.as_deref(), Some("old-model"));
        assert_eq!(resumed.arms[0].provider.as_deref(), Some("openai"));
        assert_eq!(resumed.arms[0].version.as_deref(), Some("2.1.59"));
    }

    #[tokio::test]
    async fn asking_for_another_model_or_harness_is_still_a_different_run() {
        let project = Project::new();
        let out = project.path().join("run");
        let stored = store_run_with_old_manifest(&project, &out).await;

        let options = RequestOptions { model: Some("new".to_owned()), ..options_for(&["mine"]) };
        let other_model = plan(&options, &out, &project.settings(BUILT_IN_ARM)).await.unwrap();
        assert!(stored.difference(&other_model).unwrap().contains("of mine differs"));

        let settings = project.settings("{mode: live, arms: {mine: {harness: nop}}}");
        let other_harness = plan(&options_for(&["mine"]), &out, &settings).await.unwrap();
        assert_eq!(other_harness.arms[0].manifest.name, "nop");
    }

    #[tokio::test]
    async fn a_run_resumes_only_with_the_same_args() {
        let project = Project::new();
        let out = project.path().join("run");
        let plan_with = async |args: &str| {
            let settings =
                project.settings(&format!("arms: {{mine: {{harness: nop, args: {args}}}}}"));
            plan(&options_for(&["mine"]), &out, &settings).await.unwrap()
        };
        let stored = RunFolder::at(&out).adopt(plan_with("[--fast]").await).unwrap();

        assert_eq!(stored.difference(&plan_with("[--fast]").await), None);
        for other in ["[]", "[--slow]"] {
            assert!(stored.difference(&plan_with(other).await).unwrap().contains("`args`"));
        }
    }

    #[tokio::test]
    async fn editing_a_manifest_file_makes_a_different_run() {
        let project = Project::new();
        project.write("nop.yaml", "{name: nop, command: [before]}");
        let settings = project.settings("arms: {mine: {harness: nop.yaml}}");
        let options = options_for(&["mine"]);
        let out = project.path().join("run");
        let stored = plan(&options, &out, &settings).await.unwrap();
        let stored = RunFolder::at(&out).adopt(stored).unwrap();

        project.write("nop.yaml", "{name: nop, command: [after]}");
        let edited = plan(&options, &out, &settings).await.unwrap();
        assert!(stored.difference(&edited).unwrap().contains("of mine differs"));
    }
}
