//! What model families need beyond their wire format. Only a model's name can tell its family.

/// The rules of one model.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the rules are independent")]
pub(crate) struct ModelRules {
    /// Ids must be nine letters and digits, and a user's message may not follow a result.
    pub(crate) mistral_template: bool,
    /// Chat Completions takes the limit as `max_completion_tokens`, and refuses `max_tokens`.
    pub(crate) max_completion_tokens: bool,
    /// A turn with calls is refused without `reasoning_content`.
    pub(crate) needs_reasoning_content: bool,
    /// A turn whose first call has no signature is refused.
    pub(crate) needs_call_signature: bool,
    /// A tool's result may hold images, if the format has a place for them.
    pub(crate) images_in_results: bool,
}

struct Row {
    /// Is given the model's name in lower case.
    matches: fn(&str) -> bool,
    rules: ModelRules,
}

/// The first row that matches a name applies.
const TABLE: &[Row] = &[
    // mistral-common, protocol/instruct/validator.py.
    Row {
        matches: |name| {
            let families = [
                "mistral",
                "mixtral",
                "ministral",
                "magistral",
                "codestral",
                "devstral",
                "pixtral",
                "voxtral",
                "mathstral",
            ];
            families.iter().any(|family| name.contains(family))
        },
        rules: ModelRules {
            mistral_template: true,
            ..ModelRules::UNKNOWN
        },
    },
    // openai-python, types/chat/completion_create_params.py.
    Row {
        matches: |name| {
            let name = name.strip_prefix("ft:").unwrap_or(name);
            let name = name.strip_prefix("openai/").unwrap_or(name);
            matches!(name.as_bytes(), [b'o', b'1'..=b'9', ..])
                || name.starts_with("chatgpt")
                || name.starts_with("gpt-") && !name.starts_with("gpt-oss")
        },
        rules: ModelRules {
            max_completion_tokens: true,
            ..ModelRules::UNKNOWN
        },
    },
    // DeepSeek's own API, while the model thinks: pydantic-ai, providers/deepseek.py.
    Row {
        matches: |name| {
            name.starts_with("deepseek-") && !name.contains(['/', ':']) && !name.contains("distill")
        },
        rules: ModelRules {
            needs_reasoning_content: true,
            ..ModelRules::UNKNOWN
        },
    },
    // pydantic-ai, profiles/google.py.
    Row {
        matches: |name| name.contains("gemini-1.") || name.contains("gemini-2."),
        rules: ModelRules {
            images_in_results: false,
            ..ModelRules::UNKNOWN
        },
    },
    // pydantic-ai, models/google.py.
    Row {
        matches: |name| name.contains("gemini-"),
        rules: ModelRules {
            needs_call_signature: true,
            ..ModelRules::UNKNOWN
        },
    },
];

impl ModelRules {
    /// The rules for a name that the table does not know.
    pub(crate) const UNKNOWN: Self = Self {
        mistral_template: false,
        max_completion_tokens: false,
        needs_reasoning_content: false,
        needs_call_signature: false,
        images_in_results: true,
    };

    pub(crate) fn of(model: &str) -> Self {
        let name = model.to_ascii_lowercase();
        let row = TABLE.iter().find(|row| (row.matches)(&name));
        row.map_or(Self::UNKNOWN, |row| row.rules.clone())
    }
}
