//! What the host has set on a registry.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::__private::{Declaration, Manner};
use crate::{Call, DefinitionError, Registry, Tool};

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub(super) is_lenient: bool,
    pub(super) is_scoped: bool,
}

impl Facts {
    /// Validates calls to a tool of our own under the registry's settings. None of the host's code runs.
    pub(super) fn of<C>(registry: &Registry<C>) -> Self {
        let is_scoped = Arc::new(AtomicBool::new(false));
        let declaration = Declaration { name: "t", description: "t", manner: Manner::DEFAULT, parameters: |_| {} };
        let tool = declaration.plain(is_scoped.clone(), |is_scoped, invocation, _| {
            is_scoped.store(invocation.info().idempotency_key().is_some(), Ordering::Relaxed);
            None
        });
        let view = with_only(registry, tool).expect("the tool is legal");
        let [_, is_lenient] = ["t", "T"].map(|name| view.validate(&Call::new("", name, "")).is_ok());
        Self { is_lenient, is_scoped: is_scoped.load(Ordering::Relaxed) }
    }
}

/// The registry's settings around one other tool.
pub(super) fn with_only<C>(registry: &Registry<C>, tool: Tool<C>) -> Result<Registry<C>, DefinitionError> {
    registry.filter(|_| false).merge(&Registry::with_context([tool])?)
}
