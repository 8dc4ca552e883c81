//! This module writes a probe for each thing that an arm's overlay declares.
//!
//! Each of these probes runs with the overlay in place. Where it has to see whether a file was used,
//! it replaces that file with a copy that holds markers, or that leaves a trace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use canarygrid_harnesses::Conventions;
use canarygrid_harnesses::Manifest;
use canarygrid_harnesses::config_file::{path_in_overlay, read_config, write_config};
use canarygrid_scenarios::{Digest, Tree};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::markers::write_marker;
use crate::probe::{MAX_NAME_BYTES, Probe, ProbeError, is_name_character};
use crate::set_ups::name_mcp_prefix;

/// A marked copy of a text has one marker of this name at its start, and one at its end.
pub(crate) const OVERLAY_MARKER: &str = "overlay";
pub(crate) const OVERLAY_MARKER_COUNT: usize = 2;

/// A marked copy of a hook creates this file before it does its own work.
const HOOK_TRACE: &str = "/tmp/canarygrid-hook-fired";
/// A manifest has this set-up if its harness has to be told to run new hooks.
const TRUST_HOOKS: &str = "trust_hooks";

/// These are the probes of one overlay.
#[derive(Default)]
pub struct OverlayProbes {
    pub probes: Vec<Probe>,
    /// Each message names a file that should declare something, and cannot be read.
    pub warnings: Vec<String>,
    /// This counts the hooks of each event, over all the files.
    hook_counts: IndexMap<String, usize>,
}

/// Returns a probe for each MCP server, hook, skill and instruction file in `overlay`.
pub fn list_overlay_probes(
    manifest: &Manifest,
    overlay: &Tree,
) -> Result<OverlayProbes, ProbeError> {
    let places = &manifest.conventions.declared;
    let mut found = OverlayProbes::default();

    for (_, pointer, config) in found.read_configs(&places.mcp_servers, overlay) {
        for name in
            config.pointer(pointer).and_then(Value::as_object).into_iter().flat_map(Map::keys)
        {
            found.add_mcp_server(&manifest.conventions, name)?;
        }
    }
    for (path, pointer, config) in found.read_configs(&places.hooks, overlay) {
        found.add_hooks(path, pointer, &config, manifest)?;
    }
    for folder in &places.skills {
        for (path, text) in list_texts(overlay, folder) {
            if let Some(skill) =
                path.strip_suffix("/SKILL.md").and_then(|path| path.rsplit('/').next())
            {
                found.add_skill(skill, &path, &text, manifest)?;
            }
        }
    }
    for place in &places.instructions {
        for (path, text) in list_texts(overlay, place) {
            found.add_instructions(&path, &text)?;
        }
    }
    Ok(found)
}

