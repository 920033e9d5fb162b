//! Whether a function that is not `async` returns its output, or a future of it. Autoref tells the two apart.

use std::future::{Ready, ready};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use super::output::Converted;
use super::{Converting, TypeOf};
use crate::dispatch::{Invocation, Running};
use crate::platform::MaybeSend;

choice!(IsFuture::__tool_timing for <F: Future>[&TypeOf<F>] => Later);
choice!(IsValue::__tool_timing for <T>[TypeOf<T>] => Now);

impl Later {
    pub fn is_blocking(self) -> bool {
        false
    }

    pub fn output_type<F: Future>(self, _: TypeOf<F>) -> TypeOf<F::Output> {
        TypeOf::NEW
    }

    #[inline]
    pub fn start<F, C>(self, future: F, max_bytes: usize, convert: C) -> Converting<F, C>
    where
        F: Future,
        C: Fn(F::Output, usize) -> Converted,
    {
        Converting::new(future, max_bytes, convert)
    }
}

impl Now {
    pub fn is_blocking(self) -> bool {
        true
    }

    pub fn output_type<T>(self, output: TypeOf<T>) -> TypeOf<T> {
        output
    }

    #[inline]
    pub fn start<T, C>(self, output: T, max_bytes: usize, convert: C) -> Ready<Converted>
    where
        C: Fn(T, usize) -> Converted,
    {
        ready(convert(output, max_bytes))
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool's future must be `Send`, since a call may move between threads",
    label = "is not `Send`",
    note = "add `+ Send` to the future's type"
)]
pub trait Drives<'a, F> {
    /// Takes what `start` gave.
    fn drive(self, future: F, call: &mut Invocation) -> Option<Running<'a>>;
}

#[diagnostic::do_not_recommend]
impl<'a, F: Future<Output = Converted> + MaybeSend + 'a> Drives<'a, F> for Later {
    #[inline]
    fn drive(self, future: F, _: &mut Invocation) -> Option<Running<'a>> {
        Some(Box::pin(future))
    }
}

/// The result is taken at once, which saves boxing a future.
#[diagnostic::do_not_recommend]
impl<'a, F: Future<Output = Converted>> Drives<'a, F> for Now {
    #[inline]
    fn drive(self, future: F, call: &mut Invocation) -> Option<Running<'a>> {
        match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => call.finish(result),
            Poll::Pending => unreachable!("a plain function has nothing to wait for"),
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "`timeout` cannot stop a plain `fn`",
    label = "needs a function that is `async` or returns a future",
    note = "write `async fn` and await the blocking work on another thread, as with `tokio::task::spawn_blocking`, or remove `timeout`"
)]
pub trait Stoppable: Sized {
    fn can_stop(self) {}
}

#[diagnostic::do_not_recommend]
impl Stoppable for Later {}
