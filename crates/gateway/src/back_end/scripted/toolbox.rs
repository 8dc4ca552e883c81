//! This module calls a tool in whichever way a request offers it: at once, after a search that loads
//! it, or from a script in code mode.

use canarygrid_wire::{ModelProtocol, OfferedTool, Part, Request, ToolAccess, offered_tools};
use serde_json::{Value, json};

use super::call_id::{CallId, CallPurpose, Place};
use super::code_mode;

/// The full name of an MCP server's tool starts with this.
const MCP_PREFIX: &str = "mcp__";
/// A tool search that mentions this prefix takes exact names after it.
const SELECT_PREFIX: &str = "select:";

/// This is what the model does next about one step.
pub(super) enum Move {
    /// This call performs the step.
    Call(Part),
    /// This call searches for the step's tool, and the step has to wait for its result.
    Search(Part),
}

/// A toolbox holds the tools that one request offers.
pub(super) struct Toolbox<'a> {
    pub(super) protocol: ModelProtocol,
    pub(super) request: &'a Request,
    tools: Vec<OfferedTool>,
}

impl<'a> Toolbox<'a> {
    /// `request` must have been read from `body`.
    pub(super) fn new(protocol: ModelProtocol, request: &'a Request, body: &Value) -> Self {
        Self { protocol, request, tools: offered_tools(protocol, body) }
    }

    pub(super) fn tools(&self) -> &[OfferedTool] {
        &self.tools
    }

    /// Returns the tool of the first of `names` that is offered.
    pub(super) fn find(&self, names: &[&str]) -> Option<&OfferedTool> {
        names.iter().find_map(|name| {
            let exact = self.tools.iter().find(|tool| tool.full_name() == *name);
            exact.or_else(|| self.tools.iter().find(|tool| is_named(&tool.full_name(), name)))
        })
    }

    /// Calls `tool` for the step at `place`, or first searches for it if it is deferred.
    ///
    /// A tool that is still deferred after a search is called all the same, so that the harness
    /// shows what it makes of that.
    pub(super) fn call(&self, tool: &OfferedTool, arguments: Value, place: Place) -> Option<Move> {
        if tool.access == ToolAccess::Deferred
            && let Some(search) = self.search(&[&tool.full_name()], place)
        {
            return Some(search);
        }
        self.write_call(tool, arguments, CallId { purpose: CallPurpose::Step, place })
            .map(Move::Call)
    }

    /// Calls a tool that the request does not list, which a search may still reveal.
    pub(super) fn call_unlisted(
        &self,
        names: &[&str],
        arguments: &Value,
        place: Place,
    ) -> Option<Move> {
        // In code mode a search changes no list of tools. It only prints their names.
        let searches = self.request.tool_results().filter(|result| {
            CallId::parse(&result.call_id).is_some_and(|id| id.purpose == CallPurpose::Load)
        });
        let mut found_names = searches.flat_map(|result| result.content.lines());
        if let Some(found) = found_names.find(|line| names.iter().any(|name| is_named(line, name)))
        {
            let id = CallId { purpose: CallPurpose::Step, place };
            return self.run_code(code_mode::write_call(found, arguments), id).map(Move::Call);
        }
        self.search(names, place)
    }

    /// Returns the part that calls `tool` now. Returns `None` if nothing can run its code.
    pub(super) fn write_call(
        &self,
        tool: &OfferedTool,
        arguments: Value,
        id: CallId,
    ) -> Option<Part> {
        if tool.access == ToolAccess::Code {
            return self.run_code(code_mode::write_call(&tool.name, &arguments), id);
        }
        Some(self.protocol.write_call(tool, id.to_string(), arguments))
    }

    /// Searches for a tool, unless the step at `place` has done so or there is no way to search.
    fn search(&self, names: &[&str], place: Place) -> Option<Move> {
        let id = CallId { purpose: CallPurpose::Load, place };
        if CallId::list_in(self.request).any(|earlier| earlier == id) {
            return None;
        }
        let part = match self.tools.iter().find(|tool| is_tool_search(tool)) {
            Some(tool) => self.write_call(tool, json!({"query": write_query(tool, names)}), id),
            None => self.run_code(code_mode::write_search(self.find_code_runner()?, names)?, id),
        };
        part.map(Move::Search)
    }

    fn run_code(&self, code: String, id: CallId) -> Option<Part> {
        Some(self.protocol.write_call(self.find_code_runner()?, id.to_string(), code.into()))
    }

    fn find_code_runner(&self) -> Option<&OfferedTool> {
        self.tools.iter().find(|tool| code_mode::runs_code(tool))
    }
}

/// Returns whether `name` stands for the tool of this full name. Harnesses differ in which signs
/// they replace by `_`, and in whether their own tools have a namespace.
fn is_named(full_name: &str, name: &str) -> bool {
    let (full_name, name) = (code_mode::to_identifier(full_name), code_mode::to_identifier(name));
    match full_name.strip_suffix(&name) {
        Some("") => true,
        Some(namespace) => namespace.ends_with("__") && !namespace.starts_with(MCP_PREFIX),
        None => false,
    }
}

/// A search that the provider runs takes no query from us, and loads tools by itself.
fn is_tool_search(tool: &OfferedTool) -> bool {
    let letters = tool.name.to_lowercase().replace(['_', '-'], "");
    letters.starts_with("toolsearch") && tool.schema["properties"]["query"].is_object()
}

fn write_query(search: &OfferedTool, names: &[&str]) -> String {
    let help = format!("{}{}", search.description, search.schema);
    if help.contains(SELECT_PREFIX) {
        return format!("{SELECT_PREFIX}{}", names.join(","));
    }
    // A search by keywords may index a whole name, or only the words in it.
    let whole_names = code_mode::to_identifier(&names.join("__"));
    let words = whole_names.split('_').filter(|word| !word.is_empty()).map(String::from);
    let names = names.iter().map(|name| code_mode::to_identifier(name));
    names.chain(words).collect::<Vec<_>>().join(" ")
}
