//! This module chooses the probes to run: the built-in ones, a team's own, and those of an overlay.

use canarygrid_analysis::ProbeFinding;
use canarygrid_probes::{
    Probe, ProbeError, builtin_probes, list_overlay_probes, prepare_probe, read_probes,
};
use canarygrid_scenarios::Tree;
use canarygrid_wire::Route;

use crate::arms::ChosenArm;
use crate::error::{Classify, ErrorKind};
use crate::settings::Settings;

/// The probes of an overlay are in this area, and their names start with it.
const OVERLAY_AREA: &str = "overlay";
/// This ends the name of a probe that is run a second time, on the direct route.
const DIRECT_SUFFIX: &str = "_on_direct";

/// The probes that are known, and the user's choice among them.
#[derive(Debug, Clone)]
pub struct ProbeSuite {
    probes: Vec<Probe>,
    /// These are names and areas. If there are none, every probe is chosen.
    only: Vec<String>,
    skip: Vec<String>,
}

/// The probes to run on one arm.
pub(crate) struct ChosenProbes {
    pub(crate) probes: Vec<ChosenProbe>,
    /// These are about the parts of the arm's overlay that cannot be checked.
    pub(crate) warnings: Vec<String>,
}

/// One probe to run, on one route.
pub(crate) struct ChosenProbe {
    pub(crate) probe: Probe,
    /// This is true if it runs on the direct route, in addition to the arm's own.
    pub(crate) is_on_direct: bool,
}

impl ChosenProbe {
    /// Returns a finding of this probe that has no readings yet.
    pub(crate) fn start_finding(&self) -> ProbeFinding {
        let mut finding = self.probe.start_finding();
        if self.is_on_direct {
            finding.probe.push_str(DIRECT_SUFFIX);
            finding.question.push_str(", on the direct route");
            finding.loss.push_str(" on the direct route");
        }
        finding
    }
}

/// The probes cannot be read, or the user named one that does not exist.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error(
        "{place} names `{name}`, which is no probe, nor an area such as `mcp/`; see `canarygrid probe --list`"
    )]
    UnknownName { place: &'static str, name: String },
    #[error(
        "`probes.folder` is {0}, which is no folder of probes; put a .yaml file there, or correct the setting"
    )]
    EmptyFolder(String),
    #[error("no probe is chosen; correct `probes.only` or `probes.skip`, or use --no-probes")]
    NoneChosen,
    #[error(transparent)]
    Probe(#[from] ProbeError),
}

impl Classify for SuiteError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::BadInput
    }
}

impl ProbeSuite {
    /// Reads the built-in probes and the team's. One of the team's replaces its built-in namesake.
    pub fn load(settings: &Settings) -> Result<Self, SuiteError> {
        let mut probes = builtin_probes()?;
        if let Some(folder) = &settings.probes.folder {
            let folder = settings.folder().join(folder);
            let own = if folder.is_dir() { read_probes(&folder)? } else { Vec::new() };
            if own.is_empty() {
                return Err(SuiteError::EmptyFolder(folder.display().to_string()));
            }
            probes.retain(|probe| own.iter().all(|other| other.name != probe.name));
            probes.extend(own);
        }

        let (only, skip) = (settings.probes.only.clone(), settings.probes.skip.clone());
        let suite = Self { probes, only, skip };
        suite.check_names("`probes.only`", &suite.only)?;
        suite.check_names("`probes.skip`", &suite.skip)?;
        Ok(suite)
    }

    /// Chooses exactly the probes with these names or areas, whatever the settings choose. No names
    /// change nothing.
    pub fn only(self, names: &[String]) -> Result<Self, SuiteError> {
        if names.is_empty() {
            return Ok(self);
        }
        self.check_names("the command", names)?;
        Ok(Self { only: names.to_vec(), skip: Vec::new(), ..self })
    }

