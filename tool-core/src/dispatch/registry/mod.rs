//! A set of tools, and the guards around them.

mod catalog;
mod settings;

use std::borrow::Cow;
use std::fmt;
use std::future::ready;
use std::sync::Arc;

pub(super) use self::catalog::Catalog;
pub(super) use self::settings::Settings;
use super::guards::{Decided, Witness};
use super::path::Dispatch;
use super::{
    Batch, Call, Decision, Deferred, DefinitionError, Finder, Limits, Listing, Next, OnceStore,
    Outcome, Reporter, Tool, ToolError, Validated, name,
};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// The tools that a model may call. Only these run, and only with arguments that fit their schemas.
///
/// `C` is the context that the application passes to [`dispatch_with`](Self::dispatch_with). Cloning is cheap.
///
/// ```
/// use tool_core::{Call, Registry, tool, tools};
///
/// #[tool(description = "Add two numbers.", read_only)]
/// fn add(a: i32, b: i32) -> i64 {
///     i64::from(a) + i64::from(b)
/// }
///
/// # async fn example() -> Result<(), tool_core::DefinitionError> {
/// let registry = Registry::new(tools![add])?;
/// let outcome = registry.dispatch(&Call::new("call_1", "add", r#"{"a":2,"b":3}"#)).await;
/// assert_eq!(outcome.content(), "5");
/// # Ok(()) }
/// ```
pub struct Registry<C = ()> {
    pub(super) catalog: Arc<Catalog<C>>,
    pub(super) settings: Arc<Settings<C>>,
    /// The scope that the application named.
    pub(super) scope: Option<Arc<str>>,
    /// The conversation whose calls this view runs.
    pub(super) witness: Option<Arc<dyn Witness>>,
    pub(super) reporters: Vec<Arc<dyn Reporter>>,
}

/// A registry whose tools take no context.
impl Registry {
    /// A registry of tools that take no context.
    ///
    /// # Errors
    ///
    /// If two tools have one name, or a tool's parameters cannot be described or enforced. It names every such tool.
    pub fn new(tools: impl IntoIterator<Item = Tool>) -> Result<Self, DefinitionError> {
        Self::with_context(tools)
    }

    /// Validates a call and runs its tool. Whatever goes wrong, a panic included, is an error in the outcome.
    pub fn dispatch<'a>(&'a self, call: &'a Call) -> impl Future<Output = Outcome> + 'a {
        self.dispatch_with(&(), call)
    }

    /// Runs the calls of one reply, and gives their outcomes in the same order.
    ///
    /// Neighbouring `read_only` calls overlap. Any other call waits for those before it and holds up those after it.
    /// If such a call times out, is deferred or is a `once` call whose outcome is unknown, later ones that are not
    /// `read_only` do not start, and their outcomes say so. To keep finished outcomes when this future may be dropped,
    /// use a [`Batch`].
    pub async fn dispatch_all(&self, calls: &[Call]) -> Vec<Outcome> {
        self.dispatch_all_with(&(), calls).await
    }

    /// Like [`dispatch_all`](Self::dispatch_all), with the outcomes kept in the batch. No tool starts twice.
    pub async fn dispatch_batch(&self, batch: &mut Batch) {
        self.dispatch_batch_with(&(), batch).await;
    }

    /// Applies a decision to a deferred call.
    ///
    /// An allowed call is validated again, and policies can still deny it. The first decision holds: resuming again
    /// gives the first outcome as a [repeat](Outcome::is_repeat). Only a decision that came to nothing, as when the
    /// tool was `unavailable`, can be made again.
    ///
    /// If the decision cannot be applied, the outcome [is still waiting](Outcome::is_waiting), and its error says why.
    /// That is so if the [store](Registry::once_store) is down or has no record of the call, if an edit is not valid,
    /// or if an earlier call of the same reply has yet to be decided or answered, or may still take effect.
    pub async fn resume(&self, deferred: &Deferred, decision: Decision) -> Outcome {
        self.resume_with(&(), deferred, decision).await
    }
}

