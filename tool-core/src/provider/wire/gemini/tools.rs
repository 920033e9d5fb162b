//! Tools as Gemini `generateContent` takes them.

use crate::provider::offer::{Offer, ToolRules};
use crate::schema::Dialect;

pub(super) static RULES: ToolRules = ToolRules {
    dialect: Dialect::GEMINI,
    strict: None,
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
