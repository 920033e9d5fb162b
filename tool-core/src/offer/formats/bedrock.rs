//! Tools as Bedrock Converse takes them.

use super::{ToolFormat, anthropic};
use crate::offer::planner::{Offer, ToolStyle};

/// Schemas and strict mode have Anthropic's limits here too (pydantic-ai, `providers/bedrock.py`).
pub(super) static CONVERSE: ToolFormat = ToolFormat {
    style: ToolStyle::PLAIN,
    entry,
    ..anthropic::MESSAGES
};

fn entry(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let schema = tool.schema;
    let mut spec = format!(r#"{head},"inputSchema":{{"json":{schema}}}"#);
    if tool.is_strict {
        spec += r#","strict":true"#;
    }
    format!(r#"{{"toolSpec":{{{spec}}}}}"#)
}
