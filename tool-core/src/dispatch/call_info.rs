//! What a handler can know about its own call, and how it reports progress.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Call;
use crate::platform::{MaybeSend, MaybeSync};

/// Hears from handlers while they run. It is `Any` so that the layer that set one can find its own type again.
pub(crate) trait Reporter: Any + MaybeSend + MaybeSync {
    fn progress(&self, call: &Call, message: &str);
}

impl<F: Fn(&Call, &str) + MaybeSend + MaybeSync + 'static> Reporter for F {
    fn progress(&self, call: &Call, message: &str) {
        self(call, message);
    }
}

/// What a handler can know about its own call. Take it as `#[call] call: &CallInfo`.
///
/// ```
/// use tool_core::{CallInfo, tool};
///
/// #[tool(description = "Charge the customer's card.", once)]
/// fn charge(#[call] call: &CallInfo, cents: u32) -> String {
///     call.progress("Asking the bank.");
///     format!("Charged {cents} under {}.", call.idempotency_key().unwrap_or("no key"))
/// }
///
/// // A test can call the function itself.
/// let call = CallInfo::new("call_1").with_idempotency_key("k");
/// assert_eq!(charge(&call, 250), "Charged 250 under k.");
/// ```
#[derive(Clone)]
pub struct CallInfo {
    pub(super) call: Call,
    pub(super) key: Option<String>,
    pub(super) reporters: Vec<Arc<dyn Reporter>>,
}

impl CallInfo {
    /// One with this id, no idempotency key and nobody to hear its progress, for testing a tool's function.
    pub fn new(id: impl AsRef<str>) -> Self {
        Self {
            call: Call::new(id, "", ""),
            key: None,
            reporters: Vec::new(),
        }
    }

    /// Sets the [idempotency key](Self::idempotency_key).
    #[must_use]
    pub fn with_idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Also passes each message of [`progress`](Self::progress) to `listener`.
    #[must_use]
    pub fn on_progress(
        mut self,
        listener: impl Fn(&str) + MaybeSend + MaybeSync + 'static,
    ) -> Self {
        let reporter = move |_: &Call, message: &str| listener(message);
        self.reporters.push(Arc::new(reporter));
        self
    }

    /// The provider's id for the call. Providers reuse ids, so it is no key.
    pub fn id(&self) -> &str {
        self.call.id()
    }

    /// 64 hexadecimal digits that are the same, in every process, for equal arguments to this tool from one
    /// [identity](crate::Registry::identity) in one [scope](crate::Registry::scoped).
    ///
    /// A `once` tool and a resumed call always have one. Any other call has one only in a scope. When a `once` call
    /// whose outcome was unknown runs again later in its conversation, it has the key that it had before.
    pub fn idempotency_key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Tells the run's observers, an MCP client or a [listener](crate::Registry::on_progress) how far the call has
    /// got. The model never reads it.
    pub fn progress(&self, message: impl AsRef<str>) {
        for reporter in &self.reporters {
            reporter.progress(&self.call, message.as_ref());
        }
    }
}

impl fmt::Debug for CallInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallInfo")
            .field("call", &self.call)
            .field("key", &self.key)
            .finish_non_exhaustive()
    }
}
