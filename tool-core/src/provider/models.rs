//! The one table of what depends on a model's name, each row with its source.

use super::Effort::{self, High, Low, Max, Medium, Minimal, XHigh};
use super::Request;
use super::model_rules::{ChatTools, ModelRules, Reasoning, Support};

/// Models that can read each other's reasoning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Unknown,
    Claude,
    DeepSeek,
    Gemini,
    Gemma,
    Glm,
    Gpt,
    GptOss,
    Kimi,
    Llama,
    Mistral,
    Nova,
    Qwen,
}

impl Family {
    /// Whether only its maker and the clouds serve it, so that no local server's habits apply.
    pub(crate) fn is_closed(self) -> bool {
        matches!(self, Self::Claude | Self::Gemini | Self::Gpt)
    }

    /// The name under which conversations store the family. It may never change.
    pub(crate) fn stored_name(self) -> Option<&'static str> {
        match self {
            Self::Unknown => None,
            Self::Claude => Some("claude"),
            Self::DeepSeek => Some("deepseek"),
            Self::Gemini => Some("gemini"),
            Self::Gemma => Some("gemma"),
            Self::Glm => Some("glm"),
            Self::Gpt => Some("gpt"),
            Self::GptOss => Some("gpt-oss"),
            Self::Kimi => Some("kimi"),
            Self::Llama => Some("llama"),
            Self::Mistral => Some("mistral"),
            Self::Nova => Some("nova"),
            Self::Qwen => Some("qwen"),
        }
    }
}

pub(super) struct Row {
    /// Each is a line of models, and the version from which the row holds for it.
    pub(super) names: &'static [&'static str],
    pub(super) rules: ModelRules,
}

const LOW_TO_HIGH: &[Effort] = &[Low, Medium, High];
const LOW_TO_MAX: &[Effort] = &[Low, Medium, High, XHigh, Max];
const NONE_TO_HIGH: &[Effort] = &[Effort::None, Low, Medium, High];
const NONE_TO_MAX: &[Effort] = &[Effort::None, Low, Medium, High, XHigh, Max];
const OFF_OR_ON: &[Effort] = &[Effort::None, High];

const CLAUDE: ModelRules = ModelRules {
    family: Family::Claude,
    images: Support::Yes,
    takes_reasoning_content: false,
    ..ModelRules::UNKNOWN
};
const CLAUDE_3: ModelRules = ModelRules {
    forced_calls: Support::Yes,
    binds_reasoning: false,
    structured_output: false,
    reasoning: Reasoning::Never,
    efforts: &[],
    ..CLAUDE
};
const CLAUDE_4: ModelRules = ModelRules {
    reasoning: Reasoning::OnRequest,
    efforts: LOW_TO_MAX,
    thinking_budget: true,
    cache_points: true,
    ..CLAUDE_3
};
const CLAUDE_4_5: ModelRules = ModelRules {
    max_tokens: Some(64_000),
    structured_output: true,
    converse_structured_output: true,
    late_tools: true,
    ..CLAUDE_4
};
const CLAUDE_4_7: ModelRules = ModelRules {
    max_tokens: Some(128_000),
    thinking_budget: false,
    converse_structured_output: false,
    ..CLAUDE_4_5
};
const CLAUDE_5: ModelRules = ModelRules {
    reasoning: Reasoning::ByDefault,
    tool_changes: true,
    converse_structured_output: true,
    ..CLAUDE_4_7
};
const CLAUDE_5_5: ModelRules = ModelRules {
    forced_calls: Support::No,
    binds_reasoning: true,
    ..CLAUDE_5
};

const GPT: ModelRules = ModelRules {
    family: Family::Gpt,
    images: Support::Yes,
    forced_calls: Support::Yes,
    takes_reasoning_content: false,
    late_tools: true,
    ..ModelRules::UNKNOWN
};
const GPT_5: ModelRules = ModelRules {
    reasoning: Reasoning::ByDefault,
    efforts: &[Effort::None, Low, Medium, High, XHigh],
    ..GPT
};
const GPT_5_6: ModelRules = ModelRules {
    efforts: NONE_TO_MAX,
    chat_tools: ChatTools::WithoutReasoning,
    tool_changes: true,
    ..GPT_5
};

const GEMINI_1: ModelRules = ModelRules {
    family: Family::Gemini,
    images: Support::Yes,
    images_in_results: false,
    takes_reasoning_content: false,
    reasoning: Reasoning::Never,
    efforts: &[],
    ..ModelRules::UNKNOWN
};
const GEMINI_2_5: ModelRules = ModelRules {
    reasoning: Reasoning::ByDefault,
    efforts: LOW_TO_HIGH,
    thinking_budget: true,
    ..GEMINI_1
};

