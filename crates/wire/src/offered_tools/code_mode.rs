//! This module reads the tools that are declared in the description of a tool which runs code.
//!
//! Each of them has a section: a heading with its name, its description, and its signature in
//! TypeScript.

use serde_json::{Map, Value, json};

use super::tool::{OfferedTool, ToolAccess};

const HEADING_START: &str = "### `";
const SIGNATURE_START: &str = "declare const tools: { ";

/// These lines stand between a tool's description and its signature.
const SIGNATURE_INTRODUCTION: &str = "exec tool declaration:\n```ts\n";

const JSON_TYPES: [&str; 4] = ["string", "number", "boolean", "null"];

/// Returns the tools that `description` declares.
pub(super) fn read_declarations(description: &str) -> Vec<OfferedTool> {
    let pieces: Vec<&str> = description.split(SIGNATURE_START).collect();
    pieces.windows(2).filter_map(|pair| read_declaration(pair[0], pair[1])).collect()
}

fn read_declaration(text_before: &str, signature: &str) -> Option<OfferedTool> {
    let (name, parameter) = signature.split_once('(')?;
    let (_, section) = text_before.split_once(&format!("{HEADING_START}{name}`"))?;
    let (_rest_of_heading, description) = section.split_once('\n')?;
    let (_parameter_name, parameter_type) = parameter.split_once(": ")?;

    Some(OfferedTool {
        name: name.to_owned(),
        namespace: None,
        description: description.trim_end_matches(SIGNATURE_INTRODUCTION).trim().to_owned(),
        schema: read_schema(parameter_type),
        access: ToolAccess::Code,
    })
}

/// Returns a JSON Schema for the type that `text` starts with. It has only the outermost members.
fn read_schema(text: &str) -> Value {
    let Some(members) = text.strip_prefix('{') else {
        return describe_type(text.split(')').next().unwrap_or_default());
    };

    let mut properties = Map::new();
    let mut required = Vec::new();
    for member in split_members(members) {
        let Some((key, member_type)) = member.split_once(": ") else { continue };
        let name = key.trim().trim_end_matches('?').trim_matches('"');
        // A key in brackets stands for any further members.
        if name.starts_with('[') {
            continue;
        }
        if !key.ends_with('?') {
            required.push(name.to_owned());
        }
        properties.insert(name.to_owned(), describe_type(member_type));
    }
    json!({"type": "object", "properties": properties, "required": required})
}

fn describe_type(typescript: &str) -> Value {
    if JSON_TYPES.contains(&typescript) {
        json!({"type": typescript})
    } else {
        json!({"typescript": typescript})
    }
}

/// Returns the members of an object type, without comments. `text` follows its opening brace.
fn split_members(text: &str) -> Vec<String> {
    let code_lines = text.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    let mut letters = code_lines.flat_map(str::chars);

    let mut members = Vec::new();
    let mut member = String::new();
    let mut depth = 0_usize;
    let mut is_in_string = false;
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => {
                member.push(letter);
                member.extend(letters.next());
                continue;
            }
            '"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            ';' if depth == 0 => {
                members.push(std::mem::take(&mut member));
                continue;
            }
            _ => {}
        }
        member.push(letter);
    }
    members
}
