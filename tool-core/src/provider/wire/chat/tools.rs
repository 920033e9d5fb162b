//! Tools as Chat Completions and Mistral take them.

use crate::provider::offer::{Offer, StrictLimits, StrictMode, ToolRules};
use crate::schema::{Dialect, Patterns};

pub(super) static RULES: ToolRules = ToolRules {
    dialect: for_llama_cpp(Dialect::PLAIN),
    strict: Some(StrictMode {
        // OpenAI's rules for strict mode (its guide to structured outputs) are the library's own.
        dialect: for_llama_cpp(Dialect::STRICT),
        limits: StrictLimits::NONE,
    }),
};

/// llama.cpp turns every schema into a grammar (`common/json-schema-to-grammar.cpp`). It refuses the request over a
/// pattern that is not anchored at both ends, and drops the grammar over `\d`, `\w` or a count of 2,000 or more.
/// Any server that speaks this format may be llama.cpp, whatever its model is called.
const fn for_llama_cpp(dialect: Dialect) -> Dialect {
    Dialect {
        patterns: Patterns::Grammar,
        max_count: 1999,
        ..dialect
    }
}

pub(super) fn entry(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let schema = tool.schema;
    let strict = tool.is_strict;
    format!(
        r#"{{"type":"function","function":{{{head},"parameters":{schema},"strict":{strict}}}}}"#
    )
}
