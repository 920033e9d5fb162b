//! Tools as Chat Completions and Mistral take them.

use crate::provider::offer::{Offer, StrictLimits, StrictMode, ToolRules};
use crate::schema::Dialect;

/// Any server that speaks this format may be llama.cpp, whatever its model is called.
pub(super) static RULES: ToolRules = ToolRules {
    dialect: Dialect::PLAIN.for_grammar(),
    strict: Some(StrictMode {
        // OpenAI's rules for strict mode (its guide to structured outputs) are the library's own.
        dialect: Dialect::STRICT.for_grammar(),
        limits: StrictLimits::NONE,
    }),
};

pub(super) fn entry(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let schema = tool.schema;
    let strict = tool.is_strict;
    format!(
        r#"{{"type":"function","function":{{{head},"parameters":{schema},"strict":{strict}}}}}"#
    )
}
