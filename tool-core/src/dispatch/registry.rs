//! A set of tools, and the guards around them.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::catalog::Catalog;
use super::policy::Hook;
use super::{Decision, DefinitionError, Limits, MemoryStore, OnceStore, Tool, Validated};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// The tools that a model may call. Only these run, and only with arguments that fit their schemas.
///
/// `C` is the context that the host passes to [`dispatch_with`](Self::dispatch_with). Cloning is cheap, and clones,
/// subsets and scopes of a registry share its `once` store.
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
    pub(super) guards: Arc<Guards<C>>,
    pub(super) scope: Option<Arc<str>>,
}

#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(super) struct Guards<C> {
    pub(super) limits: Limits,
    pub(super) lenient: bool,
    pub(super) logs_content: bool,
    pub(super) policies: Vec<Hook<C>>,
    pub(super) approver: Option<Hook<C>>,
    pub(super) store: Arc<dyn OnceStore>,
    /// Whether the host chose the store.
    pub(super) has_own_store: bool,
    /// Whether the host set any of these.
    is_set: bool,
}

impl Registry {
    /// A registry of tools that take no context.
    ///
    /// # Errors
    ///
    /// If two tools have one name, or a tool's parameters cannot be described or enforced.
    pub fn new(tools: impl IntoIterator<Item = Tool>) -> Result<Self, DefinitionError> {
        Self::with_context(tools)
    }
}

impl<C> Registry<C> {
    /// A registry whose tools may take `#[context] context: &C`.
    ///
    /// # Errors
    ///
    /// As [`Registry::new`].
    pub fn with_context(tools: impl IntoIterator<Item = Tool<C>>) -> Result<Self, DefinitionError> {
        let guards = Guards {
            limits: Limits::default(),
            lenient: false,
            logs_content: false,
            policies: Vec::new(),
            approver: None,
            store: Arc::new(MemoryStore::default()),
            has_own_store: false,
            is_set: false,
        };
        Ok(Self {
            catalog: Arc::new(Catalog::new(tools.into_iter().collect())?),
            guards: Arc::new(guards),
            scope: None,
        })
    }

    /// The tools, in the order in which they are offered.
    pub fn tools(&self) -> &[Tool<C>] {
        &self.catalog.tools
    }