/// Building a registry, its views and its settings, and running calls with a context.
impl<C> Registry<C> {
    /// A registry whose tools may take `#[context] context: &C`.
    ///
    /// # Errors
    ///
    /// As [`Registry::new`].
    pub fn with_context(tools: impl IntoIterator<Item = Tool<C>>) -> Result<Self, DefinitionError> {
        let catalog = Catalog::new(&[], tools.into_iter().collect(), None)?;
        Ok(Self {
            catalog: Arc::new(catalog),
            settings: Arc::default(),
            scope: None,
            witness: None,
            reporters: Vec::new(),
        })
    }

    /// The tools, in the order in which they are offered.
    pub fn tools(&self) -> &[Tool<C>] {
        &self.catalog.tools
    }

    /// A view with only the tools that `keep` accepts. The others are not offered, suggested or run.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(&Tool<C>) -> bool) -> Self {
        let kept = self.tools().iter().filter(|tool| keep(tool));
        self.with_checked_tools(kept.cloned().collect())
    }

    /// A view with only the named tools, in the registry's order.
    ///
    /// # Errors
    ///
    /// If a name is not a tool's.
    pub fn only(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DefinitionError> {
        let mut positions = Vec::new();
        for name in names {
            let name = name.as_ref();
            let Some(position) = self.position(name) else {
                return Err(DefinitionError::new(name, "it is not in this registry"));
            };
            positions.push(position);
        }
        positions.sort_unstable();
        positions.dedup();
        let kept = positions.iter().map(|&position| &self.tools()[position]);
        Ok(self.with_checked_tools(kept.cloned().collect()))
    }

    /// Adds another registry's tools after this one's. This registry's guards then apply to them all.
    ///
    /// # Errors
    ///
    /// If two tools have one name, or `other` has guards or other settings of its own, which would be lost.
    pub fn merge(&self, other: &Self) -> Result<Self, DefinitionError> {
        self.merge_prefixed("", other)
    }

    /// Like [`merge`](Self::merge), with `prefix` in front of the added tools' names. A name that becomes too long
    /// is shortened, and ends in a checksum that is the same on every run.
    ///
    /// # Errors
    ///
    /// As [`merge`](Self::merge), and if a prefixed name is illegal.
    pub fn merge_prefixed(&self, prefix: &str, other: &Self) -> Result<Self, DefinitionError> {
        let loses_settings =
            other.settings.is_changed && !Arc::ptr_eq(&self.settings, &other.settings);
        if loses_settings && let Some(tool) = other.tools().first() {
            let message = "its registry has a policy, a store or other settings of its own; merge first, and then set them";
            return Err(DefinitionError::new(tool.name(), message));
        }
        let prefixed = |tool: &Tool<C>| tool.clone().renamed(&name::prefixed(prefix, tool.name()));
        let added = other.tools().iter().map(prefixed).collect();
        let finder = self.finder().or(other.finder()).cloned();
        Ok(self.with_catalog(Catalog::new(self.tools(), added, finder)?))
    }

    /// A view in which a `once` tool runs at most once for equal arguments.
    ///
    /// Name one request of one user's, so that no user gets another's receipt and a later request for the same thing
    /// is carried out. Without a scope or an [identity](Self::identity), a `once` tool runs only in a
    /// conversation, and only if it has no state.
    #[must_use]
    pub fn scoped(&self, scope: impl AsRef<str>) -> Self {
        Self {
            scope: Some(scope.as_ref().into()),
            ..self.clone()
        }
    }

    /// A view that passes the [progress](crate::CallInfo::progress) of its tools to `listener`, as they report it.
    #[must_use]
    pub fn on_progress(
        &self,
        listener: impl Fn(&Call, &str) + MaybeSend + MaybeSync + 'static,
    ) -> Self {
        self.reporting_to(Arc::new(listener))
    }

    /// Also accepts calls with a slip that has one meaning, such as `"7"` for `7`, and lists the
    /// [repairs](crate::RepairKind) on the outcome. What is repaired is validated like anything else.
    #[must_use]
    pub fn lenient(self) -> Self {
        self.set(|settings| settings.lenient = true)
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        self.set(|settings| settings.outer_limits = limits.clamped())
    }

    /// Adds a hook that sees every validated call before it runs. With several, each must allow it.
    ///
    /// A policy's `Allow` is not an approval: a `confirm` tool goes on to the [approver](Self::approver). For a
    /// policy that awaits nothing, [`policy_fn`](Self::policy_fn) is shorter.
    ///
    /// ```
    /// # use tool_core::{Decision, Registry, tools};
    /// struct User { is_admin: bool }
    ///
    /// let registry = Registry::<User>::with_context(tools![])?.policy(|call, user| {
    ///     Box::pin(async move {
    ///         if user.is_admin || call.tool().is_read_only() { Decision::Allow } else { Decision::deny("Admins only.") }
    ///     })
    /// });
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    #[must_use]
    pub fn policy<F>(self, hook: F) -> Self
    where
        F: for<'a> Fn(&'a Validated<'a, C>, &'a C) -> BoxFuture<'a, Decision>
            + MaybeSend
            + MaybeSync
            + 'static,
    {
        self.set(|settings| settings.policies.push(Arc::new(hook)))
    }

    /// Like [`policy`](Self::policy), with a plain closure.
    ///
    /// ```
    /// # use tool_core::{Decision, Registry, tools};
    /// let registry = Registry::new(tools![])?.policy_fn(|call, _context| {
    ///     if call.tool().is_read_only() { Decision::Allow } else { Decision::Defer }
    /// });
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    #[must_use]
    pub fn policy_fn<F>(self, hook: F) -> Self
    where
        F: Fn(&Validated<'_, C>, &C) -> Decision + MaybeSend + MaybeSync + 'static,
    {
        self.policy(move |call, context| Box::pin(ready(hook(call, context))))
    }

    /// Sets the hook that approves, denies or defers the calls of `confirm` tools. Without one they are denied.
    #[must_use]
    pub fn approver<F>(self, hook: F) -> Self
    where
        F: for<'a> Fn(&'a Validated<'a, C>, &'a C) -> BoxFuture<'a, Decision>
            + MaybeSend
            + MaybeSync
            + 'static,
    {
        self.set(|settings| settings.approver = Some(Arc::new(hook)))
    }

    /// Like [`approver`](Self::approver), with a plain closure.
    #[must_use]
    pub fn approver_fn<F>(self, hook: F) -> Self
    where
        F: Fn(&Validated<'_, C>, &C) -> Decision + MaybeSend + MaybeSync + 'static,
    {
        self.approver(move |call, context| Box::pin(ready(hook(call, context))))
    }

    /// Adds middleware around every call, invalid and resumed ones too. The first that is added is outermost.
    ///
    /// What it passes to [`Next::run`] is validated and guarded like any call. It cannot change a call that a person
    /// has approved, and the outcome always answers the model's call.
    ///
    /// ```
    /// # use tool_core::{Registry, tools};
    /// let registry = Registry::new(tools![])?.wrap(|call, _context, next| {
    ///     Box::pin(async move {
    ///         let outcome = next.run(call).await;
    ///         outcome.redact(|text| text.replace("4242", "****"))
    ///     })
    /// });
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    #[must_use]
    pub fn wrap<F>(self, middleware: F) -> Self
    where
        F: for<'a> Fn(&'a Call, &'a C, Next<'a, C>) -> BoxFuture<'a, Outcome>
            + MaybeSend
            + MaybeSync
            + 'static,
    {
        self.set(|settings| settings.middleware.push(Arc::new(middleware)))
    }

    /// Says whose call it is. The identity is part of every `once` key, so two users never share a receipt, and a
    /// deferred call is resumed only for the user whose call it is.
    ///
    /// A `once` tool with a context, a `self` or a closure's state needs this or a [scope](Self::scoped). With an
    /// identity and no scope, and outside a conversation, equal calls of one user run once in each
    /// [`once_retention`](Limits::once_retention).
    #[must_use]
    pub fn identity<F>(self, identify: F) -> Self
    where
        F: Fn(&C) -> String + MaybeSend + MaybeSync + 'static,
    {
        self.set(|settings| settings.identity = Some(Arc::new(identify)))
    }

    /// Sets the store that remembers `once` calls and approvals. The default is one
    /// [`MemoryStore`](crate::MemoryStore) for the whole process, so restarts and replicas need another.
    #[must_use]
    pub fn once_store(self, store: impl OnceStore + 'static) -> Self {
        self.set(|settings| settings.store = Arc::new(store))
    }

    /// Also logs arguments, results and the text of internal errors. These can hold personal data and credentials.
    #[must_use]
    pub fn log_content(self) -> Self {
        self.set(|settings| settings.logs_content = true)
    }

    /// Like [`dispatch`](Registry::dispatch), with the context that `#[context]` parameters and policies get.
    pub fn dispatch_with<'a>(
        &'a self,
        context: &'a C,
        call: &'a Call,
    ) -> impl Future<Output = Outcome> + 'a {
        Dispatch::new(self, context, call).answer()
    }

    /// Like [`dispatch_all`](Registry::dispatch_all), with a context.
    pub async fn dispatch_all_with(&self, context: &C, calls: &[Call]) -> Vec<Outcome> {
        let mut batch = Batch::new(calls);
        self.dispatch_batch_with(context, &mut batch).await;
        batch.into_outcomes()
    }

    /// Like [`dispatch_batch`](Registry::dispatch_batch), with a context.
    pub async fn dispatch_batch_with(&self, context: &C, batch: &mut Batch) {
        batch.run(self, context, |_, _| {}).await;
    }

    /// Like [`resume`](Registry::resume), with the context of the user whose call it is.
    pub async fn resume_with(
        &self,
        context: &C,
        deferred: &Deferred,
        decision: Decision,
    ) -> Outcome {
        let call = deferred.call();
        let decided = Decided::new(deferred.clone(), decision);
        let dispatch = Dispatch {
            decided: Some(&decided),
            ..Dispatch::new(self, context, &call)
        };
        dispatch.answer().await
    }

    /// Checks a call without running it: the schema, each type's `Deserialize`, and the `validate` functions.
    ///
    /// # Errors
    ///
    /// The error that [`dispatch`](Registry::dispatch) would give the model.
    pub fn validate(&self, call: &Call) -> Result<Validated<'_, C>, ToolError> {
        let within_limits = |mut error: ToolError| {
            error.render(self.settings.outer_limits.max_error_bytes);
            error
        };
        let validated = Validated::read(self, Cow::Owned(call.clone())).map_err(within_limits)?;
        drop(validated.prepare_to_show().map_err(within_limits)?);
        Ok(validated)
    }

    /// A view whose tools also report to `reporter`.
    pub(crate) fn reporting_to(&self, reporter: Arc<dyn Reporter>) -> Self {
        let mut view = self.clone();
        view.reporters.push(reporter);
        view
    }

    /// These settings around tools that have been checked, and have different names.
    pub(crate) fn with_checked_tools(&self, tools: Vec<Tool<C>>) -> Self {
        let source = Some(self.source().clone());
        self.with_catalog(Catalog::view(tools, source, self.finder().cloned()))
    }

    pub(crate) fn with_finder(&self, finder: Arc<dyn Finder>) -> Self {
        let source = Some(self.source().clone());
        self.with_catalog(Catalog::view(self.tools().to_vec(), source, Some(finder)))
    }

    pub(crate) fn finder(&self) -> Option<&Arc<dyn Finder>> {
        self.catalog.finder.as_ref()
    }

    /// The tools of the registry that this one is a view of, or else its own.
    pub(crate) fn source(&self) -> &Arc<Listing> {
        self.catalog.source()
    }

    /// Where the tool with exactly this name is among the tools.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.catalog.names.find(name)
    }

    /// The tool that a call with this name goes to.
    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<&Tool<C>> {
        self.catalog.find(name, self.settings.lenient)
    }

    /// The tools as a model is told of them.
    pub(crate) fn listing(&self) -> &Arc<Listing> {
        self.catalog.listing()
    }

    pub(super) fn with_catalog(&self, catalog: Catalog<C>) -> Self {
        Self {
            catalog: Arc::new(catalog),
            ..self.clone()
        }
    }

    fn set(mut self, change: impl FnOnce(&mut Settings<C>)) -> Self {
        let settings = Arc::make_mut(&mut self.settings);
        settings.is_changed = true;
        change(settings);
        settings.limits = settings.outer_limits;
        if !settings.middleware.is_empty() {
            settings.limits = settings.limits.inside_middleware();
        }
        self
    }
}

impl<C> Clone for Registry<C> {
    fn clone(&self) -> Self {
        Self {
            catalog: self.catalog.clone(),
            settings: self.settings.clone(),
            scope: self.scope.clone(),
            witness: self.witness.clone(),
            reporters: self.reporters.clone(),
        }
    }
}

impl<C> fmt::Debug for Registry<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("tools", &self.tools())
            .field("limits", &self.settings.outer_limits)
            .finish_non_exhaustive()
    }
}
