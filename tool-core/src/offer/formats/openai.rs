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
    entry: chat_entry,
    list: plain_list,
};

pub(super) static RESPONSES: ToolFormat = ToolFormat {
    entry: responses_entry,
    ..CHAT
};

fn chat_entry(tool: &Offer<'_>) -> String {
    let mut function = format!(
        r#"{},"parameters":{}"#,
        tool.name_and_description(),
        tool.schema
    );
    // A server without strict mode may not know the key.
    if tool.style.strict {
        function += if tool.is_strict {
            r#","strict":true"#
        } else {
            r#","strict":false"#
        };
    }
    format!(r#"{{"type":"function","function":{{{function}}}}}"#)
}

/// Here `strict` is required (openai-python, `types/responses/function_tool_param.py`).
fn responses_entry(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let Offer {
        schema, is_strict, ..
    } = tool;
    format!(r#"{{"type":"function",{head},"parameters":{schema},"strict":{is_strict}}}"#)
}
