//! What a model needs beyond its wire format, by its name and its host.

use super::host::Cloud;
use super::model_name::find_row;
pub(crate) use super::models::Family;
use super::{Effort, Host, Provider};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    Yes,
    No,
    /// It is sent if the application asks for it, and never by default.
    Unknown,
}

/// When a model reasons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reasoning {
    Unknown,
    Never,
    OnRequest,
    ByDefault,
}

/// When Chat Completions takes tools for a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChatTools {
    Always,
    /// Unless the request asks the model to reason.
    WithDefaultEffort,
    WithoutReasoning,
}

/// The rules of one model.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the rules are independent")]
pub(crate) struct ModelRules {
    pub(crate) family: Family,
    /// The limit on a reply's tokens, for a format that requires one.
    pub(crate) max_tokens: Option<u32>,
    /// Converse caches its prompts at marked points.
    pub(crate) cache_points: bool,

    pub(crate) forced_calls: Support,
    /// It has strict mode, and can be given a schema for its answer.
    pub(crate) structured_output: bool,
    /// It has those through Converse too.
    pub(crate) converse_structured_output: bool,
    /// Tools that a search finds can be offered without changing the list of tools.
    pub(crate) late_tools: bool,
    /// So can any other tool, and a tool can be withdrawn.
    pub(crate) tool_changes: bool,
    /// Such a change can define a tool that is not in the list.
    pub(crate) inline_tools: bool,
    pub(crate) chat_tools: ChatTools,
    pub(crate) streams_with_tools: bool,

    pub(crate) reasoning: Reasoning,
    /// The efforts that it takes, lowest first.
    pub(crate) efforts: &'static [Effort],
    /// Those that an open model takes through Converse.
    pub(crate) converse_efforts: &'static [Effort],
    /// Effort is given as a number of tokens.
    pub(crate) thinking_budget: bool,
    /// Its reasoning is refused once anything before it has changed, in a format that checks this.
    pub(crate) binds_reasoning: bool,
    /// It takes `reasoning_content` whose author is unknown.
    pub(crate) takes_reasoning_content: bool,
    /// A turn with calls is refused without `reasoning_content`.
    pub(crate) needs_reasoning_content: bool,
    /// A turn whose first call has no signature is refused.
    pub(crate) needs_call_signature: bool,

    /// Ids must be nine letters and digits, and a user's message may not follow a result.
    pub(crate) strict_template: bool,
    /// Ids must have the form `functions.NAME:N`.
    pub(crate) numbered_ids: bool,

    pub(crate) images: Support,
    /// A tool's result may hold images, if the format has a place for them.
    pub(crate) images_in_results: bool,
    pub(crate) documents: bool,
    /// A file may be given by its URL, if the format has a place for one.
    pub(crate) fetches_urls: bool,
}

impl ModelRules {
    /// What is safe everywhere, for a name that the table does not know.
    pub(crate) const UNKNOWN: Self = Self {
        family: Family::Unknown,
        max_tokens: None,
        cache_points: false,
        converse_structured_output: false,
        forced_calls: Support::Unknown,
        structured_output: true,
        late_tools: false,
        tool_changes: false,
        inline_tools: true,
        chat_tools: ChatTools::Always,
        streams_with_tools: true,
        reasoning: Reasoning::Unknown,
        efforts: Effort::ALL,
        converse_efforts: &[],
        thinking_budget: false,
        binds_reasoning: true,
        takes_reasoning_content: true,
        needs_reasoning_content: false,
        needs_call_signature: false,
        strict_template: false,
        numbered_ids: false,
        images: Support::Unknown,
        images_in_results: true,
        documents: true,
        fetches_urls: true,
    };

    pub(crate) fn of(model: &str) -> Self {
        let Some(row) = find_row(model) else {
            return Self::UNKNOWN;
        };
        let mut rules = row.rules.clone();
        // A name such as `maker/model` or `deepseek-r1:8b` is a relay's or a local server's. Those have
        // neither the extensions nor the demands of the maker's own API.
        if model.contains(['/', ':']) && !model.starts_with("ft:") {
            rules.late_tools = false;
            rules.tool_changes = false;
            rules.chat_tools = ChatTools::Always;
            rules.needs_reasoning_content = false;
            if rules.family == Family::DeepSeek {
                rules.forced_calls = Support::Unknown;
            }
        }
        rules
    }

    /// These rules, less what the host does not serve in this format.
    pub(crate) fn on_host(mut self, provider: Provider, host: Option<&Host>) -> Self {
        match (provider, host) {
            (Provider::Anthropic, Some(Host(Cloud::Vertex { .. }))) => {
                // An organization's policy must allow this first (vercel/ai#20717).
                self.structured_output = false;
                // BerriAI/litellm#18430.
                self.fetches_urls = false;
                // Anthropic's notes on Fable 5.2 do not list Vertex for this beta.
                self.inline_tools = false;
            }
            // openai/openai-python#2826.
            (Provider::OpenAiChat, Some(Host(Cloud::Azure { .. }))) => self.documents = false,
            (Provider::Bedrock, _) => {
                self.structured_output = self.converse_structured_output;
                // pydantic-ai, `providers/bedrock.py`.
                self.documents = self.family != Family::Gpt;
                // earendil-works/pi#3739.
                self.streams_with_tools = self.family != Family::Llama;
            }
            _ => {}
        }
        self
    }
}
