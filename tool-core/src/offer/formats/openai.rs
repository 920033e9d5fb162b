//! Tools as Chat Completions, Mistral and OpenAI Responses take them.

use super::{ToolFormat, plain_list};
use crate::offer::planner::{Offer, ToolStyle};
use crate::offer::strict::{StrictLimits, StrictMode};
use crate::schema::Dialect;

pub(super) static CHAT: ToolFormat = ToolFormat {
    dialect: Dialect::PLAIN,
    strict: Some(StrictMode {
        // OpenAI's rules for strict mode (its guide to structured outputs) are the library's own.
        dialect: Dialect::STRICT,
        limits: StrictLimits::NONE,
    }),
    style: ToolStyle::ANY_SERVER,
    entry: |tool| format!(r#"{{"type":"function","function":{{{}}}}}"#, members(tool)),
    list: plain_list,
};

pub(super) static RESPONSES: ToolFormat = ToolFormat {
    entry: |tool| format!(r#"{{"type":"function",{}}}"#, members(tool)),
    ..CHAT
};

fn members(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let schema = tool.schema;
    let strict = tool.is_strict;
    format!(r#"{head},"parameters":{schema},"strict":{strict}"#)
}
