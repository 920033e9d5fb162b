//! What a format can do for one model.

use super::ids::IdRule;
use super::legal::NameRule;
use super::media::MediaRules;
use crate::offer::ToolStyle;
use crate::provider::model_rules::ModelRules;

#[expect(
    clippy::struct_excessive_bools,
    reason = "the features are independent"
)]
pub(crate) struct Features {
    /// How the model takes tools in a stream. Without a stream, none asks for streamed arguments.
    pub(crate) tool_style: ToolStyle,
    /// The names that a call in the history may have.
    pub(crate) names: NameRule,
    /// The ids that such a call may have.
    pub(crate) ids: IdRule,
    /// Whether the schema of the answer may be one that does not fit strict mode.
    pub(crate) loose_output_schema: bool,
    /// How many tools the API takes in one request.
    pub(crate) max_tools: usize,
    pub(crate) found_tools: FoundTools,
    /// Whether the history can add and withdraw tools, so that the list of tools can stay as it was.
    pub(crate) tool_changes: bool,
    /// Whether reasoning is refused once anything before it has changed.
    pub(crate) binds_reasoning: bool,
    /// Whether signatures are refused by any host but the one that wrote them.
    pub(crate) signatures_by_host: bool,
    pub(crate) media: MediaRules,
}

impl Features {
    /// What most formats do.
    pub(crate) fn common(tool_style: ToolStyle, media: MediaRules, model: &ModelRules) -> Self {
        Self {
            tool_style,
            names: NameRule::COMMON,
            ids: IdRule::COMMON,
            loose_output_schema: true,
            max_tools: usize::MAX,
            found_tools: FoundTools::Appended,
            tool_changes: false,
            binds_reasoning: false,
            signatures_by_host: false,
            media: media.for_model(model),
        }
    }
}

/// How the model is offered a hidden tool that a search has found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FoundTools {
    /// At the end of the list of tools, which costs the cache of everything after it.
    Appended,
    /// Every hidden tool is listed as deferred, and the search's result refers to it.
    Deferred,
    /// Its definition follows the search's result.
    InHistory,
}
