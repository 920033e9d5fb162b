//! What a run tells its observers.

use super::Attempt;
use crate::platform::MaybeSend;
use crate::provider::Progress;
use crate::{Call, Outcome};

/// What a run tells its [observers](crate::runner::Run::on_event). It is for display: nothing runs because of an event.
///
/// It serializes as its [`OwnedEvent`](super::OwnedEvent) does.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// More of the model's text. A reply that is not streamed gives all of its text at once.
    Text(&'a str),
    /// More of the model's reasoning, or of its summary.
    Reasoning(&'a str),
    /// A call that is still being streamed has begun or has grown, or the provider runs a tool of its own.
    Drafting(Progress<'a>),
    /// What was streamed since the last `Attempt` does not enter the conversation, so take it off the screen.
    Retracted,
    /// A request has got its reply, or has failed.
    Attempt(&'a Attempt),
    /// A call is about to be checked and run. Its `Finished` follows, even if the run is dropped.
    Started(&'a Call),
    /// A running tool has [reported](crate::CallInfo::progress) its progress.
    Progress {
        /// The call that it is running.
        call: &'a Call,
        /// What it said.
        message: &'a str,
    },
    /// A call has its outcome, or [waits](Outcome::deferred) for a decision.
    Finished(&'a Outcome),
}

impl<'a> From<Progress<'a>> for Event<'a> {
    fn from(progress: Progress<'a>) -> Self {
        match progress {
            Progress::Text(text) => Self::Text(text),
            Progress::Reasoning(text) => Self::Reasoning(text),
            other => Self::Drafting(other),
        }
    }
}

trait Observer: FnMut(Event<'_>) + MaybeSend {}

impl<F: FnMut(Event<'_>) + MaybeSend> Observer for F {}

#[derive(Default)]
pub(super) struct Observers<'a>(Vec<Box<dyn Observer + 'a>>);

impl<'a> Observers<'a> {
    pub(super) fn add(&mut self, observer: impl FnMut(Event<'_>) + MaybeSend + 'a) {
        self.0.push(Box::new(observer));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn emit(&mut self, event: Event<'_>) {
        // A dropped run still emits events. If an observer's panic dropped it, a second panic would abort the process.
        if std::thread::panicking() {
            return;
        }
        for observer in &mut self.0 {
            observer(event);
        }
    }
}
