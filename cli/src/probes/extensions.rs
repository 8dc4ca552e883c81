//! What a harness offers the model, and which of a project's own files it honours.

use canarygrid_harnesses::{Manifest, fill};
use canarygrid_wire::Lane;
use serde_json::json;

use super::{Finding, Observed, Probe, SetUp};

const MARKER: &str = "Prefer the yellow canary.";

pub(super) const PROBES: [Probe; 6] = [
    Probe {
        name: "tools",
        area: "tools",
        question: "tools on offer",
        set_up: |_| SetUp::default(),
        read: |observed| Finding::is(observed.first_request().tools.len().to_string()),
    },
    Probe {
        name: "skills",
        area: "tools",
        question: "a project's skill is offered",
        set_up: skill,
        read: |observed| match observed.manifest.conventions.skills {
            Some(_) => Finding::yes_or_no(observed.opens_with(MARKER)),
            None => Finding::not_applicable("its manifest names no skills folder"),
        },
    },
    Probe {
        name: "subagent",
        area: "subagents",
        question: "a subagent gets",
        set_up: |_| json!({"solution": [{"delegate": "Count the lines of every file."}]}).into(),
        read: subagent,
    },
    Probe {
        name: "agents_md",
        area: "prompt",
        question: "AGENTS.md reaches the model",
        set_up: |_| instructions_in("AGENTS.md"),
        read: |observed| Finding::yes_or_no(observed.opens_with(MARKER)),
    },
    Probe {
        name: "claude_md",
        area: "prompt",
        question: "CLAUDE.md reaches the model",
        set_up: |_| instructions_in("CLAUDE.md"),
        read: |observed| Finding::yes_or_no(observed.opens_with(MARKER)),
    },
    Probe {
        name: "hooks",
        area: "hooks",
        question: "a project's hook fires",
        set_up: hook,
        read: |observed| {
            if observed.manifest.conventions.hooks.is_empty() {
                Finding::not_applicable("its manifest names no hooks")
            } else {
                Finding::yes_or_no(observed.passed())
            }
        },
    },
];

fn instructions_in(file: &str) -> SetUp {
    SetUp { files: vec![(file.to_owned(), format!("{MARKER}\n"))], ..SetUp::default() }
}

fn skill(manifests: &[&Manifest]) -> SetUp {
    let text = format!("---\nname: birds\ndescription: {MARKER}\n---\n\nFeed it.\n");
    let folders = manifests.iter().filter_map(|manifest| manifest.conventions.skills.as_ref());
    SetUp {
        files: folders.map(|folder| (format!("{folder}/birds/SKILL.md"), text.clone())).collect(),
        ..SetUp::default()
    }
}

fn hook(manifests: &[&Manifest]) -> SetUp {
    let hooks = manifests.iter().flat_map(|manifest| &manifest.conventions.hooks);
    let files = hooks.filter_map(|(path, template)| {
        Some((path.clone(), fill(template, &[("command", Some("touch fired"))])?))
    });
    SetUp { fields: json!({"success": "test -f fired"}), files: files.collect() }
}

fn subagent(observed: &Observed) -> Finding {
    if observed.skipped("delegate") {
        return Finding::not_applicable("offers no subagent");
    }
    let first =
        observed.wire.calls().iter().position(|call| matches!(call.lane, Some(Lane::Subagent(_))));
    Finding::is(match first.and_then(|index| observed.wire.request(index)) {
        Some(request) if request.model == observed.first_request().model => {
            format!("{} tools, the same model", request.tools.len())
        }
        Some(request) => format!("{} tools, {}", request.tools.len(), request.model),
        None => "no call to the model".to_owned(),
    })
}
