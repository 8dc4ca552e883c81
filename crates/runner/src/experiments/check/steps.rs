//! This module infers a manifest's `steps` and `tools` from the names and the schemas of the tools
//! that a harness offers. What it proposes is a guess, which the next check proves or refutes.

use canarygrid_harnesses::StepTools;
use canarygrid_wire::OfferedTool;
use serde_json::{Map, Value, json};

/// This describes the tools that could perform one kind of step.
struct StepKind {
    field: &'static str,
    family: Option<&'static str>,
    /// The tool has one of these in its name, or as a choice of one of its parameters.
    verbs: &'static [&'static str],
    /// The tool has a parameter for each of these.
    placeholders: &'static [&'static str],
}

const STEP_KINDS: [StepKind; 6] = [
    StepKind {
        field: "read",
        family: Some("read"),
        verbs: &["read", "view"],
        placeholders: &["path"],
    },
    StepKind {
        field: "search",
        family: Some("search"),
        verbs: &["grep"],
        placeholders: &["pattern"],
    },
    StepKind {
        field: "edit",
        family: Some("edit"),
        verbs: &["replace", "edit"],
        placeholders: &["path", "old", "new"],
    },
    StepKind {
        field: "write",
        family: Some("edit"),
        verbs: &["write", "create"],
        placeholders: &["path", "content"],
    },
    StepKind {
        field: "shell",
        family: Some("shell"),
        verbs: &["bash", "shell", "terminal", "exec", "command"],
        placeholders: &["command"],
    },
    StepKind {
        field: "delegate",
        family: None,
        verbs: &["task", "agent"],
        placeholders: &["prompt"],
    },
];

/// A parameter takes a placeholder if its name, in lower case and without underscores, is one of these.
const PARAMETER_NAMES: [(&str, &[&str]); 7] = [
    ("path", &["path", "filepath", "file", "filename", "absolutepath", "targetfile"]),
    ("pattern", &["pattern", "query", "regex"]),
    ("old", &["old", "oldstring", "oldstr", "oldtext", "search", "targetcontent"]),
    ("new", &["new", "newstring", "newstr", "newtext", "replace", "replacementcontent"]),
    ("content", &["content", "contents", "filetext", "text", "codecontent"]),
    ("command", &["command", "cmd", "commandline", "script"]),
    ("prompt", &["prompt", "task", "message", "instructions"]),
];

/// Returns an entry for each kind of step that `known` lacks, and that one of `tools` can perform.
pub(super) fn propose_steps(known: &StepTools, tools: &[OfferedTool]) -> Map<String, Value> {
    // Of `read_file` and `read_media_file`, the shorter name is the usual tool.
    let mut tools: Vec<&OfferedTool> = tools.iter().collect();
    tools.sort_by_key(|tool| tool.name.len());

    let known = json!(known);
    let mut steps = Map::new();
    for kind in STEP_KINDS.iter().filter(|kind| known[kind.field].is_null()) {
        if let Some(step) = tools.iter().find_map(|tool| kind.describe_call(tool)) {
            steps.insert(kind.field.to_owned(), step);
        }
    }
    steps
}

/// Returns the tools of `steps` by their families.
pub(super) fn propose_tools(steps: &Map<String, Value>) -> Value {
    let mut families = Map::new();
    for kind in &STEP_KINDS {
        if let (Some(family), Some(step)) = (kind.family, steps.get(kind.field))
            && let Value::Array(names) = families.entry(family).or_insert(json!([]))
            && !names.contains(&step["tool"])
        {
            names.push(step["tool"].clone());
        }
    }
    families.into()
}

impl StepKind {
    /// Returns the manifest's entry that performs this kind of step with `tool`, if it can.
    fn describe_call(&self, tool: &OfferedTool) -> Option<Value> {
        let arguments = self.fill_object(&tool.schema);
        let text = Value::from(arguments.clone()).to_string();
        let has_all = self.placeholders.iter().all(|name| text.contains(&format!("{{{name}}}")));

        let mut parameters = tool.schema["properties"].as_object()?.values();
        let has_verb = self.has_verb(&tool.name)
            || parameters.any(|parameter| self.find_verb(parameter).is_some());
        (has_all && has_verb).then(|| json!({"tool": tool.name, "arguments": arguments}))
    }

    /// Returns a value for each parameter that the step uses, or that the tool requires.
    fn fill_object(&self, schema: &Value) -> Map<String, Value> {
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let mut arguments = Map::new();
        for (name, parameter) in schema["properties"].as_object().into_iter().flatten() {
            let parameter = choose_alternative(parameter);
            let value = self
                .find_verb(parameter)
                .cloned()
                .or_else(|| self.find_placeholder(name, parameter));
            let is_required = required.contains(&json!(name));
            if let Some(value) =
                value.or_else(|| is_required.then(|| self.make_up(name, parameter)))
            {
                arguments.insert(name.clone(), value);
            }
        }
        arguments
    }

