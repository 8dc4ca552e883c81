//! This module estimates the tokens of a call from the size of its text.
//!
//! The gateway uses the estimate when no provider has counted the tokens.

use crate::{Part, Reply, Request, Tool, Usage};

/// A token is about this many bytes of English text or of code.
pub(crate) const BYTES_PER_TOKEN: usize = 4;

impl Usage {
    /// Estimates a call whose input the provider did not count. It may still have counted the output.
    pub fn estimate_uncounted(request: &Request, reply: &Reply) -> Self {
        let estimate = Self::estimate(request, &reply.parts);
        let reported_output = reply.usage.map_or(0, |usage| usage.output);
        Self { output: estimate.output.max(reported_output), ..estimate }
    }

    /// Estimates the usage of a call from its content.
    ///
    /// The JSON around the content is not counted, because a model never sees it.
    pub fn estimate(request: &Request, reply: &[Part]) -> Self {
        let message_bytes: usize = request.parts().map(count_part_bytes).sum();
        let tool_bytes: usize = request.tools.iter().map(count_tool_bytes).sum();
        let reply_bytes: usize = reply.iter().map(count_part_bytes).sum();

        Self {
            uncached_input: estimate_tokens(message_bytes + tool_bytes),
            output: estimate_tokens(reply_bytes),
            ..Self::default()
        }
    }
}

pub(crate) fn estimate_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

fn count_tool_bytes(tool: &Tool) -> usize {
    tool.name.len() + tool.description.len() + tool.schema.to_string().len()
}

fn count_part_bytes(part: &Part) -> usize {
    match part {
        Part::Text(text) | Part::Thinking { text, .. } => text.len(),
        Part::ToolCall(call) => call.name.len() + call.arguments.to_string().len(),
        Part::ToolResult(result) => result.content.len(),
        Part::Other(value) => value.to_string().len(),
    }
}
