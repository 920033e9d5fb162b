//! The seam between a registry and the code of one tool.

use std::sync::Arc;

use super::{CallInfo, Content, ToolError};
use crate::arguments::Arguments;
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// The future of an `async` handler.
pub type Running<'a> = BoxFuture<'a, Result<Content, ToolError>>;

/// Builds the typed arguments. Without a context, that only checks them.
///
/// A context is given once every guard has passed. An `async` handler then returns its future, and a plain one runs at
/// once and hands its result to [`Invocation::finish`].
pub type Start<S, C> = for<'a> fn(&'a S, &mut Invocation<'a>, Option<&'a C>) -> Option<Running<'a>>;

/// A function, with the instance that it is a method of.
pub(crate) struct Method<S, C>(pub(crate) Arc<S>, pub(crate) Start<S, C>);

/// A [`Method`] without the type of its instance.
trait AnyMethod<C>: MaybeSend + MaybeSync {
    fn start<'a>(
        &'a self,
        invocation: &mut Invocation<'a>,
        context: Option<&'a C>,
    ) -> Option<Running<'a>>;
}

impl<S: MaybeSend + MaybeSync, C> AnyMethod<C> for Method<S, C> {
    fn start<'a>(
        &'a self,
        invocation: &mut Invocation<'a>,
        context: Option<&'a C>,
    ) -> Option<Running<'a>> {
        let Self(instance, start) = self;
        start(instance, invocation, context)
    }
}

pub(crate) struct Handler<C>(HandlerKind<C>);

enum HandlerKind<C> {
    /// It takes no context, so it fits any registry.
    Plain(Arc<dyn AnyMethod<()>>),
    Contextual(Arc<dyn AnyMethod<C>>),
    /// There is no code, since the host answers the calls.
    External,
}

impl<C> Handler<C> {
    pub(crate) fn plain<S: MaybeSend + MaybeSync + 'static>(method: Method<S, ()>) -> Self {
        Self(HandlerKind::Plain(Arc::new(method)))
    }

    pub(crate) fn contextual<S: MaybeSend + MaybeSync + 'static>(method: Method<S, C>) -> Self
    where
        C: 'static,
    {
        Self(HandlerKind::Contextual(Arc::new(method)))
    }

    pub(crate) fn external() -> Self {
        Self(HandlerKind::External)
    }

    /// Whether it gets a context that can differ from one caller to the next.
    pub(super) fn takes_context(&self) -> bool {
        // `TypeId` would ask for `C: 'static`. A context without a size holds nothing, so all callers are alike.
        matches!(self.0, HandlerKind::Contextual(_)) && size_of::<C>() > 0
    }

    #[inline]
    pub(super) fn is_external(&self) -> bool {
        matches!(self.0, HandlerKind::External)
    }

    #[inline]
    pub(super) fn start<'a>(
        &'a self,
        invocation: &mut Invocation<'a>,
        context: Option<&'a C>,
    ) -> Option<Running<'a>> {
        match &self.0 {
            HandlerKind::Plain(method) => method.start(invocation, context.map(|_| &())),
            HandlerKind::Contextual(method) => method.start(invocation, context),
            HandlerKind::External => None,
        }
    }
}

impl Handler<()> {
    pub(super) fn for_context<C>(self) -> Handler<C> {
        match self.0 {
            HandlerKind::Plain(method) | HandlerKind::Contextual(method) => {
                Handler(HandlerKind::Plain(method))
            }
            HandlerKind::External => Handler::external(),
        }
    }
}

impl<C> Clone for Handler<C> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            HandlerKind::Plain(method) => HandlerKind::Plain(method.clone()),
            HandlerKind::Contextual(method) => HandlerKind::Contextual(method.clone()),
            HandlerKind::External => HandlerKind::External,
        })
    }
}

/// Makes a [`CallInfo`] on demand, since few handlers take one and its key costs a hash.
pub(super) trait CallSource {
    fn info(&self) -> CallInfo;
}

/// What a handler is built from.
pub struct Invocation<'a> {
    /// The tool's parameters.
    pub arguments: Arguments<'a>,
    /// Where serializing the result may stop.
    pub max_result_bytes: usize,
    pub(super) source: &'a dyn CallSource,
    pub(super) result: Option<Result<Content, ToolError>>,
}

impl<'a> Invocation<'a> {
    /// The value of a `#[call]` parameter.
    pub fn info(&self) -> CallInfo {
        self.source.info()
    }

    /// Takes the result of a handler that is not `async`, which saves boxing a future for it.
    #[inline]
    pub fn finish(&mut self, result: Result<Content, ToolError>) -> Option<Running<'a>> {
        self.result = Some(result);
        None
    }
}
