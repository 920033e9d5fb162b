//! What a request holds that the application did not ask for.

use super::{Addition, Request};
use crate::conversation::Turn;
use crate::offer::Provider;
use crate::provider::model_rules::Support;
use crate::provider::wire::common::features::FoundTools;

/// What a model takes on its host. Correct it with [`Request::profile`].
///
/// The defaults come from the model's name, the format, the host and the request's other settings. A format that has
/// no place for one of these ignores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[expect(
    clippy::struct_excessive_bools,
    reason = "the settings are independent"
)]
pub struct Profile {
    /// Tools are sent in strict mode where their schemas fit it. Calls are validated either way.
    pub strict_tools: bool,
    /// The model can be given a schema for its answer.
    pub structured_output: bool,
    /// A tool's examples have a field of their own. Otherwise they end its description.
    pub tool_examples: bool,
    /// Tools that a search finds reach the model without a change to the list of tools.
    pub deferred_tools: bool,
    /// So do other tools that are offered or withdrawn during a run. On Anthropic this is a beta.
    pub tool_changes: bool,
    /// The prompt is marked for the cache, as by [`Request::cache`].
    pub cache_marks: bool,
    /// A summary of the model's reasoning is asked for.
    pub reasoning_summaries: bool,
    /// The model is sent its earlier reasoning, and whatever else it wrote for itself.
    pub past_reasoning: bool,
    /// Anthropic is asked to drop thinking that is no longer valid, where that cannot be checked here. This is a beta.
    pub thinking_checks: bool,
    /// Reasoning is turned off for a model that otherwise takes no tools on Chat Completions.
    pub no_reasoning_with_tools: bool,
    /// A stream is asked to report the tokens that it used.
    pub stream_usage: bool,
    /// A stream is asked to give each call's arguments as they are written.
    pub stream_arguments: bool,
    /// Where a limit on the reply's tokens is needed, it is all that the model allows, and not 4096.
    pub long_replies: bool,
    /// The provider is told not to store the exchange.
    pub no_storage: bool,
    /// The model takes images. Otherwise each becomes a note, as does each document that is not text.
    pub images: bool,
}

impl Request<'_> {
    /// Corrects what this model is taken to accept on this host.
    ///
    /// What you set here holds, whatever other settings follow. A runner never leaves it out to get past a refusal.
    /// `correct` is first called on the opposite profile, to learn which fields it sets.
    ///
    /// ```
    /// # fn example(request: tool_core::Request) {
    /// let request = request.profile(|profile| profile.strict_tools = false);
    /// # }
    /// ```
    pub fn profile(mut self, mut correct: impl FnMut(&mut Profile)) -> Self {
        let before = self.profile;
        let mut opposite = before;
        for addition in Addition::ALL {
            addition.set(&mut opposite, !addition.is_in(before));
        }
        correct(&mut opposite);
        correct(&mut self.profile);
        for addition in Addition::ALL {
            let value = addition.is_in(self.profile);
            if value != addition.is_in(before) || value == addition.is_in(opposite) {
                self.corrections.push((addition, value));
            }
        }
        self.settled()
    }

    /// Works out all that follows from the settings: the model's rules, the profile, and then the tools.
    pub(crate) fn settled(mut self) -> Self {
        let rules = self.named_rules.clone();
        self.rules = rules.on_host(self.provider, self.host.as_ref());
        self.profile = self.default_profile();
        for addition in &self.left_out {
            addition.set(&mut self.profile, false);
        }
        for &(addition, value) in &self.corrections {
            addition.set(&mut self.profile, value);
        }
        self.follow_profile();
        self.with_planned_tools()
    }

    fn default_profile(&self) -> Profile {
        let features = self.features();
        // OpenAI refuses a summary to an organization that is not verified (continuedev/continue#9779).
        let wants_summaries = self.provider != Provider::OpenAiResponses || self.is_observed;
        Profile {
            strict_tools: features.tool_style.strict,
            structured_output: self.rules.structured_output,
            tool_examples: true,
            deferred_tools: features.found_tools != FoundTools::Appended,
            tool_changes: features.tool_changes,
            // With tools, the next request will repeat this one.
            cache_marks: !self.listing.tools.is_empty(),
            reasoning_summaries: self.stream && wants_summaries,
            past_reasoning: true,
            thinking_checks: true,
            no_reasoning_with_tools: true,
            stream_usage: true,
            stream_arguments: true,
            long_replies: true,
            no_storage: true,
            images: self.rules.images != Support::No,
        }
    }

    fn follow_profile(&mut self) {
        let Self { profile, rules, .. } = self;
        rules.late_tools = profile.deferred_tools;
        rules.tool_changes = profile.tool_changes;
        rules.max_tokens = rules.max_tokens.filter(|_| profile.long_replies);
        rules.images = match rules.images {
            _ if !profile.images => Support::No,
            Support::No => Support::Yes,
            known => known,
        };
        if let Some(output) = self.output.take_if(|_| !profile.structured_output) {
            let schema = output.schema;
            let order = format!(
                "Answer with one JSON object that fits this schema, and nothing else: {schema}"
            );
            self.asides.push(Turn::user(order));
        }
    }
}
