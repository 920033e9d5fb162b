//! The seam between a registry and the code of one tool.

use std::sync::Arc;

use super::{Call, CallInfo, Content, ToolError};
use crate::arguments::{Arguments, Builder};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// The future of an `async` handler.
pub type Running<'a> = BoxFuture<'a, Result<Content, ToolError>>;

/// Builds the typed arguments, and gives [`Launch::with`] a closure that calls the handler with them.
pub type Start<S, C> =
    for<'a> fn(&'a S, &mut Arguments<'a>, Launch<'_, '_, 'a, C>) -> Option<Running<'a>>;

/// A handler with its typed arguments. An `async` one gives its future, and a plain one runs at once and hands its
/// result to [`Invocation::finish`].
pub trait Bound<'a, C: 'a>:
    FnOnce(&mut Invocation<'_>, &'a C) -> Option<Running<'a>> + MaybeSend + 'a
{
}

impl<'a, C: 'a, F> Bound<'a, C> for F where
    F: FnOnce(&mut Invocation<'_>, &'a C) -> Option<Running<'a>> + MaybeSend + 'a
{
}

/// A handler that holds its typed arguments while the guards decide.
pub(crate) type Ready<'a, C> = Box<dyn Bound<'a, C>>;

/// When a handler is called, once its arguments are built.
pub enum Launch<'l, 'i, 'a, C> {
    /// At once, since no guard applies.
    Now(&'l mut Invocation<'i>, &'a C),
    /// After the guards. Until then it is kept here.
    Later(&'l mut Option<Ready<'a, C>>),
}

impl<'a, C> Launch<'_, '_, 'a, C> {
    /// Calls the handler, or keeps it.
    #[inline]
    pub fn with(
        self,
        handler: impl FnOnce(&mut Invocation<'_>, &'a C) -> Option<Running<'a>> + MaybeSend + 'a,
    ) -> Option<Running<'a>> {
        match self {
            Self::Now(invocation, context) => handler(invocation, context),
            Self::Later(ready) => {
                *ready = Some(Box::new(handler));
                None
            }
        }
    }
}

/// A function, with the instance that it is a method of.
pub(crate) struct Method<S, C>(pub(crate) Arc<S>, pub(crate) Start<S, C>);

/// A [`Method`] without the type of its instance.
trait AnyMethod<C>: MaybeSend + MaybeSync {
    fn start<'a>(
        &'a self,
        arguments: &mut Arguments<'a>,
        launch: Launch<'_, '_, 'a, C>,
    ) -> Option<Running<'a>>;

    fn has_state(&self) -> bool;
}

impl<S: MaybeSend + MaybeSync, C> AnyMethod<C> for Method<S, C> {
    fn start<'a>(
        &'a self,
        arguments: &mut Arguments<'a>,
        launch: Launch<'_, '_, 'a, C>,
    ) -> Option<Running<'a>> {
        let Self(instance, start) = self;
        start(instance, arguments, launch)
    }

    fn has_state(&self) -> bool {
        size_of::<S>() > 0 || size_of::<C>() > 0
    }
}

pub(crate) struct Handler<C>(HandlerKind<C>);

enum HandlerKind<C> {
    /// It takes no context, so it fits any registry.
    Plain(Arc<dyn AnyMethod<()>>),
    Contextual(Arc<dyn AnyMethod<C>>),
    /// There is no code, since the application answers the calls.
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

    /// Whether its context, its `self` or its closure holds anything, which may belong to one user.
    pub(super) fn has_state(&self) -> bool {
        match &self.0 {
            HandlerKind::Plain(method) => method.has_state(),
            HandlerKind::Contextual(method) => method.has_state(),
            HandlerKind::External => false,
        }
    }

    #[inline]
    pub(super) fn is_external(&self) -> bool {
        matches!(self.0, HandlerKind::External)
    }

    /// Builds the typed arguments, and calls the handler with them.
    #[inline]
    pub(super) fn start<'a>(
        &'a self,
        arguments: &mut Arguments<'a>,
        invocation: &mut Invocation<'_>,
        context: &'a C,
    ) -> Option<Running<'a>> {
        match &self.0 {
            HandlerKind::Plain(method) => method.start(arguments, Launch::Now(invocation, &())),
            HandlerKind::Contextual(method) => {
                method.start(arguments, Launch::Now(invocation, context))
            }
            HandlerKind::External => None,
        }
    }

    /// Builds the typed arguments, for a handler that is called later.
    pub(super) fn prepare<'a>(&'a self, arguments: &mut Arguments<'a>) -> Option<Ready<'a, C>> {
        match &self.0 {
            HandlerKind::Plain(method) => {
                let ready = prepare(&**method, arguments)?;
                Some(Box::new(|invocation, _| ready(invocation, &())))
            }
            HandlerKind::Contextual(method) => prepare(&**method, arguments),
            HandlerKind::External => Some(Box::new(|_, _| None)),
        }
    }
}

fn prepare<'a, C>(
    method: &'a dyn AnyMethod<C>,
    arguments: &mut Arguments<'a>,
) -> Option<Ready<'a, C>> {
    let mut ready = None;
    method.start(arguments, Launch::Later(&mut ready));
    ready
}

impl<C> Builder for Handler<C> {
    fn build<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.prepare(arguments);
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
    /// The call that runs, after middleware and any edit.
    fn call(&self) -> &Call;

    fn info(&self) -> CallInfo;
}

/// What a handler is called with, besides its arguments and its context.
pub struct Invocation<'a> {
    /// Where serializing the result may stop.
    pub max_result_bytes: usize,
    pub(super) source: &'a dyn CallSource,
    pub(super) result: Option<Result<Content, ToolError>>,
}

impl Invocation<'_> {
    /// The value of a `#[call]` parameter.
    pub fn info(&self) -> CallInfo {
        self.source.info()
    }

    pub(crate) fn call(&self) -> &Call {
        self.source.call()
    }

    /// Takes the result of a handler that is not `async`, which saves boxing a future for it.
    #[inline]
    pub fn finish<'a>(&mut self, result: Result<Content, ToolError>) -> Option<Running<'a>> {
        self.result = Some(result);
        None
    }
}