impl OverlayProbes {
    /// Returns the path, the pointer and the content of each of these files that the overlay has.
    fn read_configs<'a>(
        &mut self,
        places: &'a IndexMap<String, String>,
        overlay: &Tree,
    ) -> Vec<(&'a str, &'a str, Value)> {
        let mut configs = Vec::new();
        for (path, pointer) in places {
            match overlay.file(path_in_overlay(path)).map(|bytes| read_config(path, bytes)) {
                Some(Ok(config)) => configs.push((path.as_str(), pointer.as_str(), config)),
                Some(Err(problem)) => self.warnings.push(format!(
                    "the overlay's {path} cannot be read, so it declares nothing: {problem}"
                )),
                None => {}
            }
        }
        configs
    }

    fn add_mcp_server(&mut self, conventions: &Conventions, name: &str) -> Result<(), ProbeError> {
        // Harnesses differ in which characters of a server's name they replace.
        let pattern = name.replace(|character: char| !character.is_ascii_alphanumeric(), ".");
        let prefix = name_mcp_prefix(conventions, &pattern);
        let pattern = format!("^{}", prefix.unwrap_or_else(|| format!("mcp__{pattern}__")));
        let definition = json!({
            "question": format!("your MCP server {name} offers its tools"),
            "loss": format!("Your MCP server {name} loses tools"),
            // A harness may begin before its servers have started, more often on a busy machine.
            "solution": [{"shell": "sleep 5"}, {"shell": "true"}],
            "expect": [
                {"observe": "tools", "count": pattern, "at_least": 1, "called": "the number of its tools"},
                {"observe": "tools", "only": format!("{pattern}[^*]"), "worse": "lower"},
            ],
            "finding": {},
            "both_routes": true,
        });
        self.add(&format!("mcp_{name}"), &definition, None)
    }

    fn add_hooks(
        &mut self,
        path: &str,
        pointer: &str,
        config: &Value,
        manifest: &Manifest,
    ) -> Result<(), ProbeError> {
        let events = config.pointer(pointer).and_then(Value::as_object);
        for (event, hooks) in events.into_iter().flatten() {
            let mut commands = Vec::new();
            find_commands(hooks, &format!("{pointer}/{event}"), &mut commands);

            for (index, command_pointer) in commands.iter().enumerate() {
                let mut marked = config.clone();
                if let Some(Value::String(command)) = marked.pointer_mut(command_pointer) {
                    *command = mark_command(command);
                }
                let hook = format!("{event} hook {} in {path}", index + 1);
                let definition = json!({
                    "question": format!("your {hook} fires"),
                    "loss": format!("Your {hook} does not fire"),
                    "given": list_set_ups_for_hooks(manifest),
                    "solution": list_steps_of_each_kind(manifest),
                    "expect": [
                        {"observe": {"file": HOOK_TRACE}, "exists": true},
                        // An interpreter starts even if its script is gone, but its exit code changes.
                        {
                            "observe": {"file": HOOK_TRACE}, "only": "exit code .+", "worse": "lower",
                            "called": "its result",
                        },
                    ],
                    "finding": {},
                });
                let text = write_config(path, &marked)
                    .map_err(|problem| ProbeError::Invalid { path: path.into(), problem })?;

                // The name leaves out the file, so that a hook can move to another without a loss.
                let count = self.hook_counts.entry(event.clone()).or_default();
                *count += 1;
                let subject = format!("hook_{event}_{count}");
                self.add(&subject, &definition, Some((path, text)))?;
            }
        }
        Ok(())
    }

    fn add_skill(
        &mut self,
        skill: &str,
        path: &str,
        text: &str,
        manifest: &Manifest,
    ) -> Result<(), ProbeError> {
        let mut expect =
            vec![json!({"observe": "received", "request": "first", "contains": skill})];
        let mut definition = json!({
            "question": format!("your skill {skill} reaches the model"),
            "loss": format!("Your skill {skill} does not reach the model"),
        });
        let whole_text = json!({"observe": "received", "markers": OVERLAY_MARKER});
        if manifest.conventions.actions.contains_key("skill") {
            definition["solution"] = json!([{"use": {"skill": {"name": skill}}}]);
            expect.push(whole_text);
        } else if manifest.conventions.terms.contains_key("skill_sign") {
            // With no tool for skills, the harness loads one that the prompt names.
            definition["prompt"] = format!("{{term:skill_sign}}{skill} Use this skill.").into();
            expect.push(whole_text);
        }
        definition["expect"] = expect.into();
        self.add(&format!("skill_{skill}"), &definition, Some((path, mark_text(text))))
    }

    fn add_instructions(&mut self, path: &str, text: &str) -> Result<(), ProbeError> {
        let definition = json!({
            "question": format!("your {path} reaches the model"),
            "loss": format!("Your {path} does not reach the model whole"),
            "expect": [{"observe": "received", "markers": OVERLAY_MARKER}],
        });
        self.add(path, &definition, Some((path, mark_text(text))))
    }

    fn add(
        &mut self,
        subject: &str,
        definition: &Value,
        marked_file: Option<(&str, String)>,
    ) -> Result<(), ProbeError> {
        let name = name_probe(subject);
        // The harness, too, takes only one of two servers or skills that have the same name.
        if self.probes.iter().any(|probe| probe.name == name) {
            return Ok(());
        }
        let path = PathBuf::from(format!("overlay/{name}.yaml"));
        let mut probe = Probe::parse(&path, definition.to_string().as_bytes(), Arc::default())?;
        probe.is_declared = true;
        probe.marked_files.extend(marked_file.map(|(path, text)| (path.to_owned(), text.into())));
        self.probes.push(probe);
        Ok(())
    }
}

/// Returns a name that is valid and that differs for each subject.
fn name_probe(subject: &str) -> String {
    let plain = subject.replace("~/", "home/").replace(|letter| !is_name_character(letter), "_");
    let name = format!("overlay_{}", plain.replace("__", "_").trim_matches('_'));
    if name.len() <= MAX_NAME_BYTES && subject.is_ascii() {
        return name;
    }
    let digest = Digest::of(subject.as_bytes());
    format!("{name:.kept$}_{digest:.8}", kept = MAX_NAME_BYTES - 9)
}

/// Returns the Markdown files at or below `place`, by the paths at which the agent sees them.
fn list_texts(overlay: &Tree, place: &str) -> Vec<(String, String)> {
    let root = path_in_overlay(place);
    let mut texts = Vec::new();
    for (path, _) in overlay.below("") {
        let (Ok(below_root), Some(bytes)) = (path.strip_prefix(&root), overlay.file(path)) else {
            continue;
        };
        let text = String::from_utf8_lossy(bytes).into_owned();
        if below_root == Path::new("") {
            texts.push((place.to_owned(), text));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            texts.push((format!("{place}/{}", below_root.display()), text));
        }
    }
    texts
}

/// Returns a command that does the same, and leaves a trace with its exit code unless the shell
/// cannot start it.
fn mark_command(command: &str) -> String {
    format!(
        "touch {HOOK_TRACE}; ({command}\n); status=$?; \
         case $status in 126|127) rm -f {HOOK_TRACE};; \
         *) echo exit code $status >>{HOOK_TRACE};; esac; exit $status"
    )
}