    fn find_placeholder(&self, name: &str, parameter: &Value) -> Option<Value> {
        let name = name.to_lowercase().replace('_', "");
        let (placeholder, _) = PARAMETER_NAMES.iter().find(|(placeholder, names)| {
            self.placeholders.contains(placeholder) && names.contains(&name.as_str())
        })?;
        let is_text = read_type(parameter) == "string" && parameter["enum"].is_null();
        is_text.then(|| json!(format!("{{{placeholder}}}")))
    }

    /// Returns a harmless value for a parameter that the tool requires.
    fn make_up(&self, name: &str, parameter: &Value) -> Value {
        let choices = parameter["enum"].as_array().into_iter().flatten();
        let usual_choice = choices.min_by_key(|choice| !choice.to_string().contains("general"));
        if let Some(value) = parameter.get("default").or(usual_choice) {
            return value.clone();
        }
        let name = name.to_lowercase();
        match read_type(parameter).as_str() {
            "object" => self.fill_object(parameter).into(),
            "array" => json!([self.make_up(&name, choose_alternative(&parameter["items"]))]),
            "boolean" => json!(false),
            "integer" | "number" if name.contains("wait") || name.contains("timeout") => {
                json!(10_000)
            }
            "integer" | "number" => json!(1),
            _ if ["cwd", "dir", "path"].iter().any(|word| name.contains(word)) => {
                json!("{workspace}")
            }
            _ => json!("A step of the task"),
        }
    }

    /// Returns the choice of `parameter` that names this kind of step, as `view` does for reading.
    fn find_verb<'a>(&self, parameter: &'a Value) -> Option<&'a Value> {
        // A subagent's kinds are no verbs, even if one of them is called `task`.
        let choices = parameter["enum"].as_array().filter(|_| self.family.is_some())?;
        let with_verb = |verb| choices.iter().find(|choice| choice.to_string().contains(verb));
        self.verbs.iter().copied().find_map(with_verb)
    }

    fn has_verb(&self, name: &str) -> bool {
        self.verbs.iter().any(|verb| name.to_lowercase().contains(verb))
    }
}

/// Returns the first form of a parameter that may have several.
fn choose_alternative(parameter: &Value) -> &Value {
    let mut forms = parameter["anyOf"].as_array().into_iter().flatten();
    forms.find(|form| read_type(form) != "null").unwrap_or(parameter)
}

/// Gemini's schemas write types in capitals, and others may give a list with `null` in it.
fn read_type(parameter: &Value) -> String {
    let name = parameter["type"].as_str().or(parameter["type"][0].as_str());
    name.unwrap_or_default().to_lowercase()
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::{ModelProtocol, offered_tools};

    use super::*;

    fn propose(tools: &Value) -> Value {
        let tools = offered_tools(ModelProtocol::AnthropicMessages, &json!({"tools": tools}));
        propose_steps(&StepTools::default(), &tools).into()
    }

    #[test]
    fn one_tool_with_several_verbs_serves_several_steps() {
        let text = json!({"type": "string"});
        let steps = propose(&json!([{"name": "files", "input_schema": {
            "required": ["command", "path", "risk"],
            "properties": {
                "command": {"type": "string", "enum": ["undo_edit", "view", "str_replace"]},
                "path": text, "old_str": text, "new_str": text,
                "risk": {"type": "string", "enum": ["LOW", "HIGH"]},
            },
        }}]));

        let read = json!({"command": "view", "path": "{path}", "risk": "LOW"});
        assert_eq!(steps["read"], json!({"tool": "files", "arguments": read}));
        assert_eq!(steps["edit"]["arguments"]["command"], "str_replace");
        assert_eq!(steps["edit"]["arguments"]["old_str"], "{old}");
        assert!(steps["shell"].is_null() && steps["write"].is_null());
    }

    #[test]
    fn placeholders_are_found_inside_a_list_of_objects() {
        let text = json!({"type": "string"});
        let change = json!({"type": "object", "properties": {"old": text, "new": text}});
        let steps = propose(&json!([{"name": "Edit", "input_schema": {
            "required": ["changes"],
            "properties": {"filePath": text, "changes": {"type": "array", "items": change}},
        }}]));

        let changes = json!([{"old": "{old}", "new": "{new}"}]);
        assert_eq!(steps["edit"]["arguments"], json!({"filePath": "{path}", "changes": changes}));
    }
}
