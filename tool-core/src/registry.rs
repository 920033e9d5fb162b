//! The methods of [`Registry`] that need the layers above `dispatch`. Those for searching are in `search`.

use crate::diagnostics::Diagnosis;
use crate::provider::{Definitions, LintReport};
use crate::{Conversation, Provider, Registry, Reply, Request};

/// Using a registry with providers and conversations.
impl<C> Registry<C> {
    /// The tools in this provider's format, in strict mode wherever it can take them.
    ///
    /// Providers refuse an empty list, so with no tools leave the field out, as [`Request`] does.
    ///
    /// ```
    /// # use tool_core::{Provider, Registry, serde_json::json, tool, tools};
    /// #[tool(description = "Check that the service is up.")]
    /// fn ping() {}
    ///
    /// let registry = Registry::new(tools![ping])?;
    /// let provider = Provider::ALL[0]; // Chat Completions
    /// let body = json!({ "model": "a-model", "tools": registry.definitions(provider) });
    /// assert_eq!(body["tools"][0]["function"]["strict"], true);
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    pub fn definitions(&self, provider: Provider) -> Definitions {
        Definitions::of(self, provider)
    }

    /// A view for running this conversation's calls in a loop of your own. A [`Runner`](crate::Runner) does this itself.
    ///
    /// Equal `once` calls of one request then run once, and a call whose outcome is unknown is carried into later
    /// requests. An outcome is known when you have given it to [`Conversation::push`] or [`Conversation::resolve`].
    #[must_use]
    pub fn for_conversation(&self, conversation: &mut Conversation) -> Self {
        self.with_journal(&conversation.journal)
    }

    /// Advice on the definitions that this provider would get, and the size of each.
    ///
    /// ```
    /// # use tool_core::{Provider, Registry, tool, tools};
    /// #[tool(description = "Look up where an order is. Call it whenever the user names one.")]
    /// fn track(
    ///     /// The order's id, such as "A17".
    ///     order: &str,
    /// ) {}
    ///
    /// let registry = Registry::new(tools![track])?;
    /// for &provider in Provider::ALL {
    ///     let report = registry.lint(provider);
    ///     assert!(report.is_clean(), "{report}");
    /// }
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    pub fn lint(&self, provider: Provider) -> LintReport {
        LintReport::of(self, provider)
    }

    /// Why the reply to a request for these tools has no call. It is empty if the reply has one.
    pub fn diagnose(&self, request: &Request<'_>, reply: &Reply) -> Diagnosis {
        Diagnosis::of(self, request, reply)
    }
}
