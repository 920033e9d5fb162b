//! What a model needs beyond its wire format, and finding that out from its name.

use super::Effort;
pub(crate) use super::models::Family;
use super::models::{Row, TABLE, tier_before_version};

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
    pub(crate) chat_tools: ChatTools,

    pub(crate) reasoning: Reasoning,
    /// The efforts that it takes, lowest first.
    pub(crate) efforts: &'static [Effort],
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
        chat_tools: ChatTools::Always,
        reasoning: Reasoning::Unknown,
        efforts: Effort::ALL,
        thinking_budget: false,
        binds_reasoning: true,
        takes_reasoning_content: true,
        needs_reasoning_content: false,
        needs_call_signature: false,
        strict_template: false,
        numbered_ids: false,
        images: Support::Unknown,
        images_in_results: true,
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

    /// The highest effort that the model takes and that is not above `wanted`, or else its lowest.
    ///
    /// Reasoning is turned off only if that is what is wanted.
    pub(crate) fn nearest_effort(&self, wanted: Effort) -> Option<Effort> {
        let efforts = self.efforts.iter().copied();
        let mut efforts =
            efforts.filter(|effort| *effort != Effort::None || wanted == Effort::None);
        let lowest = efforts.clone().next();
        efforts.rfind(|effort| *effort <= wanted).or(lowest)
    }
}

pub(super) fn find_row(model: &str) -> Option<&'static Row> {
    let last_segment = model.rsplit('/').next().unwrap_or(model);
    let mut name = last_segment.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name.make_ascii_lowercase();
    let name = tier_before_version(&name).unwrap_or(name);

    // A name can mention several families, as `deepseek-r1-distill-llama-70b` does.
    let first = word_starts(&name).find_map(|rest| TABLE.iter().find(|row| row.starts(rest)))?;
    let mut rows = TABLE
        .iter()
        .filter(|row| row.rules.family == first.rules.family);
    rows.find(|row| word_starts(&name).any(|rest| row.starts(rest)))
}

/// The name from the start of each of its words.
fn word_starts(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |rest| Some(rest.split_once('-')?.1))
}

impl Row {
    /// Whether `text` starts with one of the row's names. A name does not end inside a number or a word, so
    /// `gpt-5-2` does not start `gpt-5-2025-08-07`, and `gpt-5-pro` does not start `gpt-5-prod`.
    fn starts(&self, text: &str) -> bool {
        let is_digit = |c: char| c.is_ascii_digit();
        let is_letter = |c: char| c.is_ascii_alphabetic();
        self.names.iter().any(|name| match text.strip_prefix(name) {
            Some(rest) if name.ends_with(is_digit) => !rest.starts_with(is_digit),
            Some(rest) => !rest.starts_with(is_letter),
            None => false,
        })
    }
}
