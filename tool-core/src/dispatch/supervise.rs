//! Running user code so that a panic or a missed deadline becomes an error.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_timer::Delay;

use super::{ErrorKind, ToolError};
use crate::platform::BoxFuture;

/// The timer adds a delay to the clock, which must not overflow. On wasm it takes 32 bits of milliseconds.
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 24 * 60 * 60);

#[inline]
pub(super) fn catch<T>(user_code: impl FnOnce() -> T) -> Result<T, ToolError> {
    catch_unwind(AssertUnwindSafe(user_code)).map_err(|payload| panicked(&*payload))
}

#[cold]
fn panicked(payload: &(dyn Any + Send)) -> ToolError {
    let message = payload
        .downcast_ref::<&str>()
        .copied()
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    ToolError::internal(format!("panicked: {}", message.unwrap_or("(not a string)")))
}

/// A future under a deadline. The timer starts only if the future has to wait.
pub(super) struct Supervised<'a, T> {
    future: Option<BoxFuture<'a, T>>,
    deadline: Option<Duration>,
    timer: Option<Delay>,
}

impl<'a, T> Supervised<'a, T> {
    #[inline]
    pub(super) fn new(future: BoxFuture<'a, T>, deadline: Option<Duration>) -> Self {
        Self {
            future: Some(future),
            deadline,
            timer: None,
        }
    }

    /// Hands the output to `take`, once there is one.
    #[inline]
    pub(super) fn poll(
        &mut self,
        context: &mut Context<'_>,
        take: impl FnOnce(T),
    ) -> Poll<Result<(), ToolError>> {
        let Self {
            future,
            deadline,
            timer,
        } = self;
        let error = match catch(|| {
            future.as_mut().map_or(Poll::Pending, |future| {
                future.as_mut().poll(context).map(take)
            })
        }) {
            Ok(Poll::Ready(())) => return Poll::Ready(Ok(())),
            Ok(Poll::Pending) => std::task::ready!(poll_deadline(*deadline, timer, context)),
            Err(panic) => panic,
        };
        // Dropping an unfinished future runs user code too.
        let _ = catch(|| *future = None);
        Poll::Ready(Err(error))
    }

    pub(super) async fn output(mut self) -> Result<T, ToolError> {
        let mut output = None;
        poll_fn(|context| self.poll(context, |ready| output = Some(ready))).await?;
        Ok(output.expect("it was ready"))
    }
}

fn poll_deadline(
    deadline: Option<Duration>,
    timer: &mut Option<Delay>,
    context: &mut Context<'_>,
) -> Poll<ToolError> {
    let Some(deadline) = deadline else {
        return Poll::Pending;
    };
    Pin::new(timer.get_or_insert_with(|| Delay::new(deadline.min(LONGEST_DELAY))))
        .poll(context)
        .map(|()| {
            ToolError::new(
                ErrorKind::Timeout,
                format!("The tool did not finish in {deadline:?}. It may have taken effect."),
            )
        })
}
