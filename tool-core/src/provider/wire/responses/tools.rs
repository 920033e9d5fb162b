//! Tools as OpenAI Responses takes them.

use crate::provider::offer::{Offer, StrictLimits, StrictMode, ToolRules};
use crate::schema::Dialect;

pub(super) static RULES: ToolRules = ToolRules {
    dialect: Dialect::PLAIN,
    strict: Some(StrictMode {
        // OpenAI's rules for strict mode (its guide to structured outputs) are the library's own.
        dialect: Dialect::STRICT,
        limits: StrictLimits::NONE,
    }),
};

/// For a model that is not known to be OpenAI's, whose server may be llama.cpp.
pub(super) static RULES_FOR_GRAMMAR: ToolRules = ToolRules {
    dialect: Dialect::PLAIN.for_grammar(),
    strict: Some(StrictMode {
        dialect: Dialect::STRICT.for_grammar(),
        limits: StrictLimits::NONE,
    }),
};

pub(super) fn entry(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let schema = tool.schema;
    let strict = tool.is_strict;
    format!(r#"{{"type":"function",{head},"parameters":{schema},"strict":{strict}}}"#)
}