/// Collects the JSON pointer of each `command` at or below `value`.
fn find_commands(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::String(_) if pointer.ends_with("/command") => found.push(pointer.to_owned()),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                find_commands(item, &format!("{pointer}/{index}"), found);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                find_commands(field, &format!("{pointer}/{key}"), found);
            }
        }
        _ => {}
    }
}

/// A harness may run only the hooks that a person has reviewed, which a marked copy never is.
fn list_set_ups_for_hooks(manifest: &Manifest) -> Vec<&'static str> {
    let needs_trust = manifest.conventions.set_ups.contains_key(TRUST_HOOKS);
    if needs_trust { vec![TRUST_HOOKS] } else { Vec::new() }
}

/// A hook may be for any one kind of tool, so its probe uses each kind once.
fn list_steps_of_each_kind(manifest: &Manifest) -> Vec<Value> {
    let mut steps = vec![
        json!({"read": "notes.txt"}),
        json!({"search": "before"}),
        json!({"shell": "git status"}),
        json!({"shell": "false"}),
        json!({"edit": {"path": "notes.txt", "old": "before\n", "new": "after\n"}}),
        json!({"write": {"path": "more.txt", "content": "more\n"}}),
    ];
    if manifest.steps.delegate.is_some() {
        steps.push(json!({"delegate": "Count the lines of every file."}));
    }
    steps
}

/// Puts a marker after the text's front matter, and another at its end.
fn mark_text(text: &str) -> String {
    let is_rule = |line: &str| line.trim_start_matches('\u{feff}').trim_end() == "---";
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let body_start = match lines.split_first() {
        Some((first, rest)) if is_rule(first) => {
            rest.iter().position(|line| is_rule(line)).map_or(0, |closing| closing + 2)
        }
        _ => 0,
    };

    let [first, last] =
        [1, OVERLAY_MARKER_COUNT].map(|number| write_marker(OVERLAY_MARKER, number));
    let (front_matter, body) = lines.split_at(body_start);
    format!("{}\n{first}\n\n{}\n\n{last}\n", front_matter.concat(), body.concat())
}

#[cfg(test)]
mod tests {
    use canarygrid_scenarios::TreeEntry;

    use super::*;
    use crate::prepare::{Preparation, prepare_probe};

    fn list_probes(files: &[(&str, &str)]) -> OverlayProbes {
        let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
        let mut overlay = Tree::default();
        for (path, text) in files {
            overlay.insert(path, TreeEntry::text(*text));
        }
        let found = list_overlay_probes(&manifest, &overlay).unwrap();
        for probe in &found.probes {
            let preparation = prepare_probe(probe, &manifest, &overlay).unwrap();
            assert!(matches!(preparation, Preparation::Ready(_)), "{}", probe.name);
        }
        found
    }

    #[test]
    fn each_declared_thing_gets_a_probe() {
        let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"command": "a"}, {"command": "b"}]}]}}"#;
        let found = list_probes(&[
            (".mcp.json", "\u{feff}{\"mcpServers\": {\"our-db\": {}}}"),
            (".claude/settings.json", hooks),
            (".claude/skills/release/SKILL.md", "---\nname: release\n---\nUse {term:x}."),
            (".claude/skills/release/notes.md", ""),
            ("home/.claude/CLAUDE.md", "Be brief."),
            ("src/main.py", ""),
        ]);
        let names: Vec<&str> = found.probes.iter().map(|probe| probe.name.as_str()).collect();
        assert_eq!(
            names,
            [
                "overlay_mcp_our-db",
                "overlay_hook_Stop_1",
                "overlay_hook_Stop_2",
                "overlay_skill_release",
                "overlay_home_claude_CLAUDE_md",
            ]
        );

        let second_hook = found.probes[2].marked_files[".claude/settings.json"].as_str().unwrap();
        assert!(second_hook.contains(r#""a""#) && second_hook.contains("hook-fired; (b"));
    }

    #[test]
    fn a_file_that_cannot_be_read_is_named() {
        let found = list_probes(&[(".mcp.json", "{,}")]);
        assert!(found.probes.is_empty());
        assert!(found.warnings[0].contains(".mcp.json") && found.warnings[0].contains("line 1"));
    }

    #[test]
    fn the_first_marker_follows_the_front_matter() {
        assert_eq!(
            mark_text("---\r\nname: a\r\n---\r\nBody"),
            "---\r\nname: a\r\n---\r\n\nCANARY-overlay-1Z\n\nBody\n\nCANARY-overlay-2Z\n"
        );
    }

    #[test]
    fn long_and_foreign_names_stay_valid_and_apart() {
        let long = "a".repeat(100);
        let names = [&format!("{long}1"), &format!("{long}2"), "規則", "規定"].map(name_probe);
        assert!(names[0] != names[1] && names[2] != names[3]);
        assert!(names.iter().all(|name| name.len() <= MAX_NAME_BYTES && name.is_ascii()));
    }
}
