//! Tools as Gemini `generateContent` takes them.

use crate::provider::offer::{Offer, ToolRules};
use crate::schema::Dialect;

pub(super) static RULES: ToolRules = ToolRules {
    dialect: DIALECT,
    strict: None,
};

/// Gemini takes any keyword, but only these have an effect (google-genai, `response_json_schema` in `types.py`).
const DIALECT: Dialect = Dialect {
    keywords: &["minimum", "maximum", "minItems", "maxItems"],
    formats: &["date-time", "date", "time"],
    // The same page allows a loop of references only through a property that is not required. Any other is a 400.
    required_recursion: false,
    ..Dialect::PLAIN
};

pub(super) fn list(entries: &str) -> String {
    if entries.is_empty() {
        return "[]".to_owned();
    }
    format!(r#"[{{"functionDeclarations":[{entries}]}}]"#)
}

pub(super) fn entry(tool: &Offer<'_>) -> String {
    let head = tool.name_and_description();
    let schema = tool.schema;

    format!(r#"{{{head},"parametersJsonSchema":{schema}}}"#)
}
