//! A request, and the settings that an application can give it.

mod additions;
mod body;
mod choice;
mod found;
mod late;
mod offered;
mod profile;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

pub(crate) use self::additions::Addition;
use self::choice::OutputSchema;
pub use self::choice::{NotOffered, ToolChoice};
use self::found::{FoundTool, found_tools};
use self::late::LateTools;
pub(crate) use self::late::ToolChange;
pub(crate) use self::offered::OfferedTools;
use self::offered::ToolSet;
pub use self::profile::Profile;
use super::model_rules::ModelRules;
use super::{Definitions, Effort, Host, Provider};
use crate::conversation::{Conversation, Paging, Turn};
use crate::dispatch::{Listing, Registry};

/// The fields that hold a system prompt as text, in the formats that have one.
const SYSTEM_FIELDS: &[&str] = &["system", "system_instruction"];

/// The body of a request to a provider. Serialize it as JSON and send it with any HTTP client.
///
/// It holds what you set, and what the provider and the model need. Some formats take the model and streaming in the
/// URL instead, as [`Provider`] says. Serializing fails for settings that the model is known to refuse, and the error
/// says why.
///
/// ```
/// use tool_core::serde_json::{self, json};
/// use tool_core::{Conversation, Provider, Registry, Request};
///
/// let provider = Provider::ALL[0]; // Chat Completions
/// let registry = Registry::new(Vec::new())?;
/// let mut conversation = Conversation::new();
/// conversation.user("Hello");
///
/// let request = Request::new(provider, "a-model", &conversation, &registry).max_tokens(200);
/// let messages = json!([{ "role": "user", "content": "Hello" }]);
/// let expected = json!({ "model": "a-model", "messages": messages, "max_tokens": 200 });
/// assert_eq!(serde_json::to_value(&request)?, expected);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Request<'a> {
    pub(crate) provider: Provider,
    pub(crate) host: Option<Host>,
    /// Whether it is certain that the sender sends [`headers`](Self::headers) too.
    pub(crate) sends_headers: bool,
    pub(crate) model: String,
    /// Whether somebody watches the reply arrive.
    pub(crate) is_observed: bool,

    /// The rules that the model's name gives.
    pub(super) named_rules: ModelRules,
    /// The additions that the server has refused.
    pub(crate) left_out: Vec<&'static Addition>,
    /// What the application has set in the profile.
    corrections: Vec<(&'static Addition, bool)>,
    /// What follows from those three.
    pub(crate) profile: Profile,
    pub(crate) rules: ModelRules,

    pub(crate) conversation: &'a Conversation,
    system: Cow<'a, str>,
    /// The turns that follow the conversation in this request only.
    pub(crate) asides: Vec<Turn>,
    /// One more, which the next nudge replaces.
    pub(crate) nudge: Option<Turn>,
    pub(crate) paging: Option<Paging>,

    /// The registry's tools.
    pub(crate) listing: Arc<Listing>,
    /// The hidden ones that the conversation has found.
    found: Vec<FoundTool>,
    /// Each set of tools that the run has offered, if it keeps the list that it began with.
    tool_sets: Vec<ToolSet>,
    /// The list of tools in the body.
    pub(crate) tools: Definitions,
    pub(crate) late_tools: LateTools,
    pub(crate) tool_choice: Option<ToolChoice>,
    pub(crate) parallel_calls: Option<bool>,

    pub(crate) output: Option<OutputSchema>,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) temperature: Option<f64>,
    pub(crate) effort: Option<Effort>,
    pub(crate) stream: bool,
    pub(crate) extra: Vec<(String, Value)>,
}

impl<'a> Request<'a> {
    /// A request that sends the conversation and offers the registry's tools.
    pub fn new<C>(
        provider: Provider,
        model: impl Into<String>,
        conversation: &'a Conversation,
        registry: &Registry<C>,
    ) -> Self {
        let model = model.into();
        let rules = ModelRules::of(&model);
        let request = Self {
            provider,
            host: None,
            sends_headers: false,
            model,
            is_observed: false,
            named_rules: rules.clone(),
            left_out: Vec::new(),
            corrections: Vec::new(),
            profile: Profile::default(),
            rules,
            conversation,
            system: conversation.system_prompt().unwrap_or_default().into(),
            asides: Vec::new(),
            nudge: None,
            paging: None,
            listing: registry.listing().clone(),
            found: found_tools(registry, conversation),
            tool_sets: Vec::new(),
            tools: Definitions::new(provider, Vec::new()),
            late_tools: LateTools::default(),
            tool_choice: None,
            parallel_calls: None,
            output: None,
            max_tokens: None,
            temperature: None,
            effort: None,
            stream: false,
            extra: Vec::new(),
        };
        request.settled()
    }

