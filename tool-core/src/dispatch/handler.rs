//! The seam between a registry and the code of one tool.

use std::sync::Arc;

use super::{Call, Content, ToolError, key};
use crate::arguments::Arguments;
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// A handler that has its arguments. It does nothing until it is polled.
pub type Running<'a> = BoxFuture<'a, Result<Content, ToolError>>;

/// Builds the typed arguments, and then the handler's future. Without a context, the arguments are only checked.
pub type Start<S, C> = for<'a> fn(&'a S, &mut Invocation<'a>, Option<&'a C>) -> Option<Running<'a>>;

pub(super) trait Starter<C>: MaybeSend + MaybeSync {
    fn start<'a>(
        &'a self,
        invocation: &mut Invocation<'a>,
        context: Option<&'a C>,
    ) -> Option<Running<'a>>;
}

/// A function, with the instance that it is a method of.
pub(crate) struct Method<S, C>(pub(crate) Arc<S>, pub(crate) Start<S, C>);

impl<S: MaybeSend + MaybeSync, C> Starter<C> for Method<S, C> {
    fn start<'a>(
        &'a self,
        invocation: &mut Invocation<'a>,
        context: Option<&'a C>,
    ) -> Option<Running<'a>> {
        self.1(&self.0, invocation, context)
    }
}

pub(crate) struct Handler<C>(Need<C>);

enum Need<C> {
    /// It fits a registry with any context.
    Nothing(Arc<dyn Starter<()>>),
    Context(Arc<dyn Starter<C>>),
}

impl<C> Handler<C> {
    pub(crate) fn plain<S: MaybeSend + MaybeSync + 'static>(method: Method<S, ()>) -> Self {
        Self(Need::Nothing(Arc::new(method)))
    }

    pub(crate) fn contextual<S: MaybeSend + MaybeSync + 'static>(method: Method<S, C>) -> Self
    where
        C: 'static,
    {
        Self(Need::Context(Arc::new(method)))
    }

    #[inline]
    pub(super) fn start<'a>(
        &'a self,
        invocation: &mut Invocation<'a>,
        context: Option<&'a C>,
    ) -> Option<Running<'a>> {
        match &self.0 {
            Need::Nothing(starter) => starter.start(invocation, context.map(|_| &())),
            Need::Context(starter) => starter.start(invocation, context),
        }
    }
}

impl Handler<()> {
    pub(super) fn for_context<C>(self) -> Handler<C> {
        let (Need::Nothing(starter) | Need::Context(starter)) = self.0;
        Handler(Need::Nothing(starter))
    }
}

impl<C> Clone for Handler<C> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            Need::Nothing(starter) => Need::Nothing(starter.clone()),
            Need::Context(starter) => Need::Context(starter.clone()),
        })
    }
}

/// What a handler is built from.
pub struct Invocation<'a> {
    /// The tool's parameters.
    pub arguments: Arguments<'a>,
    /// Where serializing the result may stop.
    pub max_result_bytes: usize,
    pub(super) call: &'a Call,
    pub(super) tool: &'a str,
    pub(super) scope: Option<&'a str>,
}

impl Invocation<'_> {
    /// The value of a `#[call]` parameter.
    pub fn info(&self) -> CallInfo {
        let key = self
            .scope
            .map(|scope| key::of_call(scope, self.tool, self.arguments.document));
        CallInfo {
            call: self.call.clone(),
            key,
        }
    }
}

/// What a handler can know about its own call. Take it as `#[call] call: &CallInfo`.
///
/// ```
/// use tool_core::{CallInfo, tool};
///
/// #[tool(description = "Charge the customer's card.", once)]
/// async fn charge(#[call] call: &CallInfo, cents: u32) -> String {
///     format!("POST /charges with Idempotency-Key: {:?}", call.idempotency_key())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct CallInfo {
    call: Call,
    key: Option<String>,
}

impl CallInfo {
    /// The provider's id for the call. Providers reuse ids, so it is no key.
    pub fn id(&self) -> &str {
        self.call.id()
    }

    /// 64 hexadecimal digits that are the same for equal arguments to this tool in this
    /// [scope](crate::Registry::scoped), in every process.
    ///
    /// A `once` tool and a resumed call always have one. Any other call has one only in a scope.
    pub fn idempotency_key(&self) -> Option<&str> {
        self.key.as_deref()
    }
}
