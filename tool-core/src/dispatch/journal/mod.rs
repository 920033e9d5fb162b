//! What a conversation knows of its `once` calls.
//!
//! A request lasts from a user's message until the model has answered it, and its equal calls have one key. Each
//! request has a random scope of its own, until one may have been broken off. The store may then hold calls that the
//! conversation never saw, so that scope is kept for good, and their repeats find them. A new call is told from an old
//! one by how many earlier requests have seen an equal call to its end.

mod earlier;
mod history;
mod inherited;
mod witness;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use self::earlier::EarlierScope;
pub(crate) use self::history::KnownCall;
pub(crate) use self::inherited::{UnknownCalls, inherited_effect};
use super::effects::{Effect, Keys, News};
use super::key;

/// A call of this request, or one of an earlier request whose outcome is still unknown.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Record {
    keys: Keys,
    /// The text that reached the conversation, and whether it is an error's. Until then the outcome is unknown.
    result: Option<(String, bool)>,
    /// Whether it began in an earlier request.
    is_carried: bool,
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

    fn may_run_again(&self) -> bool {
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

impl Journal {
    fn scope(&mut self) -> &str {
        if self.scope.is_empty() {
            self.scope = key::random();
        }
        &self.scope
    }

    fn record(&self, fingerprint: &str) -> Option<Record> {
        self.records.get(fingerprint).cloned()
    }

    /// A handler is about to run. This gives the record that it replaces.
    fn begin(&mut self, keys: Keys) -> Option<Record> {
        let fingerprint = keys.fingerprint.clone();
        self.records.insert(fingerprint, Record::unknown(keys))
    }
}

/// A journal that a conversation shares with the registries that run its calls, so that it is up to date whenever a
/// run is dropped. A clone shares nothing with its original.
#[derive(Debug, Default)]
pub(crate) struct SharedJournal(Arc<Mutex<Journal>>);

impl SharedJournal {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Journal> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
