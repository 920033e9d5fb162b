//! Running user code so that a panic or a missed deadline becomes an error.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_timer::Delay;

use super::batch::Slot;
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

/// Makes a future with user code, and runs it under a deadline.
pub(super) async fn supervise<'a, T>(
    make_future: impl FnOnce() -> BoxFuture<'a, T>,
    deadline: Option<Duration>,
) -> Result<T, ToolError> {
    let mut supervised = Supervised::new(catch(make_future)?, deadline, None);
    let mut output = None;
    poll_fn(|context| supervised.poll(context, |ready| output = Some(ready))).await?;
    Ok(output.expect("it was ready"))
}

/// A future under a deadline. The timer starts only if the future has to wait.
pub(super) struct Supervised<'a, T> {
    /// `None` once it has panicked or missed its deadline.
    future: Option<BoxFuture<'a, T>>,
    deadline: Option<Duration>,
    timer: Option<Delay>,
    /// The time for which other calls of its batch block the thread is not counted.
    slot: Option<&'a Slot>,
}

impl<'a, T> Supervised<'a, T> {
    #[inline]
    pub(super) fn new(
        future: BoxFuture<'a, T>,
        deadline: Option<Duration>,
        slot: Option<&'a Slot>,
    ) -> Self {
        Self {
            future: Some(future),
            deadline,
            timer: None,
            slot,
        }
    }

    /// Hands the output to `take`, once there is one. That saves moving it through the layers of `Result`.
    #[inline]
    pub(super) fn poll(
        &mut self,
        context: &mut Context<'_>,
        take: impl FnOnce(T),
    ) -> Poll<Result<(), ToolError>> {
        let future = self.future.as_mut().expect("it is not yet complete");
        let error = match catch(|| future.as_mut().poll(context).map(take)) {
            Ok(Poll::Ready(())) => return Poll::Ready(Ok(())),
            Ok(Poll::Pending) => ready!(self.poll_deadline(context)),
            Err(panic) => panic,
        };
        // Dropping an unfinished future runs user code too.
        let _ = catch(|| self.future = None);
        Poll::Ready(Err(error))
    }

    fn poll_deadline(&mut self, context: &mut Context<'_>) -> Poll<ToolError> {
        let Some(deadline) = self.deadline else {
            return Poll::Pending;
        };
        let timer = self
            .timer
            .get_or_insert_with(|| Delay::new(deadline.min(LONGEST_DELAY)));
        loop {
            ready!(Pin::new(&mut *timer).poll(context));
            let stall = self.slot.map_or(Duration::ZERO, Slot::take_stall);
            if stall.is_zero() {
                let message =
                    format!("The tool did not finish in {deadline:?}. It may have taken effect.");
                return Poll::Ready(ToolError::new(ErrorKind::Timeout, message));
            }
            *timer = Delay::new(stall);
        }
    }
}