    /// Finds the mistakes that show only beside the arms, so that no trial is spent before them.
    pub(crate) fn check_with<'a>(
        &self,
        arms: impl IntoIterator<Item = &'a ChosenArm>,
    ) -> Result<(), SuiteError> {
        let no_overlay = Tree::default();
        let mut declared = Vec::new();
        for arm in arms {
            let overlay = arm.overlay.as_ref().unwrap_or(&no_overlay);
            for probe in self.probes.iter().filter(|probe| probe.is_own) {
                prepare_probe(probe, &arm.manifest, overlay)?;
            }
            declared.extend(list_overlay_probes(&arm.manifest, overlay)?.probes);
        }

        let probes = || self.probes.iter().chain(&declared);
        if let Some(name) =
            self.only.iter().find(|name| !probes().any(|probe| could_mean(name, probe)))
        {
            return Err(SuiteError::UnknownName {
                place: "the choice of probes",
                name: name.clone(),
            });
        }
        let is_chosen = |probe: &Probe| {
            let on_direct = format!("{}{DIRECT_SUFFIX}", probe.name);
            self.includes(probe, &probe.name) || self.only.contains(&on_direct)
        };
        if probes().any(is_chosen) { Ok(()) } else { Err(SuiteError::NoneChosen) }
    }

    /// Returns the chosen probes of the suite and of the arm's overlay.
    pub(crate) fn choose_for(&self, arm: &ChosenArm) -> Result<ChosenProbes, ProbeError> {
        let declared =
            arm.overlay.as_ref().map(|overlay| list_overlay_probes(&arm.manifest, overlay));
        let declared = declared.transpose()?.unwrap_or_default();
        let has_second_route = arm.route().is_none() && arm.on_route(Route::Direct).is_some();

        let mut probes = Vec::new();
        for probe in self.probes.iter().chain(&declared.probes) {
            if self.includes(probe, &probe.name) {
                probes.push(ChosenProbe { probe: probe.clone(), is_on_direct: false });
            }
            let on_direct = format!("{}{DIRECT_SUFFIX}", probe.name);
            if has_second_route && probe.runs_on_both_routes() && self.includes(probe, &on_direct) {
                probes.push(ChosenProbe { probe: probe.clone(), is_on_direct: true });
            }
        }
        Ok(ChosenProbes { probes, warnings: declared.warnings })
    }

    /// Returns every probe that is known, whether or not it is chosen.
    pub fn probes(&self) -> &[Probe] {
        &self.probes
    }

    /// Returns whether the user wants `probe` to run under this `name`.
    fn includes(&self, probe: &Probe, name: &str) -> bool {
        let is_meant = |choice: &String| choice == name || is_named(probe, choice);
        (self.only.is_empty() || self.only.iter().any(is_meant)) && !self.skip.iter().any(is_meant)
    }

    fn check_names(&self, place: &'static str, names: &[String]) -> Result<(), SuiteError> {
        match names.iter().find(|name| !self.could_name_a_probe(name)) {
            Some(name) => Err(SuiteError::UnknownName { place, name: name.clone() }),
            None => Ok(()),
        }
    }

    /// The names of an overlay's probes are not known until there is an arm.
    fn could_name_a_probe(&self, name: &str) -> bool {
        name.strip_prefix(OVERLAY_AREA).is_some_and(|rest| rest == "/" || rest.starts_with('_'))
            || self.probes.iter().any(|probe| could_mean(name, probe))
    }
}

/// Returns whether `choice` names the probe on some route.
fn could_mean(choice: &str, probe: &Probe) -> bool {
    is_named(probe, choice)
        || probe.runs_on_both_routes() && choice.strip_suffix(DIRECT_SUFFIX) == Some(&probe.name)
}

/// An area is written with a slash, as in `hooks/`, because a probe may have the same name.
fn is_named(probe: &Probe, choice: &str) -> bool {
    choice == probe.name || choice.strip_suffix('/') == Some(&probe.area)
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::Mode;

    use super::*;
    use crate::arms::ArmChooser;
    use crate::test_support::{Project, assert_bad_input, strings};

    const PROBE: &str = "{question: ours, expect: [{observe: passed, is: true}]}";

    fn list_chosen(suite: &ProbeSuite) -> Vec<&str> {
        let chosen = suite.probes.iter().filter(|probe| suite.includes(probe, &probe.name));
        chosen.map(Probe::question).collect()
    }

    #[test]
    fn a_teams_probe_joins_the_suite_and_replaces_its_namesake() {
        let project = Project::new();
        project.write("checks/tools.yaml", PROBE);
        project.write("checks/team/second.yaml", PROBE);
        let settings = project.settings("probes: {folder: checks, only: [tools, team/]}");

        assert_eq!(list_chosen(&ProbeSuite::load(&settings).unwrap()), ["ours", "ours"]);
    }

    #[test]
    fn the_command_line_can_run_a_probe_that_the_settings_skip() {
        let settings = Project::new().settings("probes: {only: [refusal, hooks], skip: [hooks]}");
        let suite = ProbeSuite::load(&settings).unwrap();
        assert_eq!(list_chosen(&suite), ["every call gets a 400"]);

        let suite = suite.only(&strings(&["hooks"])).unwrap();
        assert_eq!(list_chosen(&suite), ["a project's hook fires"]);
    }

    #[test]
    fn a_choice_that_would_check_less_than_it_seems_to_is_refused() {
        let project = Project::new();
        project.write("empty/README.md", "");
        let load = |yaml| ProbeSuite::load(&project.settings(yaml));

        assert_bad_input(load("probes: {only: [hoks]}"), "`probes.only` names `hoks`");
        assert_bad_input(load("probes: {folder: empty}"), "empty, which is no folder of probes");
        assert_bad_input(load("probes: {folder: absent}"), "absent, which is no folder of probes");
    }

    #[test]
    fn a_mistake_that_shows_only_beside_an_arm_is_found_before_any_trial() {
        let project = Project::new();
        project.write("checks/ours.yaml", &PROBE.replace("expect", "solution: [shel: ls], expect"));
        let check = |yaml| {
            let settings = project.settings(yaml);
            let arm = ArmChooser::new(&settings, Mode::Scripted).choose("claude-code").unwrap();
            ProbeSuite::load(&settings).unwrap().check_with([&arm])
        };

        assert_bad_input(check("probes: {folder: checks}"), "ours.yaml: `solution[0]`");
        assert_bad_input(check("probes: {only: [tools, overlay_hok]}"), "names `overlay_hok`");
        assert_bad_input(check("probes: {only: [tools], skip: [tools]}"), "no probe is chosen");
        check("probes: {only: [idle_hour_on_direct]}").unwrap();
    }
}
