//! The scope that a conversation gives its `once` calls, and what it remembers of those whose outcome is unknown.
//!
//! Each message of the user's is a new scope, so that asking for the same thing again gets it again. A call that may
//! have taken effect must not get a fresh start that way, so it is carried from one message to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::Call;
use super::key::{self, CallKey};

/// A conversation's part in `once`. A clone shares nothing with its original.
#[derive(Debug, Default)]
pub(crate) struct TurnScope(Arc<TurnState>);

/// What a conversation shares with the registry that runs its calls, so that it is up to date whenever a run is dropped.
#[derive(Debug, Default)]
pub(super) struct TurnState {
    /// Random, and new with each message of the user's. Empty before the first.
    id: String,
    /// Whether the id has yet to be stored, cloned or given to a registry. Until then no call can have run under it.
    is_unused: AtomicBool,
    unknown: Mutex<UnknownCalls>,
}

/// The `once` calls of a conversation that may or may not have taken effect. It is stored with the conversation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct UnknownCalls {
    /// By fingerprint, which is the key that a call has in no scope.
    #[serde(default)]
    calls: BTreeMap<String, UnknownCall>,
    /// Earlier messages whose run may have been killed before it could record a call, oldest first.
    /// Each costs a `once` call a look in the store.
    #[serde(default)]
    unfinished_turns: Vec<UnfinishedTurn>,
    /// The fingerprints of the calls whose results have reached the conversation since the user's latest message.
    /// If that message stays unfinished, any other result that the store has for it was lost.
    #[serde(default)]
    delivered: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UnknownCall {
    /// The key that the handler had, and has whenever it runs again.
    idempotency_key: String,
    /// The key under which it last ran.
    store_key: String,
    stage: Stage,
    /// The call whose outcome is known but has yet to reach the host. It can still be lost in a drop.
    #[serde(skip)]
    answered: Option<Call>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    /// It began after the user's latest message.
    Begun,
    /// It began before that message.
    Carried,
    /// The model has repeated it since, and was told to check first.
    Reported,
    /// The user has written again after that, so it may run.
    Repeatable,
    /// The store had its result after all, which its repeats get until the user writes again.
    Recovered,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct UnfinishedTurn {
    id: String,
    /// The fingerprints of the calls that were delivered in it, or that have been accounted for since.
    searched: BTreeSet<String>,
}

impl UnknownCalls {
    fn add_unfinished(&mut self, id: &str, delivered: BTreeSet<String>) {
        if id.is_empty() {
            return;
        }
        self.unfinished_turns.retain(|turn| turn.id != id);
        self.unfinished_turns.push(UnfinishedTurn {
            id: id.to_owned(),
            searched: delivered,
        });
    }
}

impl TurnScope {
    /// One that was stored.
    pub(crate) fn restore(id: String, unknown: UnknownCalls) -> Self {
        Self(Arc::new(TurnState {
            id,
            is_unused: AtomicBool::new(false),
            unknown: Mutex::new(unknown),
        }))
    }

    pub(crate) fn id(&self) -> &str {
        &self.0.id
    }

    /// What has to be stored besides the id, if anything.
    pub(crate) fn unknown_calls(&self) -> Option<UnknownCalls> {
        self.mark_used();
        let unknown = self.0.lock();
        if unknown.calls.is_empty()
            && unknown.unfinished_turns.is_empty()
            && unknown.delivered.is_empty()
        {
            return None;
        }
        Some(unknown.clone())
    }

    /// Begins the scope of a new message. `is_finished` says that the model gave its last answer to the one before.
    pub(crate) fn renew(&mut self, is_finished: bool) {
        let mut unknown = self.0.lock().clone();
        let delivered = std::mem::take(&mut unknown.delivered);
        if !is_finished && !self.0.is_unused.load(Ordering::Relaxed) {
            unknown.add_unfinished(self.id(), delivered);
        }
        unknown
            .calls
            .retain(|_, call| call.stage != Stage::Recovered);
        for call in unknown.calls.values_mut() {
            call.answered = None;
            call.stage = match call.stage {
                Stage::Begun => Stage::Carried,
                Stage::Reported => Stage::Repeatable,
                other => other,
            };
        }
        *self = Self::restore(key::random(), unknown);
        self.0.is_unused.store(true, Ordering::Relaxed);
    }

    /// Returns to the scope of an earlier message, because the later ones were removed. Their calls were not undone.
    pub(crate) fn go_back_to(&mut self, id: &str) {
        let mut unknown = self.0.lock().clone();
        unknown.delivered.clear();
        for call in unknown.calls.values_mut() {
            // The message that allowed a repeat may be among those that were removed.
            if call.stage == Stage::Repeatable {
                call.stage = Stage::Carried;
            }
        }
        *self = Self::restore(id.to_owned(), unknown);
    }

    /// Notes that the latest message was removed before it had its answer. Whatever ran for it was not undone.
    pub(crate) fn leave_unfinished(&mut self) {
        self.0.lock().add_unfinished(self.id(), BTreeSet::new());
    }

    /// Notes that results were removed, so that the model no longer knows what ran.
    pub(crate) fn forget_results(&mut self) {
        self.0.lock().delivered.clear();
    }

    pub(super) fn share(&mut self) -> Arc<TurnState> {
        if self.id().is_empty() {
            self.renew(true);
        }
        self.mark_used();
        self.0.clone()
    }

    fn mark_used(&self) {
        self.0.is_unused.store(false, Ordering::Relaxed);
    }
}

impl Clone for TurnScope {
    fn clone(&self) -> Self {
        self.mark_used();
        Self::restore(self.0.id.clone(), self.0.lock().clone())
    }
}

impl TurnState {
    pub(super) fn id(&self) -> &str {
        &self.id
    }

    /// Closes the record of a call whose outcome has reached the host.
    pub(super) fn delivered(&self, answered: &Call) {
        let unknown = &mut *self.lock();
        unknown.calls.retain(|fingerprint, call| {
            if call.answered.take_if(|call| call == answered).is_none() {
                return true;
            }
            unknown.delivered.insert(fingerprint.clone());
            let was_carried = call.stage != Stage::Begun;
            call.stage = Stage::Recovered;
            was_carried
        });
    }

    fn lock(&self) -> MutexGuard<'_, UnknownCalls> {
        self.unknown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether release 0.1.0 made this id, whose ids were twice as long.
pub(super) fn is_from_first_release(turn_id: &str) -> bool {
    turn_id.len() == 64
}

/// The keys under which a call is tried.
pub(super) struct Attempt {
    pub(super) store_key: String,
    pub(super) idempotency_key: String,
    /// Whether the store's key is that of a call from an earlier message.
    pub(super) is_carried: bool,
}

/// What a conversation remembers of the calls that are equal to one. Outside a conversation it remembers nothing.
pub(super) struct TurnRecord<'a> {
    turn: Option<&'a TurnState>,
    fingerprint: String,
}

impl<'a> TurnRecord<'a> {
    pub(super) fn new(turn: Option<&'a TurnState>, key: CallKey<'_>) -> Self {
        let fingerprint = turn.map(|_| key.in_scope("")).unwrap_or_default();
        Self { turn, fingerprint }
    }

    /// The keys for a call that would have `own_key` if nothing were remembered.
    pub(super) fn attempt(&self, own_key: String) -> Attempt {
        match self.get() {
            None => Attempt {
                store_key: own_key.clone(),
                idempotency_key: own_key,
                is_carried: false,
            },
            Some(call) if call.stage == Stage::Repeatable => Attempt {
                store_key: own_key,
                idempotency_key: call.idempotency_key,
                is_carried: false,
            },
            Some(call) => Attempt {
                store_key: call.store_key,
                idempotency_key: call.idempotency_key,
                is_carried: call.stage != Stage::Begun,
            },
        }
    }

    pub(super) fn forbids_running(&self) -> bool {
        self.get()
            .is_some_and(|call| call.stage != Stage::Repeatable)
    }

    /// Records that the handler is about to run, and returns the record that this replaces.
    pub(super) fn begin(&self, attempt: &Attempt) -> Option<UnknownCall> {
        self.insert(UnknownCall {
            idempotency_key: attempt.idempotency_key.clone(),
            store_key: attempt.store_key.clone(),
            stage: Stage::Begun,
            answered: None,
        })
    }

    /// Undoes [`begin`](Self::begin), because the handler had no effect.
    pub(super) fn restore(&self, replaced: Option<UnknownCall>) {
        if let Some(call) = replaced {
            self.insert(call);
        } else if let Some(mut unknown) = self.lock() {
            unknown.calls.remove(&self.fingerprint);
        }
    }

    /// Records that the outcome is known, and is on its way to the host as the answer to `call`.
    pub(super) fn finished(&self, attempt: &Attempt, call: &Call) {
        if self.turn.is_none() {
            return;
        }
        self.insert(UnknownCall {
            idempotency_key: attempt.idempotency_key.clone(),
            store_key: attempt.store_key.clone(),
            stage: self.get().map_or(Stage::Begun, |record| record.stage),
            answered: Some(call.clone()),
        });
    }

    /// Records that a repeat was told that the outcome is unknown.
    pub(super) fn reported(&self, attempt: Attempt) {
        let stage = if attempt.is_carried {
            Stage::Reported
        } else {
            Stage::Begun
        };
        self.insert(UnknownCall {
            idempotency_key: attempt.idempotency_key,
            store_key: attempt.store_key,
            stage,
            answered: None,
        });
    }

    /// Records a call from before this message of which the store knows more than the conversation does.
    pub(super) fn carry(&self, idempotency_key: String, store_key: String) {
        let idempotency_key = match self.get() {
            None => idempotency_key,
            Some(call) if call.stage == Stage::Repeatable => call.idempotency_key,
            Some(_) => return,
        };
        self.insert(UnknownCall {
            idempotency_key,
            store_key,
            stage: Stage::Carried,
            answered: None,
        });
    }

    /// The key under which the call last ran, if it may now run again.
    pub(super) fn key_before_repeat(&self) -> Option<String> {
        let call = self.get()?;
        (call.stage == Stage::Repeatable).then_some(call.store_key)
    }

    /// The ids of the unfinished messages that may hold an equal call of which nothing is known.
    pub(super) fn unsearched_turns(&self) -> Vec<String> {
        let Some(unknown) = self.lock() else {
            return Vec::new();
        };
        let turns = unknown.unfinished_turns.iter();
        turns
            .filter(|turn| !turn.searched.contains(&self.fingerprint))
            .map(|turn| turn.id.clone())
            .collect()
    }

    pub(super) fn mark_searched(&self, id: &str) {
        if let Some(mut unknown) = self.lock()
            && let Some(turn) = unknown
                .unfinished_turns
                .iter_mut()
                .find(|turn| turn.id == id)
        {
            turn.searched.insert(self.fingerprint.clone());
        }
    }

    /// Whether `scope` is the conversation's own, and release 0.1.0 may have run calls in it.
    pub(super) fn is_first_release_turn(&self, scope: &str) -> bool {
        self.turn.is_some_and(|turn| turn.id == scope) && is_from_first_release(scope)
    }

    fn get(&self) -> Option<UnknownCall> {
        self.lock()?.calls.get(&self.fingerprint).cloned()
    }

    fn insert(&self, call: UnknownCall) -> Option<UnknownCall> {
        self.lock()?.calls.insert(self.fingerprint.clone(), call)
    }

    fn lock(&self) -> Option<MutexGuard<'a, UnknownCalls>> {
        self.turn.map(TurnState::lock)
    }
}