    /// A view with only the tools that `keep` accepts. The others are not offered, suggested or run.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(&Tool<C>) -> bool) -> Self {
        self.with_catalog(
            self.catalog
                .subset((0..self.tools().len()).filter(|&position| keep(&self.tools()[position]))),
        )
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
        let mut is_kept = vec![false; self.tools().len()];
        for name in names {
            let position = self.catalog.names.find(name.as_ref());
            is_kept[position.ok_or_else(|| {
                DefinitionError::new(name.as_ref(), "it is not in this registry")
            })?] = true;
        }
        Ok(self.with_catalog(
            self.catalog
                .subset((0..is_kept.len()).filter(|&position| is_kept[position])),
        ))
    }

    /// Adds another registry's tools after this one's. This registry's guards then apply to them all.
    ///
    /// # Errors
    ///
    /// If two tools have one name, or `other` has guards of its own, which would be lost.
    pub fn merge(&self, other: &Self) -> Result<Self, DefinitionError> {
        self.merge_prefixed("", other)
    }

    /// Like [`merge`](Self::merge), with `prefix` in front of the added tools' names.
    ///
    /// # Errors
    ///
    /// As [`merge`](Self::merge), and if a prefixed name is illegal.
    pub fn merge_prefixed(&self, prefix: &str, other: &Self) -> Result<Self, DefinitionError> {
        let loses_guards = other.guards.is_set && !Arc::ptr_eq(&self.guards, &other.guards);
        if let Some(tool) = other.tools().first().filter(|_| loses_guards) {
            let message = "its registry has a policy, a store or other settings of its own; merge first, and then set them";
            return Err(DefinitionError::new(tool.name(), message));
        }
        let added = other
            .tools()
            .iter()
            .map(|tool| tool.clone().renamed(&[prefix, tool.name()].concat()));
        Ok(self.with_catalog(Catalog::new(
            self.tools().iter().cloned().chain(added).collect(),
        )?))
    }

    /// A view in which a `once` tool runs at most once for equal arguments.
    ///
    /// Name one turn of one user's conversation, so that no user gets another's receipt and a later request for the
    /// same thing is carried out. Without a scope, a `once` tool does not run.
    #[must_use]
    pub fn scoped(&self, scope: impl AsRef<str>) -> Self {
        Self {
            scope: Some(scope.as_ref().into()),
            ..self.clone()
        }
    }

    /// Also accepts calls with a slip that has one meaning, such as `"7"` for `7`, and lists the
    /// [repairs](crate::RepairKind) on the outcome. What is repaired is validated like anything else.
    #[must_use]
    pub fn lenient(self) -> Self {
        self.set(|guards| guards.lenient = true)
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        self.set(|guards| guards.limits = limits.clamped())
    }

    /// Adds a hook that sees every validated call before it runs. With several, each must allow it.
    ///
    /// A policy's `Allow` is not an approval: a `confirm` tool goes on to the [approver](Self::approver).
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
        self.set(|guards| guards.policies.push(Arc::new(hook)))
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
        self.set(|guards| guards.approver = Some(Arc::new(hook)))
    }

    /// Replaces the [`MemoryStore`] that remembers `once` calls and spent approvals. To hold across restarts or
    /// replicas, they need a store that does.
    #[must_use]
    pub fn once_store(self, store: impl OnceStore + 'static) -> Self {
        self.set(|guards| (guards.store, guards.has_own_store) = (Arc::new(store), true))
    }

    /// Also logs arguments, results and the text of internal errors. These can hold personal data and credentials.
    #[must_use]
    pub fn log_content(self) -> Self {
        self.set(|guards| guards.logs_content = true)
    }

    pub(crate) fn is_lenient(&self) -> bool {
        self.guards.lenient
    }

    pub(crate) fn is_scoped(&self) -> bool {
        self.scope.is_some()
    }

    /// These guards around one other tool.
    pub(crate) fn with_only(&self, tool: Tool<C>) -> Result<Self, DefinitionError> {
        Ok(self.with_catalog(Catalog::new(vec![tool])?))
    }

    /// What `derive` gives for these tools. It runs once for each `slot`, which must always go with the same type.
    pub(crate) fn derived<T: Any + Send + Sync>(
        &self,
        slot: usize,
        derive: impl FnOnce() -> T,
    ) -> Arc<T> {
        let derived = self.catalog.derived[slot].get_or_init(|| Arc::new(derive()));
        derived.clone().downcast().expect("a slot has one type")
    }

    fn with_catalog(&self, catalog: Catalog<C>) -> Self {
        Self {
            catalog: Arc::new(catalog),
            ..self.clone()
        }
    }

    fn set(self, change: impl FnOnce(&mut Guards<C>)) -> Self {
        let old = &*self.guards;
        let (policies, approver, store) = (
            old.policies.clone(),
            old.approver.clone(),
            old.store.clone(),
        );
        let mut guards = Guards {
            policies,
            approver,
            store,
            is_set: true,
            ..*old
        };
        change(&mut guards);
        Self {
            guards: Arc::new(guards),
            ..self
        }
    }
}

impl<C> Clone for Registry<C> {
    fn clone(&self) -> Self {
        Self {
            catalog: self.catalog.clone(),
            guards: self.guards.clone(),
            scope: self.scope.clone(),
        }
    }
}

impl<C> fmt::Debug for Registry<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("tools", &self.tools())
            .field("limits", &self.guards.limits)
            .finish_non_exhaustive()
    }
}
