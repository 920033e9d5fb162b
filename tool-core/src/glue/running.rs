//! The future of an `async` tool, with the conversion of its output.

use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::output::Converted;

pin_project! {
    /// Awaits a tool's future, and converts its output.
    ///
    /// An `async` block would hold the arguments twice more, and copying them is a twentieth of a nested call's time.
    pub struct Converting<F, C> {
        #[pin]
        future: F,
        max_bytes: usize,
        convert: C,
    }
}

impl<F: Future, C: Fn(F::Output, usize) -> Converted> Converting<F, C> {
    #[inline]
    pub fn new(future: F, max_bytes: usize, convert: C) -> Self {
        Self {
            future,
            max_bytes,
            convert,
        }
    }
}

impl<F: Future, C: Fn(F::Output, usize) -> Converted> Future for Converting<F, C> {
    type Output = Converted;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let polled = this.future.poll(context);
        polled.map(|output| (this.convert)(output, *this.max_bytes))
    }
}
