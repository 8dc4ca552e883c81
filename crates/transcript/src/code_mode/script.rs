//! This module finds the tool calls in a script. It parses the script with tree-sitter's grammar for
//! JavaScript, and never runs it.
//!
//! A loop over a list that the script spells out is followed once for each item. Any other loop,
//! branch or function counts once.

use serde_json::{Map, Value};
use tree_sitter::{Node, Parser};

use super::literal::{Constants, MAX_DEPTH, list_children};

/// A longer script is not parsed, and counts as one call.
const MAX_SCRIPT_BYTES: usize = 1024 * 1024;

/// Loops within loops multiply, so the walk ends after this many nodes.
const MAX_VISITS: usize = 100_000;

/// A script finds its tools in an object of this name.
const TOOLS_OBJECT: &str = "tools";

/// These methods of a list call a function for each of its items.
const LOOP_METHODS: [&str; 3] = ["map", "flatMap", "forEach"];

/// Returns the tool's name and the argument of each call, in the order in which they would start.
pub(super) fn find_calls(source: &str) -> Vec<(String, Value)> {
    let mut parser = Parser::new();
    if source.len() > MAX_SCRIPT_BYTES
        || parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).is_err()
    {
        return Vec::new();
    }
    let Some(tree) = parser.parse(source, None) else { return Vec::new() };

    // The harness runs no part of a script that has a syntax error.
    if tree.root_node().has_error() {
        return Vec::new();
    }
    let mut finder = CallFinder { constants: Constants::new(source), calls: Vec::new(), visits: 0 };
    finder.visit(tree.root_node(), 0);
    finder.calls
}

struct CallFinder<'a> {
    constants: Constants<'a>,
    calls: Vec<(String, Value)>,
    visits: usize,
}

/// This is a loop whose items are known.
struct Loop<'tree> {
    variable: Node<'tree>,
    items: Vec<Value>,
    body: Node<'tree>,
}

impl CallFinder<'_> {
    fn visit(&mut self, node: Node, depth: usize) {
        self.visits += 1;
        if depth > MAX_DEPTH || self.visits > MAX_VISITS {
            return;
        }

        if let Some(Loop { variable, items, body }) = self.read_loop(node) {
            for item in items {
                self.constants.bind(variable, item);
                self.visit(body, depth + 1);
            }
            return;
        }

        for child in list_children(node) {
            self.visit(child, depth + 1);
        }
        match node.kind() {
            "variable_declarator" => self.note_value(node, "name", "value"),
            "assignment_expression" => self.note_value(node, "left", "right"),
            "call_expression" => {
                let call = self.read_tool_call(node);
                self.calls.extend(call);
            }
            _ => {}
        }
    }

    fn note_value(&mut self, node: Node, name_field: &str, value_field: &str) {
        let [name, value] = [name_field, value_field].map(|field| node.child_by_field_name(field));
        if let Some((name, value)) = name.zip(value) {
            let value = self.constants.evaluate(value);
            self.constants.bind(name, value);
        }
    }

    fn read_tool_call(&mut self, call: Node) -> Option<(String, Value)> {
        let (object, name) = self.constants.read_member(call.child_by_field_name("function")?)?;
        if self.constants.text(object) != TOOLS_OBJECT {
            return None;
        }
        let argument = match find_first_argument(call) {
            Some(argument) => self.constants.evaluate(argument),
            None => Value::Object(Map::new()),
        };
        Some((name, argument))
    }

    /// Reads `for (const item of LIST) BODY`, or `LIST.map(item => BODY)` and its like.
    fn read_loop<'tree>(&mut self, node: Node<'tree>) -> Option<Loop<'tree>> {
        let (list, variable, body) = match node.kind() {
            "for_in_statement" => {
                let [list, variable, body] =
                    ["right", "left", "body"].map(|field| node.child_by_field_name(field));
                (list?, variable?, body?)
            }
            "call_expression" => {
                let (list, method) =
                    self.constants.read_member(node.child_by_field_name("function")?)?;
                let function =
                    find_first_argument(node).filter(|_| LOOP_METHODS.contains(&&*method))?;
                let variable = function.child_by_field_name("parameter").or_else(|| {
                    list_children(function.child_by_field_name("parameters")?).first().copied()
                });
                (list, variable?, function.child_by_field_name("body")?)
            }
            _ => return None,
        };

        // A list that holds calls is walked as it stands. An empty one is yet to be filled.
        if self.constants.text(list).contains(&format!("{TOOLS_OBJECT}.")) {
            return None;
        }
        match self.constants.evaluate(list) {
            Value::Array(items) if !items.is_empty() => Some(Loop { variable, items, body }),
            _ => None,
        }
    }
}

fn find_first_argument(call: Node<'_>) -> Option<Node<'_>> {
    list_children(call.child_by_field_name("arguments")?).first().copied()
}
