//! Tools as Anthropic Messages takes them.

use serde_json::Value;

use super::{ToolFormat, plain_list};
use crate::offer::planner::{Offer, ToolStyle};
use crate::offer::strict::{StrictLimits, StrictMode};
use crate::schema::{Dialect, Strict};

pub(super) static MESSAGES: ToolFormat = ToolFormat {
    dialect: PLAIN,
    strict: Some(StrictMode {
        dialect: STRICT,
        limits: STRICT_LIMITS,
    }),
    style: ToolStyle::ANY_SERVER,
    entry,
    list: plain_list,
};

/// One key outside `^[a-zA-Z0-9_.-]{1,64}$` fails the whole request (anthropics/claude-code#79418).
const PLAIN: Dialect = Dialect {
    plain_keys: true,
    ..Dialect::PLAIN
};

/// Strict mode has no bounds, counts or recursion (Anthropic's guide to structured outputs, "Schema rules"). Its
/// limits are on a request's tools together.
const STRICT: Dialect = Dialect {
    strict: Some(Strict {
        recursion: false,
        ..Strict::UNLIMITED
    }),
    keywords: &["pattern", "default"],
    // An `enum` beside a list of types is refused (BerriAI/litellm#37881).
    type_lists: false,
    ..PLAIN
};

/// pydantic-ai, `_anthropic_schema_limits.py`.
const STRICT_LIMITS: StrictLimits = StrictLimits {
    tools: 20,
    optionals: 24,
    unions: 16,
    // This limit is not published. The API has refused 16 unions, and 24 optionals, as too complex.
    choices_per_tool: 12,
};

/// anthropic-sdk-python, `types/tool_param.py`.
fn entry(tool: &Offer<'_>) -> String {
    let lists_examples = !tool.examples.is_empty() && !tool.style.describes_examples;
    let head = if lists_examples {
        format!(
            r#""name":"{}","description":{}"#,
            tool.name,
            Value::from(tool.description)
        )
    } else {
        tool.name_and_description()
    };
    let mut entry = format!(r#"{{{head},"input_schema":{}"#, tool.schema);
    if tool.is_strict {
        entry += r#","strict":true"#;
    } else if tool.not_strict.is_some() {
        entry += r#","strict":false"#;
    }
    if lists_examples {
        entry += r#","input_examples":"#;
        entry += &Value::from(tool.examples.as_slice()).to_string();
    }
    if tool.style.streams_arguments {
        entry += r#","eager_input_streaming":true"#;
    }
    if tool.is_deferred {
        entry += r#","defer_loading":true"#;
    }
    entry + "}"
}
