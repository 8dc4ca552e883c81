//! This module puts a harness's command line together, from its manifest's command and the
//! arguments of the arm, the scenario and the turn.

use canarygrid_harnesses::{Manifest, Permissions, is_flag};
use canarygrid_scenarios::Launch;

/// If a command ends its flags with these two arguments, any others must come before them.
const PROMPT_AFTER_FLAGS: [&str; 2] = ["--", "{prompt}"];

/// One argument, before its placeholders are filled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Argument<'a> {
    /// A manifest's argument may use every placeholder.
    Manifest(&'a str),
    /// A user's argument may hold JSON or prose, so few of its braces are placeholders.
    User(&'a str),
}

/// How the command of one process differs from the manifest's, because of the turns that it takes.
#[derive(Default)]
pub(super) struct TurnArguments<'a> {
    pub(super) added: Vec<&'a str>,
    pub(super) left_out: &'a [String],
}

/// Returns the program and its arguments.
pub(super) fn list_arguments<'a>(
    manifest: &'a Manifest,
    launch: &'a Launch,
    turn: &TurnArguments<'a>,
) -> Vec<Argument<'a>> {
    let user_args = manifest.arm_launch.args.iter().chain(&launch.args);
    let has_own_mode = manifest.arm_launch.permissions == Permissions::Own
        || user_args.clone().any(|argument| manifest.permissions.chooses_mode(argument));

    let mut left_out: Vec<&String> = launch.without_args.iter().chain(turn.left_out).collect();
    left_out.extend(manifest.active_direct_route().iter().flat_map(|route| &route.without_args));
    if has_own_mode {
        left_out.extend(&manifest.permissions.skip_args);
    }
    let keep = |arguments: &'a [String]| {
        let kept = arguments.iter().filter(|text| !left_out.iter().any(|flag| is_flag(text, flag)));
        kept.map(|text| Argument::Manifest(text))
    };

    let command = &manifest.command;
    let end_of_flags = command.windows(2).position(|pair| pair == PROMPT_AFTER_FLAGS);
    let (flags, rest) = command.split_at(end_of_flags.unwrap_or(command.len()));

    // The turn's arguments come after the user's, because they may start with a subcommand.
    keep(flags)
        .chain(keep(manifest.active_platform_mode().map_or(&[], |mode| &mode.args)))
        .chain(user_args.map(|text| Argument::User(text)))
        .chain(turn.added.iter().map(|text| Argument::Manifest(text)))
        .chain(keep(rest))
        .collect()
}

#[cfg(test)]
mod tests {
    use canarygrid_harnesses::builtin;
    use serde_json::json;

    use super::*;

    fn join(manifest: &Manifest, launch: &Launch, turn: &TurnArguments<'_>) -> String {
        let texts: Vec<&str> = list_arguments(manifest, launch, turn)
            .into_iter()
            .map(|(Argument::Manifest(text) | Argument::User(text))| text)
            .collect();
        texts.join(" ")
    }

    fn join_with_args(mut manifest: Manifest, args: &[&str]) -> String {
        manifest.arm_launch.args = args.iter().map(ToString::to_string).collect();
        join(&manifest, &Launch::default(), &TurnArguments::default())
    }

    fn describe_agent(command: &[&str]) -> Manifest {
        let permissions = json!({"skip_args": ["--yes"], "mode_args": ["--mode"]});
        serde_json::from_value(json!({"name": "a", "command": command, "permissions": permissions}))
            .unwrap()
    }

    #[test]
    fn a_flag_that_takes_a_list_cannot_swallow_the_prompt() {
        for (command, expected) in [
            (&["a", "--", "{prompt}"][..], "a --tools x y -- {prompt}"),
            (&["a", "--task", "{prompt}"], "a --task {prompt} --tools x y"),
            (&["run", "--", "a", "{prompt}"], "run -- a {prompt} --tools x y"),
        ] {
            assert_eq!(join_with_args(describe_agent(command), &["--tools", "x", "y"]), expected);
        }
    }

    #[test]
    fn only_arguments_that_choose_a_mode_turn_the_permission_checks_on() {
        for (harness, args, skips_checks) in [
            ("claude-code", &["--permission-mode", "default"][..], false),
            ("claude-code", &["--permission-mode=plan"], false),
            ("claude-code", &["--permission-modes", "--max-turns=3"], true),
            ("codex", &["--full-auto"], false),
            ("codex", &["--sandbox=read-only"], false),
            ("codex", &["-sread-only"], false),
            ("codex", &["-c", "sandbox_mode=read-only"], false),
            ("codex", &["--search"], true),
        ] {
            let line = join_with_args(builtin(harness).unwrap().unwrap(), args);
            assert_eq!(line.contains("--dangerously"), skips_checks, "{line}");
        }
    }

    #[test]
    fn the_arm_then_the_scenario_then_the_turn_change_the_command() {
        let mut manifest = describe_agent(&["a", "--yes", "--log=x", "--logo", "--", "{prompt}"]);
        manifest.arm_launch.args = vec!["--arm".to_owned()];
        manifest.arm_launch.permissions = Permissions::Own;
        let launch = json!({"args": ["--scenario"], "without_args": ["--log"]});
        let turn = TurnArguments { added: vec!["resume"], left_out: &[] };

        let line = join(&manifest, &serde_json::from_value(launch).unwrap(), &turn);

        assert_eq!(line, "a --logo --arm --scenario resume -- {prompt}");
    }
}
