//! This module lets one run check both routes, by adding a copy of each arm on the direct route.

use canarygrid_analysis::{name_copied_arm, name_direct_copy};
use canarygrid_store::Plan;
use canarygrid_wire::Route;

use super::chosen::ChosenArm;

/// Adds a copy on the direct route of each arm that names no route and has that one. It adds none
/// unless that gives the baseline, which is the first arm, a candidate there.
///
/// A run that is being resumed from `stored` gets the copies that it began with, and no others.
pub(crate) fn add_direct_copies(arms: &mut Vec<ChosenArm>, stored: Option<&Plan>) {
    let copies: Vec<Option<ChosenArm>> = arms.iter().map(|arm| copy_arm(arm, stored)).collect();
    if let [Some(_), candidates @ ..] = &copies[..]
        && candidates.iter().any(Option::is_some)
    {
        arms.extend(copies.into_iter().flatten());
    }
}

impl ChosenArm {
    /// Returns whether the arm is another arm's copy on the direct route.
    pub(crate) fn is_direct_copy(&self) -> bool {
        self.route() == Some(Route::Direct) && name_copied_arm(&self.name).is_some()
    }
}

fn copy_arm(arm: &ChosenArm, stored: Option<&Plan>) -> Option<ChosenArm> {
    if arm.route().is_some() {
        return None;
    }
    let mut copy = arm.on_route(Route::Direct)?;
    copy.name = name_direct_copy(&arm.name);
    if let Some(plan) = stored {
        // The stored original has no `direct` section, so today's may not be the one that ran.
        copy.manifest.direct.clone_from(&plan.arm(&copy.name)?.manifest.direct);
    }
    Some(copy)
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Resources;
    use canarygrid_wire::Mode;
    use jiff::Timestamp;

    use super::*;
    use crate::arms::ArmChooser;
    use crate::test_support::{Project, assert_bad_input, strings};

    fn choose(yaml: &str, names: &[&str], stored: Option<&Plan>) -> Vec<ChosenArm> {
        let settings = Project::new().settings(yaml);
        let chooser = ArmChooser::new(&settings, Mode::Scripted);
        let mut arms = chooser.choose_all(&strings(names)).unwrap();
        add_direct_copies(&mut arms, stored);
        arms
    }

    #[test]
    fn only_arms_that_name_no_route_and_have_both_are_copied() {
        let arms = choose("{}", &["codex@1", "aider", "codex@2"], None);

        let copies: Vec<_> = arms[3..].iter().map(|arm| (arm.name.as_str(), arm.route())).collect();
        let direct = Some(Route::Direct);
        assert_eq!(copies, [("codex@1+direct", direct), ("codex@2+direct", direct)]);
        assert_eq!(arms.iter().filter(|arm| arm.is_direct_copy()).count(), 2);

        for (yaml, names) in [
            ("{}", ["aider", "codex"]),
            ("{}", ["codex", "aider"]),
            ("route: proxy", ["codex", "codex"]),
            ("route: direct", ["codex", "codex"]),
            ("arms: {mine: {harness: codex, route: proxy}}", ["codex", "mine"]),
        ] {
            assert_eq!(choose(yaml, &names, None).len(), 2, "{yaml} {names:?}");
        }
    }

    #[test]
    fn a_run_that_began_without_copies_is_resumed_without_them() {
        let (resources, time) = (Resources::default(), Timestamp::UNIX_EPOCH);
        let stored = Plan::new_at(Mode::Scripted, 1, resources, Vec::new(), Vec::new(), time);
        assert_eq!(choose("{}", &["codex", "codex"], Some(&stored)).len(), 2);
    }

    #[test]
    fn a_harness_with_no_direct_route_ignores_the_projects_route_and_refuses_its_own() {
        let arms = choose("route: direct", &["aider", "codex"], None);
        assert_eq!([arms[0].route(), arms[1].route()], [None, Some(Route::Direct)]);

        let settings = Project::new().settings("arms: {mine: {harness: aider, route: direct}}");
        let refused = ArmChooser::new(&settings, Mode::Scripted).choose("mine");
        assert_bad_input(refused, "aider has no direct route");
    }

    #[test]
    fn only_a_live_arm_that_reaches_its_vendor_with_no_route_is_told_of_the_direct_one() {
        let provider =
            |url| format!("providers: {{one: {{protocol: openai-responses, base_url: '{url}'}}}}");
        for (yaml, mode, harness, expected) in [
            ("{}", Mode::Live, "codex", true),
            (&provider("https://api.openai.com/v1"), Mode::Live, "codex", true),
            (&provider("https://llm.example.com/v1"), Mode::Live, "codex", false),
            ("route: proxy", Mode::Live, "codex", false),
            ("{}", Mode::Live, "aider", false),
            ("{}", Mode::Scripted, "codex", false),
        ] {
            let settings = Project::new().settings(yaml);
            let arm = ArmChooser::new(&settings, mode).choose(harness).unwrap();
            assert_eq!(arm.could_call_vendor_directly(&settings), expected, "{yaml} {harness}");
        }
    }
}
