//! What a conversation tells its journal.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::{Effect, Journal, Keys, News, Past, Record, SharedJournal, Warning};

/// A call whose outcome one result has made known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KnownCall {
    pub(crate) keys: Keys,
    pub(crate) is_first: bool,
}

impl Journal {
    /// The user has written.
    pub(crate) fn hear(&mut self) {
        for record in self.records.values_mut() {
            if record.warning == Warning::Given {
                record.warning = Warning::Answered;
            }
        }
        if self.is_open {
            self.mark(Past::Interrupted);
        } else {
            self.begin_request();
        }
    }

    fn begin_request(&mut self) {
        self.is_open = true;
        self.requests = self.requests.saturating_add(1);
        for (fingerprint, mut record) in std::mem::take(&mut self.records) {
            if record.result.is_some() {
                self.use_up(&record.keys);
            } else {
                record.is_carried = true;
                self.records.insert(fingerprint, record);
            }
        }
        if self.past == Past::Unbroken {
            self.scope.clear();
            self.requests = 0;
            self.counts.clear();
        }
    }

    /// Lets the next equal call have a new key.
    fn use_up(&mut self, keys: &Keys) {
        let count = self.counts.entry(keys.fingerprint.clone()).or_default();
        if keys.scope == self.scope || keys.store.is_empty() {
            *count = keys.count.saturating_add(1).max(*count);
        }
    }

    /// The model has replied, with its answer or with more to do.
    pub(crate) fn note_reply(&mut self, is_answer: bool) {
        self.is_open = !is_answer;
    }

    /// The application has written in the model's name. That ends a request only if nothing can have run for it, as
    /// in the examples at the start of a conversation.
    pub(crate) fn note_own_reply(&mut self) {
        self.is_open &= !self.scope.is_empty();
    }

    /// An outcome has reached the conversation as this text. This gives the call, if that makes it known.
    pub(crate) fn learn(
        &mut self,
        effect: &Effect,
        text: &str,
        is_error: bool,
    ) -> Option<KnownCall> {
        let keys = &effect.keys;
        if keys.fingerprint.is_empty() {
            return None;
        }
        let record = self.records.entry(keys.fingerprint.clone());
        let record = record.or_insert_with(|| Record::unknown(keys.clone()));
        if record.result.is_some() {
            return None;
        }
        if record.keys != *keys || !effect.is_unknown() {
            *record = Record::unknown(keys.clone());
        }
        match effect.news {
            News::Known { is_first, .. } => {
                record.result = Some((text.to_owned(), is_error));
                let keys = keys.clone();
                return Some(KnownCall { keys, is_first });
            }
            News::CheckFirst => record.warning = Warning::Given,
            News::Unknown => {}
        }
        None
    }

    /// Turns were removed from the end. `is_reopened` says that the last request of those that stay has no answer.
    pub(crate) fn note_truncation(&mut self, is_reopened: bool) {
        // The warning may be among them, and the call may have begun in the request that is open again.
        for record in self.records.values_mut() {
            record.warning = Warning::NotGiven;
            record.is_carried &= !is_reopened;
        }
        self.is_open |= is_reopened;
        if self.is_open {
            self.mark(Past::Interrupted);
        }
    }

    /// A result belongs to a request that an edit has opened again.
    pub(crate) fn recall(&mut self, keys: &Keys, text: &str, is_error: bool) {
        let known = || Record {
            result: Some((text.to_owned(), is_error)),
            ..Record::unknown(keys.clone())
        };
        let record = self.records.entry(keys.fingerprint.clone());
        record.or_insert_with(known);
    }

    /// An edit has removed a result, and not undone its call.
    pub(crate) fn forget(&mut self, keys: &Keys) {
        match self.record(&keys.fingerprint) {
            // An equal call that is unknown already holds its repeats back, and must not lose its keys.
            Some(record) if record.result.is_none() => return,
            Some(record) => self.use_up(&record.keys),
            None => {}
        }
        self.begin(keys.clone());
    }

    /// Whether there is nothing to store.
    pub(crate) fn is_blank(&self) -> bool {
        self.scope.is_empty() && self.records.is_empty()
    }

    pub(super) fn mark(&mut self, past: Past) {
        if !self.scope.is_empty() {
            self.past = self.past.max(past);
        }
    }
}

impl SharedJournal {
    pub(crate) fn new(journal: Journal) -> Self {
        Self(Arc::new(Mutex::new(journal)))
    }

    /// The journal, to be stored or cloned.
    pub(crate) fn copy(&self) -> Journal {
        let mut journal = self.lock();
        if !journal.is_open {
            return journal.clone();
        }
        // Copies of one request must agree on its scope.
        journal.scope();
        let mut copy = journal.clone();
        copy.mark(Past::Copied);
        copy
    }
}

impl Clone for SharedJournal {
    fn clone(&self) -> Self {
        Self::new(self.copy())
    }
}