    /// Says which model is behind a name that does not tell, such as that of a cloud's deployment.
    ///
    /// Give the maker's name for it, such as `gpt-5.6`, or just its family, such as `gpt` or `kimi`. The request then
    /// follows that model's rules, and still sends the name that it was made with. A name that is not known here, such
    /// as `""`, gets what is safe for any model.
    pub fn model_family(mut self, name: &str) -> Self {
        self.named_rules = ModelRules::of(name);
        self.settled()
    }

    /// Limits the tokens of the reply, reasoning included.
    ///
    /// A format that requires a limit has a default, which its [`Provider`] states.
    pub fn max_tokens(mut self, max_tokens: u32) -> Self {
        self.max_tokens = Some(max_tokens);
        self
    }

    /// Sets the sampling temperature. Many models that reason refuse one.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.temperature = Some(temperature);
        self
    }

    /// Says how hard the model should reason.
    ///
    /// A model that lacks this level gets the nearest one below it, or else its lowest. One that is known not to reason
    /// gets none.
    pub fn effort(mut self, effort: Effort) -> Self {
        self.effort = Some(effort);
        self
    }

    /// Asks for a stream, to be read with [`read_stream`](Self::read_stream).
    ///
    /// A model that needs asking is also asked to stream its calls' arguments, and a
    /// [summary of its reasoning](Profile::reasoning_summaries). On Responses, only a run with an observer asks for that.
    pub fn stream(mut self, stream: bool) -> Self {
        self.stream = stream;
        self.settled()
    }

    /// Says whether to ask for the prompt to be cached, of a provider that caches only when asked.
    ///
    /// By default it is asked whenever tools are offered, because the next request will repeat this one.
    pub fn cache(self, cache: bool) -> Self {
        self.profile(|profile| profile.cache_marks = cache)
    }

    /// Says whether one reply may hold several calls. A format without such a setting ignores this.
    pub fn parallel_calls(mut self, allowed: bool) -> Self {
        self.parallel_calls = Some(allowed);
        self
    }

    /// Writes the body as this cloud takes it, for a client of your own. `Http` sets its own host.
    pub fn host(mut self, host: Host) -> Self {
        self.host = Some(host);
        self.settled()
    }

    /// Adds a field of the provider's own to the body.
    ///
    /// Where the body has that field already, objects are merged and lists are joined. Any other value replaces it,
    /// and `null` removes it. Text for `system` is added to the end of the system prompt, on every provider.
    pub fn extra(mut self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        let field = field.into();
        match value.into() {
            Value::String(text) if SYSTEM_FIELDS.contains(&field.as_str()) => {
                let gap = if self.system.is_empty() { "" } else { "\n\n" };
                self.system.to_mut().extend([gap, &text]);
            }
            value => self.extra.push((field, value)),
        }
        self
    }

    /// Ends the history with a user's message that is in this request only, not in the conversation.
    pub fn nudge(mut self, text: impl Into<String>) -> Self {
        self.nudge = Some(Turn::user(text.into()));
        self
    }

    /// The provider whose format the body is in.
    pub fn provider(&self) -> Provider {
        self.provider
    }

    /// The model's name, which some formats take in the URL.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// Whether the reply is to be streamed, which some formats take in the URL.
    ///
    /// It is not if the model takes tools only without a stream, as Llama does on Bedrock.
    pub fn is_streamed(&self) -> bool {
        // A history with calls is sent with a tool, even if none is offered.
        let has_calls = |turn: &Turn| turn.calls().next().is_some();
        let lists_tools = || self.offers_tools() || self.conversation.turns.iter().any(has_calls);
        self.stream && (self.rules.streams_with_tools || !lists_tools())
    }
}
