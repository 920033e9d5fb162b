//! Tools as Gemini's `generateContent` and Interactions take them.

use super::{ToolFormat, plain_list};
use crate::offer::planner::ToolStyle;
use crate::schema::Dialect;

pub(super) static GENERATE_CONTENT: ToolFormat = ToolFormat {
    dialect: DIALECT,
    strict: None,
    style: ToolStyle::PLAIN,
    entry: |tool| {
        let head = tool.name_and_description();
        format!(r#"{{{head},"parametersJsonSchema":{}}}"#, tool.schema)
    },
    list: declarations,
};

pub(super) static INTERACTIONS: ToolFormat = ToolFormat {
    entry: |tool| {
        let head = tool.name_and_description();
        format!(
            r#"{{"type":"function",{head},"parameters":{}}}"#,
            tool.schema
        )
    },
    list: plain_list,
    ..GENERATE_CONTENT
};

/// Gemini takes any keyword, but only these have an effect (google-genai, `response_json_schema` in `types.py`).
const DIALECT: Dialect = Dialect {
    keywords: &["minimum", "maximum", "minItems", "maxItems"],
    formats: &["date-time", "date", "time"],
    // The same page allows a loop of references only through a property that is not required. Any other is a 400.
    required_recursion: false,
    ..Dialect::PLAIN
};

fn declarations(entries: &str) -> String {
    if entries.is_empty() {
        return "[]".to_owned();
    }
    format!(r#"[{{"functionDeclarations":[{entries}]}}]"#)
}
