//! What an application sets on a registry. Its views share these.

use std::sync::Arc;

use crate::dispatch::guards::{Hook, Identify, Middleware};
use crate::dispatch::stores::default_store;
use crate::dispatch::{Limits, OnceStore};

pub(in crate::dispatch) struct Settings<C> {
    /// The limits as they were set, which the outcome is cut to after all middleware.
    pub(in crate::dispatch) outer_limits: Limits,
    /// The limits under which a call runs. Middleware must see a result before it is cut, so it makes them wider.
    pub(in crate::dispatch) limits: Limits,
    pub(in crate::dispatch) lenient: bool,
    pub(in crate::dispatch) logs_content: bool,
    /// Outermost first.
    pub(in crate::dispatch) middleware: Vec<Arc<dyn Middleware<C>>>,
    pub(in crate::dispatch) policies: Vec<Arc<dyn Hook<C>>>,
    pub(in crate::dispatch) approver: Option<Arc<dyn Hook<C>>>,
    pub(in crate::dispatch) identity: Option<Arc<dyn Identify<C>>>,
    pub(in crate::dispatch) store: Arc<dyn OnceStore>,
    /// Whether the application has set any of these.
    pub(super) is_changed: bool,
}

impl<C> Default for Settings<C> {
    fn default() -> Self {
        Self {
            outer_limits: Limits::default(),
            limits: Limits::default(),
            lenient: false,
            logs_content: false,
            middleware: Vec::new(),
            policies: Vec::new(),
            approver: None,
            identity: None,
            store: default_store(),
            is_changed: false,
        }
    }
}

// Deriving this would ask for `C: Clone`.
impl<C> Clone for Settings<C> {
    fn clone(&self) -> Self {
        Self {
            middleware: self.middleware.clone(),
            policies: self.policies.clone(),
            approver: self.approver.clone(),
            identity: self.identity.clone(),
            store: self.store.clone(),
            ..*self
        }
    }
}
