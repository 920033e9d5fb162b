//! Tools as Anthropic Messages takes them.

use crate::provider::offer::{Offer, StrictLimits, StrictMode, ToolRules};
use crate::schema::Dialect;

pub(super) static RULES: ToolRules = ToolRules {
    dialect: Dialect::PLAIN,
    strict: Some(StrictMode {
        dialect: Dialect::ANTHROPIC_STRICT,
        limits: STRICT_LIMITS,
    }),
};

/// pydantic-ai, `_anthropic_schema_limits.py`.
const STRICT_LIMITS: StrictLimits = StrictLimits {
    tools: 20,
    optionals: 24,
    unions: 16,
    // This limit is not published. The API has refused 16 unions, and 24 optionals, as too complex.
    choices_per_tool: 12,
};

pub(super) fn entry(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let schema = tool.schema;
    let strict = tool.not_strict.is_none();
    format!(r#"{{{head},"input_schema":{schema},"strict":{strict}}}"#)
}
