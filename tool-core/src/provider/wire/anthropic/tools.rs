//! Tools as Anthropic Messages takes them.

use std::borrow::Cow;

use serde_json::Value;

use crate::provider::Definitions;
use crate::provider::offer::{Offer, StrictLimits, StrictMode, ToolRules};
use crate::provider::wire::common::json::Json;
use crate::schema::{Dialect, Strict};

pub(crate) static RULES: ToolRules = ToolRules {
    dialect: PLAIN,
    strict: Some(StrictMode {
        dialect: STRICT,
        limits: STRICT_LIMITS,
    }),
};

/// For a model that is not known to be Claude, whose server may be llama.cpp.
pub(super) static RULES_FOR_GRAMMAR: ToolRules = ToolRules {
    dialect: PLAIN.for_grammar(),
    strict: Some(StrictMode {
        dialect: STRICT.for_grammar(),
        limits: STRICT_LIMITS,
    }),
};

/// For a model that has no strict mode.
pub(crate) static RULES_WITHOUT_STRICT: ToolRules = ToolRules {
    dialect: PLAIN,
    strict: None,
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

/// How the entry of a deferred tool ends, and no other does.
const DEFERRED_END: &str = r#","defer_loading":true}"#;

/// anthropic-sdk-python, `types/tool_param.py`.
pub(super) fn entry(tool: &Offer<'_>) -> String {
    let Offer {
        name,
        schema,
        is_strict,
        ..
    } = tool;
    let description = Value::from(tool.description);
    let mut entry =
        format!(r#"{{"name":"{name}","description":{description},"input_schema":{schema}"#);
    if *is_strict {
        entry += r#","strict":true"#;
    } else if tool.not_strict.is_some() {
        entry += r#","strict":false"#;
    }
    if !tool.examples.is_empty() {
        entry += r#","input_examples":"#;
        entry += &Value::from(tool.examples.as_slice()).to_string();
    }
    if tool.streams_arguments {
        entry += r#","eager_input_streaming":true"#;
    }
    if tool.is_deferred {
        return entry + DEFERRED_END;
    }
    entry + "}"
}

/// The list with a mark for the cache on its last tool that is not deferred, since a deferred one cannot carry a mark
/// (pydantic-ai 2.85).
pub(super) fn with_cache_mark<'a>(tools: &'a Definitions, mark: &Json<'_>) -> Json<'a> {
    let mut entries: Vec<_> = tools.entries().into_iter().map(Cow::from).collect();
    if let Some(last) = entries
        .iter_mut()
        .rfind(|entry| !entry.ends_with(DEFERRED_END))
    {
        let open = &last[..last.len() - 1];
        *last = format!(r#"{open},"cache_control":{}}}"#, mark.to_value()).into();
    }
    entries.into_iter().map(Json::Raw).collect()
}
