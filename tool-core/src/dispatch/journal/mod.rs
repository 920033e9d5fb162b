//! What a conversation knows of its `once` calls.
//!
//! A request lasts from a user's message until the model has answered it, and its equal calls have one key. Each
//! request has a random scope of its own, until one may have been broken off. The store may then hold calls that the
//! conversation never saw, so that scope is kept for good, and their repeats find them. A new call is told from an old
//! one by how many earlier requests have seen an equal call to its end.

mod inherited;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use self::inherited::EarlierScope;
pub(crate) use self::inherited::{UnknownCalls, inherited_effect};
use super::{ErrorKind, key};

/// What names a `once` call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Keys {
    /// The same for all equal calls of one user. It is empty where no conversation can hear of the call.
    pub(super) fingerprint: String,
    /// Where the store has it. It is empty if an earlier format did not record that.
    pub(super) store: String,
    /// What the handler is given, each time that it runs.
    pub(super) idempotency: String,
    /// The scope of its first run, and how many equal calls that scope had had. Without a scope it is not counted.
    pub(super) scope: String,
    pub(super) count: u64,
}

/// What an outcome says of a `once` call that has begun.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub(super) keys: Keys,
    pub(super) news: News,
}

impl Effect {
    pub(super) fn is_unknown(&self) -> bool {
        !matches!(self.news, News::Known { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum News {
    Known {
        /// `None` for a success.
        error: Option<ErrorKind>,
        /// Whether this is the call's first run, and not a repeat of one that may be an earlier request's.
        is_first: bool,
    },
    Unknown,
    /// It is unknown, and a repeat is told to check first.
    CheckFirst,
}

/// A call whose outcome one result has made known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KnownCall {
    pub(crate) keys: Keys,
    pub(crate) is_first: bool,
}

/// A call of this request, or one of an earlier request whose outcome is still unknown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) keys: Keys,
    /// The text that reached the conversation, and whether it is an error's. Until then the outcome is unknown.
    pub(super) result: Option<(String, bool)>,
    /// Whether it began in an earlier request.
    pub(super) is_carried: bool,
    warning: Warning,
}

/// Whether the model was told to check first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Warning {
    NotGiven,
    Given,
    /// The user has written since.
    Answered,
}

impl Record {
    fn unknown(keys: Keys) -> Self {
        Self {
            keys,
            result: None,
            is_carried: false,
            warning: Warning::NotGiven,
        }
    }

    pub(super) fn may_run_again(&self) -> bool {
        self.is_carried && self.warning == Warning::Answered
    }
}

/// What has happened to the requests of one scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Past {
    #[default]
    Unbroken,
    /// This is a copy that was made during a request, and the original may have gone further.
    Copied,
    /// A message or an edit came during a request.
    Interrupted,
}

/// It is stored with the conversation, so its members may be added to but not changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Journal {
    /// It is drawn when a registry or a copy first needs it. While it is empty, no call can have run in it.
    scope: String,
    /// How many earlier requests have had this scope.
    requests: u64,
    /// Whether a request waits for its answer.
    is_open: bool,
    past: Past,
    /// By fingerprint.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    records: BTreeMap<String, Record>,
    /// By fingerprint, how many earlier requests of this scope have seen such a call to its end.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    counts: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    earlier_scopes: Vec<EarlierScope>,
}

/// What the conversation tells its journal.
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

    fn mark(&mut self, past: Past) {
        if !self.scope.is_empty() {
            self.past = self.past.max(past);
        }
    }
}

/// What a registry asks of the journal.
impl Journal {
    pub(super) fn scope(&mut self) -> &str {
        if self.scope.is_empty() {
            self.scope = key::random();
        }
        &self.scope
    }

    /// A scope that is this request's alone, for the idempotency keys of tools whose calls are not counted.
    pub(super) fn request_scope(&mut self) -> String {
        key::counted(self.scope().to_owned(), self.requests)
    }

    pub(super) fn was_interrupted(&self) -> bool {
        self.past == Past::Interrupted
    }

    pub(super) fn record(&self, fingerprint: &str) -> Option<Record> {
        self.records.get(fingerprint).cloned()
    }

    /// How many keys of such calls the earlier requests in `scope` have used up.
    pub(super) fn count(&self, fingerprint: &str, scope: &str) -> u64 {
        let count = self.counts.get(fingerprint).filter(|_| scope == self.scope);
        count.copied().unwrap_or_default()
    }

    /// A handler is about to run. This gives the record that it replaces.
    pub(super) fn begin(&mut self, keys: Keys) -> Option<Record> {
        let fingerprint = keys.fingerprint.clone();
        self.records.insert(fingerprint, Record::unknown(keys))
    }

    /// Undoes [`begin`](Self::begin), because the handler had no effect.
    pub(super) fn undo(&mut self, fingerprint: &str, replaced: Option<Record>) {
        self.records.remove(fingerprint);
        let replaced = replaced.map(|record| (fingerprint.to_owned(), record));
        self.records.extend(replaced);
    }
}

/// A journal that a conversation shares with the registries that run its calls, so that it is up to date whenever a
/// run is dropped. A clone shares nothing with its original.
#[derive(Debug, Default)]
pub(crate) struct SharedJournal(Arc<Mutex<Journal>>);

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

    pub(super) fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Journal> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for SharedJournal {
    fn clone(&self) -> Self {
        Self::new(self.copy())
    }
}
