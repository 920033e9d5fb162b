//! What a conversation knows of its `once` calls.
//!
//! A request lasts from a user's message until the model has answered it, and its equal calls have one key. Each
//! request has a random scope of its own, until one may have been broken off. The store may then hold calls that the
//! conversation never saw, so that scope is kept for good, and their repeats find them. A new call is told from an old
//! one by how many earlier requests have seen an equal call to its end.

mod earlier;
#[cfg(feature = "conversation")]
mod history;
#[cfg(feature = "conversation")]
mod inherited;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use self::earlier::EarlierScope;
#[cfg(feature = "conversation")]
pub(crate) use self::{
    history::KnownCall,
    inherited::{UnknownCalls, inherited_effect},
};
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
    pub(super) fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Journal> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
