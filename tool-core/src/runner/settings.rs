//! A model, its tools, and how to ask it.

use std::fmt;
use std::sync::Arc;

use super::{Budget, Fallback, Prices, RunErrorKind, ask, paging};
use crate::conversation::Paging;
use crate::platform::{MaybeSend, MaybeSync};
use crate::transport::Transport;
use crate::{Conversation, DefinitionError, Registry, Request};

/// Runs the whole loop for a conversation: send, read, run the calls, answer each, send again.
///
/// It holds only settings, so one runner serves any number of conversations at once. Cloning is cheap.
/// The [module](crate::runner) has an example.
pub struct Runner<C = ()> {
    pub(crate) registry: Registry<C>,
    pub(crate) settings: RunnerSettings,
}

/// The part of a runner that does not depend on the context's type.
#[derive(Clone)]
pub(crate) struct RunnerSettings {
    /// The runner's own model, and then its fallbacks.
    pub(super) models: Vec<Fallback>,
    pub(super) budget: Budget,
    pub(super) asks_user: bool,
    pub(super) page_bytes: Option<usize>,
}

impl<C> Runner<C> {
    /// A runner that offers the registry's tools to the model of this name.
    ///
    /// Equal `once` calls run once in a request, which lasts from a user's message until the model has answered. If the
    /// registry is [scoped](Registry::scoped) already, that scope holds instead.
    pub fn new(
        transport: impl Transport + 'static,
        model: impl AsRef<str>,
        registry: Registry<C>,
    ) -> Self {
        let settings = RunnerSettings {
            models: vec![Fallback::new(transport, model)],
            budget: Budget::default(),
            asks_user: false,
            page_bytes: None,
        };
        Self { registry, settings }
    }

    /// Adjusts every request, after any earlier adjustment.
    ///
    /// ```
    /// # fn example(runner: tool_core::Runner) {
    /// let runner = runner.request(|request| request.stream(true).max_tokens(1000));
    /// # }
    /// ```
    #[must_use]
    pub fn request(
        mut self,
        adjust: impl Fn(Request<'_>) -> Request<'_> + MaybeSend + MaybeSync + 'static,
    ) -> Self {
        self.settings.models[0].adjustments.push(Arc::new(adjust));
        self
    }

    /// Replaces the default budget of each run.
    #[must_use]
    pub fn budget(mut self, budget: Budget) -> Self {
        self.settings.budget = budget;
        self
    }

    /// Sets the prices from which the ledger works out costs.
    #[must_use]
    pub fn prices(mut self, prices: Prices) -> Self {
        self.settings.models[0].prices = Some(prices);
        self
    }

    /// Also offers the tool `ask_user`, whose call ends a run in a [question](crate::Ending::Question).
    ///
    /// A model that must call something can then ask for a missing value, rather than make one up.
    ///
    /// # Errors
    ///
    /// If the registry has a tool of that name.
    pub fn ask_user(mut self) -> Result<Self, DefinitionError> {
        self.registry = ask::add_to(&self.registry)?;
        self.settings.asks_user = true;
        Ok(self)
    }
}

impl RunnerSettings {
    pub(super) fn check(&self) -> Result<(), RunErrorKind> {
        if self.budget.max_cost.is_some() && self.prices(0).is_none() {
            return Err(RunErrorKind::setup(
                "a limit on cost needs prices: set them with `Runner::prices`",
            ));
        }
        Ok(())
    }

    fn paging<C>(&self, registry: &Registry<C>) -> Option<Paging> {
        self.page_bytes.map(|bytes| Paging {
            bytes,
            tool: paging::reader_name(registry),
        })
    }

    /// The prices of the model at this position.
    pub(super) fn prices(&self, model: usize) -> Option<Prices> {
        self.models[model].prices.or(self.models[0].prices)
    }

    /// A request to the model at this position.
    pub(crate) fn request<'a, C>(
        &self,
        model: usize,
        conversation: &'a Conversation,
        registry: &Registry<C>,
    ) -> Request<'a> {
        let Fallback {
            transport,
            model,
            adjustments,
            ..
        } = &self.models[model];
        let mut request = Request::new(transport.provider(), &**model, conversation, registry);
        request.paging = self.paging(registry);
        if let Some(host) = transport.host() {
            request = request.host(host);
        }
        let adjustments = if adjustments.is_empty() {
            &self.models[0].adjustments
        } else {
            adjustments
        };
        adjustments
            .iter()
            .fold(request, |request, adjust| adjust(request))
    }
}

impl<C> Clone for Runner<C> {
    fn clone(&self) -> Self {
        Self {
            registry: self.registry.clone(),
            settings: self.settings.clone(),
        }
    }
}

impl<C> fmt::Debug for Runner<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("models", &self.settings.models)
            .field("budget", &self.settings.budget)
            .field("registry", &self.registry)
            .finish_non_exhaustive()
    }
}