const MISTRAL: ModelRules = ModelRules {
    family: Family::Mistral,
    strict_template: true,
    efforts: &[],
    takes_reasoning_content: false,
    ..ModelRules::UNKNOWN
};

const NOVA: ModelRules = ModelRules {
    forced_calls: Support::Yes,
    structured_output: false,
    efforts: &[],
    cache_points: true,
    images: Support::Yes,
    ..open_model(Family::Nova)
};

/// A model whose reasoning is plain text, and so is bound to nothing.
const fn open_model(family: Family) -> ModelRules {
    ModelRules {
        family,
        binds_reasoning: false,
        ..ModelRules::UNKNOWN
    }
}

/// A model gets the newest row of its line at or below its version. A longer line, such as `claude-sonnet`, outranks a
/// shorter one from its first row on, so it must be named again where it rejoins its family.
///
/// New Claude and Gemini models also refuse a history that ends with their own text (anthropic-sdk-python,
/// `types/message_create_params.py`). That has no rule, since no model is sent one.
pub(super) const TABLE: &[Row] = &[
    // Forced calls are refused, and thinking is bound (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-5-5", "claude-sonnet-5-5", "claude-mythos-5-2"],
        rules: CLAUDE_5_5,
    },
    // The same, and Bedrock has no strict mode for Fable (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["claude-fable-5-1"],
        rules: ModelRules {
            converse_structured_output: false,
            ..CLAUDE_5_5
        },
    },
    // Forced calls are refused (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-mythos-5-1"],
        rules: ModelRules {
            forced_calls: Support::No,
            ..CLAUDE_5
        },
    },
    // Thinking is bound (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-haiku-5-5"],
        rules: ModelRules {
            binds_reasoning: true,
            ..CLAUDE_5
        },
    },
    // Its thinking can be turned off, and it takes no `tool_addition` (pydantic-ai, `providers/anthropic.py`).
    Row {
        names: &["claude-sonnet-5"],
        rules: ModelRules {
            efforts: NONE_TO_MAX,
            tool_changes: false,
            ..CLAUDE_5
        },
    },
    // These think unasked (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-5"],
        rules: CLAUDE_5,
    },
    // Bedrock has no strict mode for it (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["claude-fable-5"],
        rules: ModelRules {
            converse_structured_output: false,
            ..CLAUDE_5
        },
    },
    // The first to take `tool_addition` (pydantic-ai, `providers/anthropic.py`).
    Row {
        names: &["claude-4-8"],
        rules: ModelRules {
            tool_changes: true,
            ..CLAUDE_4_7
        },
    },
    // A budget is refused (pydantic-ai, `profiles/anthropic.py`). So is strict mode on Bedrock (the Vercel AI SDK).
    Row {
        names: &["claude-4-7"],
        rules: CLAUDE_4_7,
    },
    // There is no `xhigh` (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-4-6"],
        rules: ModelRules {
            efforts: &[Low, Medium, High, Max],
            converse_structured_output: true,
            ..CLAUDE_4_7
        },
    },
    // The first to take `defer_loading` (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-4-5", "claude-haiku-4-5"],
        rules: CLAUDE_4_5,
    },
    // The first with strict mode (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-4-1"],
        rules: ModelRules {
            structured_output: true,
            ..CLAUDE_4
        },
    },
    // A large `max_tokens` takes room from the input, so it stays low (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-3-7"],
        rules: CLAUDE_4,
    },
    // The oldest that Bedrock caches (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["claude-haiku-3-5"],
        rules: ModelRules {
            cache_points: true,
            ..CLAUDE_3
        },
    },
    // These write at most 4,096 or 8,192 tokens (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude-3"],
        rules: CLAUDE_3,
    },
    // The version is not named. All since 4.5 allow this output (pydantic-ai, `profiles/anthropic.py`).
    Row {
        names: &["claude"],
        rules: ModelRules {
            max_tokens: Some(64_000),
            cache_points: true,
            ..CLAUDE
        },
    },
    // It takes text only, and its hosts refuse `reasoning_content` (janhq/jan#8136).
    Row {
        names: &["gpt-oss"],
        rules: ModelRules {
            images: Support::No,
            takes_reasoning_content: false,
            efforts: LOW_TO_HIGH,
            ..open_model(Family::GptOss)
        },
    },
    // Reasoning can be turned off, as Chat Completions needs for tools (pydantic-ai, `providers/openai.py`).
    Row {
        names: &["gpt-5-6", "gpt-6-sol", "gpt-6-luna", "gpt-6-1-terra"],
        rules: GPT_5_6,
    },
    // Reasoning cannot be turned off (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["gpt-6", "gpt-6-1-sol"],
        rules: ModelRules {
            efforts: LOW_TO_MAX,
            ..GPT_5_6
        },
    },
    // These take few efforts (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["gpt-5-2-pro"],
        rules: ModelRules {
            efforts: &[Medium, High, XHigh],
            ..GPT_5
        },
    },
    // Chat Completions refuses tools beside an explicit effort (pydantic-ai, `providers/openai.py`).
    Row {
        names: &["gpt-5-5"],
        rules: ModelRules {
            chat_tools: ChatTools::WithDefaultEffort,
            ..GPT_5
        },
    },
    // Chat Completions refuses tools once it is asked to reason (pydantic-ai, `providers/openai.py`).
    Row {
        names: &["gpt-5-4"],
        rules: ModelRules {
            reasoning: Reasoning::OnRequest,
            chat_tools: ChatTools::WithoutReasoning,
            ..GPT_5
        },
    },
    // These have one effort, or none (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["gpt-5-chat", "gpt-5-pro"],
        rules: ModelRules {
            efforts: &[],
            ..GPT
        },
    },
    // These reason only when asked (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["gpt-5-2"],
        rules: ModelRules {
            reasoning: Reasoning::OnRequest,
            ..GPT_5
        },
    },
    // It has no `xhigh` (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["gpt-5-1"],
        rules: ModelRules {
            reasoning: Reasoning::OnRequest,
            efforts: NONE_TO_HIGH,
            ..GPT_5
        },
    },
    // The first GPT-5 always reasons (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["gpt-5"],
        rules: ModelRules {
            efforts: &[Minimal, Low, Medium, High],
            ..GPT_5
        },
    },
    // So does the o-series (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["o1", "o3", "o4"],
        rules: ModelRules {
            efforts: LOW_TO_HIGH,
            images: Support::Unknown,
            ..GPT_5
        },
    },
    // These do not reason (pydantic-ai, `profiles/openai.py`).
    Row {
        names: &["gpt-4o", "gpt-4-1", "chatgpt-4o"],
        rules: ModelRules {
            reasoning: Reasoning::Never,
            efforts: &[],
            ..GPT
        },
    },
    // Even the oldest take `max_completion_tokens` (openai-python, `types/chat/completion_create_params.py`).
    Row {
        names: &["gpt", "chatgpt"],
        rules: ModelRules {
            images: Support::Unknown,
            late_tools: false,
            ..GPT
        },
    },
    // A budget of zero turns their thinking off (pydantic-ai, `profiles/google.py`).
    Row {
        names: &["gemini-2-5-flash"],
        rules: ModelRules {
            efforts: NONE_TO_HIGH,
            ..GEMINI_2_5
        },
    },
    // Thinking is set by a budget, and results hold no images (pydantic-ai, `profiles/google.py`).
    Row {
        names: &["gemini-2-5"],
        rules: GEMINI_2_5,
    },
    // These do not think (pydantic-ai, `profiles/google.py`).
    Row {
        names: &["gemini-1"],
        rules: GEMINI_1,
    },
    // From version 3, a turn's first call needs a signature (pydantic-ai, `models/google.py`).
    Row {
        names: &["gemini", "gemini-3", "gemini-3-flash"],
        rules: ModelRules {
            needs_call_signature: true,
            images_in_results: true,
            reasoning: Reasoning::ByDefault,
            efforts: LOW_TO_HIGH,
            ..GEMINI_1
        },
    },
    // The first that thinks (pydantic-ai, `profiles/google.py`).
    Row {
        names: &["gemma-4"],
        rules: open_model(Family::Gemma),
    },
    // Its template needs roles to alternate (google/adk-python#1373).
    Row {
        names: &["gemma"],
        rules: ModelRules {
            efforts: &[],
            ..open_model(Family::Gemma)
        },
    },
    // Reasoning cannot be turned off (pydantic-ai, `providers/mistral.py`).
    Row {
        names: &["mistral-large-4"],
        rules: ModelRules {
            efforts: LOW_TO_HIGH,
            images: Support::Yes,
            ..MISTRAL
        },
    },
    // Reasoning is on or off (pydantic-ai, `providers/mistral.py`).
    Row {
        names: &[
            "mistral-small-latest",
            "mistral-small-2603",
            "mistral-medium-3",
            "mistral-medium-2604",
            "magistral-small-latest",
            "magistral-medium-latest",
        ],
        rules: ModelRules {
            efforts: OFF_OR_ON,
            images: Support::Yes,
            ..MISTRAL
        },
    },
    // It takes images (earendil-works/pi#120).
    Row {
        names: &["pixtral"],
        rules: ModelRules {
            images: Support::Yes,
            ..MISTRAL
        },
    },
    // These refuse images (pydantic-ai, `providers/mistral.py`).
    Row {
        names: &["codestral", "voxtral"],
        rules: ModelRules {
            images: Support::No,
            ..MISTRAL
        },
    },
    // As in all of this family, ids have nine letters and digits (mistral-common, `protocol/instruct/validator.py`).
    Row {
        names: &[
            "mistral",
            "mixtral",
            "ministral",
            "magistral",
            "devstral",
            "mathstral",
        ],
        rules: MISTRAL,
    },
    // While it thinks, it needs `reasoning_content` and refuses a forced call (pydantic-ai, `providers/deepseek.py`).
    Row {
        names: &["deepseek-v4", "deepseek-flash", "deepseek-reasoner"],
        rules: ModelRules {
            needs_reasoning_content: true,
            forced_calls: Support::No,
            structured_output: false,
            converse_efforts: OFF_OR_ON,
            ..open_model(Family::DeepSeek)
        },
    },
    // On Bedrock it reasons only at `high` (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["deepseek-v3-2"],
        rules: ModelRules {
            needs_reasoning_content: true,
            converse_efforts: OFF_OR_ON,
            ..open_model(Family::DeepSeek)
        },
    },
    // These are other models that were trained on DeepSeek's answers (pydantic-ai, `providers/deepseek.py`).
    Row {
        names: &["deepseek-r1-distill"],
        rules: open_model(Family::DeepSeek),
    },
    // Any other version may be asked to think (pydantic-ai, `providers/deepseek.py`).
    Row {
        names: &["deepseek"],
        rules: ModelRules {
            needs_reasoning_content: true,
            ..open_model(Family::DeepSeek)
        },
    },
    // It stops calling tools after ids of another form (ml-explore/mlx-lm#821, getkimchi/kimchi#1066).
    Row {
        names: &["kimi"],
        rules: ModelRules {
            needs_reasoning_content: true,
            numbered_ids: true,
            ..open_model(Family::Kimi)
        },
    },
    // It takes text only (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["nova-micro"],
        rules: ModelRules {
            images: Support::No,
            ..NOVA
        },
    },
    // It takes forced calls and cache points, and has no strict mode (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["nova"],
        rules: NOVA,
    },
    // It has no reasoning, and hosts refuse any that it is sent (vercel/ai#8057).
    Row {
        names: &["llama"],
        rules: ModelRules {
            takes_reasoning_content: false,
            ..open_model(Family::Llama)
        },
    },
    // On Bedrock it has no effort above `high` (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["qwen", "qwq"],
        rules: ModelRules {
            converse_efforts: NONE_TO_HIGH,
            ..open_model(Family::Qwen)
        },
    },
    // It always reasons (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["glm-5-3"],
        rules: ModelRules {
            converse_efforts: LOW_TO_MAX,
            ..open_model(Family::Glm)
        },
    },
    // On Bedrock it reasons only at `high` (pydantic-ai, `providers/bedrock.py`).
    Row {
        names: &["glm"],
        rules: ModelRules {
            converse_efforts: OFF_OR_ON,
            ..open_model(Family::Glm)
        },
    },
];

impl ModelRules {
    /// Whether a call can be forced in a format that is not Claude's own. There, most unknown models take one.
    pub(crate) fn forced_calls_elsewhere(&self) -> Support {
        match (self.forced_calls, self.family) {
            (Support::Unknown, Family::Claude) => Support::Unknown,
            (Support::Unknown, _) => Support::Yes,
            (known, _) => known,
        }
    }
}

impl Request<'_> {
    /// Says whether a Mistral model is behind a relay, and so needs ids of nine letters and digits.
    ///
    /// By default this is on for Chat Completions if the model's name is of one of Mistral's families. It is always on
    /// for [`Provider::Mistral`](super::Provider::Mistral).
    pub fn mistral_ids(mut self, mistral_ids: bool) -> Self {
        self.named_rules.strict_template = mistral_ids;
        self.settled()
    }
}
