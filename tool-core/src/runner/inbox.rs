//! What running tools tell their run: their progress, and what their own requests cost.
//!
//! It is also how `read_result` reaches the conversation of the run that calls it, how an output tool hands over its
//! arguments, and how a nested run finds its caller's account.

use std::any::Any;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use super::account::Account;
use super::paging::Pages;
use super::{Attempt, Ledger};
use crate::dispatch::Reporter;
use crate::{Call, CallInfo};

/// Holds notes until the run reads them. A tool can write from any thread, but only the run may call its observers.
pub(super) struct Inbox {
    wants_progress: bool,
    pub(super) pages: Option<Pages>,
    pub(super) account: Arc<Account>,
    state: Mutex<Mail>,
}

#[derive(Default)]
struct Mail {
    notes: Vec<Note>,
    reader: Option<Waker>,
    submitted: Option<Call>,
    is_closed: bool,
}

pub(super) enum Note {
    Progress { call: Call, message: String },
    Attempt(Attempt),
}

impl Inbox {
    pub(super) fn new(wants_progress: bool, pages: Option<Pages>, account: Arc<Account>) -> Self {
        Self {
            wants_progress,
            pages,
            account,
            state: Mutex::default(),
        }
    }

    /// The inbox of the run that made this call, if a run did.
    pub(super) fn of(call: &CallInfo) -> Option<&Self> {
        let reporter: &dyn Any = call.reporter()?;
        reporter.downcast_ref()
    }

    /// Wakes `reader` when the next note comes.
    pub(super) fn register(&self, reader: &Waker) {
        self.state().reader = Some(reader.clone());
    }

    pub(super) fn take_notes(&self) -> Vec<Note> {
        mem::take(&mut self.state().notes)
    }

    /// Drops later notes, which a task that outlives its call could otherwise pile up. Gives an output tool's call.
    pub(super) fn close(&self) -> Option<Call> {
        let mut state = self.state();
        state.is_closed = true;
        state.submitted.take()
    }

    pub(super) fn submit(&self, submitted: Call) {
        self.state().submitted = Some(submitted);
    }

    pub(super) fn add_attempt(&self, attempt: &Attempt) {
        self.post(Note::Attempt(Attempt {
            is_nested: true,
            ..attempt.clone()
        }));
    }

    fn post(&self, note: Note) {
        let mut state = self.state();
        if state.is_closed {
            return;
        }
        state.notes.push(note);
        let reader = state.reader.take();
        drop(state);
        if let Some(reader) = reader {
            reader.wake();
        }
    }

    fn state(&self) -> MutexGuard<'_, Mail> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reporter for Inbox {
    fn progress(&self, call: &Call, message: &str) {
        if self.wants_progress {
            self.post(Note::Progress {
                call: call.clone(),
                message: message.to_owned(),
            });
        }
    }
}

impl CallInfo {
    /// Adds the attempts of a model that this tool has asked to the calling run's ledger, so that its limits hold.
    ///
    /// Prefer [`Run::bill_to`](crate::runner::Run::bill_to), which keeps the caller's limits while the nested run lasts, and
    /// also counts one that fails or is dropped. Outside a run, this does nothing.
    pub fn add_ledger(&self, ledger: &Ledger) {
        let Some(inbox) = Inbox::of(self) else {
            return;
        };
        for attempt in ledger.attempts() {
            inbox.account.charge(attempt);
            inbox.add_attempt(attempt);
        }
    }
}
