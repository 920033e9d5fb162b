//! What a journal takes over from a conversation that was stored in format version 1 or 2.
//!
//! Those gave each message a scope, and did not say which `once` call a result belongs to. A fingerprint needs the
//! tool's schema, so their calls are filed by their text until a registry meets an equal one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Effect, Journal, Keys, News, Past, Record, Warning};
use crate::dispatch::key::{self, CallKey};
use crate::dispatch::{Call, ErrorKind, ToolError};

/// Stands before the digest of a call's text. It sorts after every fingerprint.
const BY_TEXT: &str = "text:";

/// What version 2 stored beside the scope.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct UnknownCalls {
    /// By fingerprint.
    calls: BTreeMap<String, UnknownCall>,
    unfinished_turns: Vec<EarlierScope>,
}

#[derive(Deserialize)]
struct UnknownCall {
    idempotency_key: String,
    store_key: String,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Begun,
    Carried,
    Reported,
    Repeatable,
    Recovered,
}

/// The scope of a message that had no answer, in which a crash may have lost a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct EarlierScope {
    id: String,
    /// The fingerprints of the calls in it that are accounted for.
    searched: BTreeSet<String>,
}

/// Whether version 1 made this scope. Its scopes were twice as long, and its keys had no identity.
fn is_of_version_1(scope: &str) -> bool {
    scope.len() == 64
}

/// What a stored result says of a call that may have begun. Any call may have been a `once` tool's.
pub(crate) fn inherited_effect(call: &Call, text: &str, is_error: bool) -> Option<Effect> {
    let error = ToolError::from_rendered(text).filter(|_| is_error);
    let news = match error.map(|error| (error.kind(), error.retryable())) {
        None | Some((ErrorKind::Failed, _)) => News::Known {
            error: None,
            is_first: true,
        },
        Some((ErrorKind::Internal | ErrorKind::Timeout, _) | (ErrorKind::Interrupted, false)) => {
            News::Unknown
        }
        Some(_) => return None,
    };
    let keys = Keys {
        fingerprint: by_text(call),
        ..Keys::default()
    };
    Some(Effect { keys, news })
}

fn by_text(call: &Call) -> String {
    let mut arguments: Value = serde_json::from_str(call.arguments()).unwrap_or_default();
    arguments.sort_all_objects();
    drop_nulls(&mut arguments);
    BY_TEXT.to_owned() + &key::digest(&[call.name(), &arguments.to_string()])
}

/// In strict mode a model sends null for what it otherwise leaves out.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

impl Journal {
    /// Goes on in the scope of the conversation's last message.
    pub(crate) fn inherit(&mut self, scope: String, unknown: UnknownCalls) {
        self.earlier_scopes = unknown.unfinished_turns;
        if self.is_open && is_of_version_1(&scope) {
            self.earlier_scopes.push(EarlierScope {
                id: scope.clone(),
                searched: BTreeSet::new(),
            });
        }
        self.scope = scope;
        if self.is_open {
            self.mark(Past::Copied);
        }
        // Only the counts of a scope that is kept say that a call from an earlier one has been accounted for.
        if !self.earlier_scopes.is_empty() {
            self.scope();
            self.mark(Past::Interrupted);
        }
        for (fingerprint, call) in unknown.calls {
            let warning = match call.stage {
                Stage::Recovered => continue,
                Stage::Begun | Stage::Carried => Warning::NotGiven,
                Stage::Reported => Warning::Given,
                Stage::Repeatable => Warning::Answered,
            };
            // A repeat that was allowed took the key of its own message, and a crash may have lost it there.
            let store = Some(call.store_key).filter(|_| call.stage != Stage::Repeatable);
            let keys = Keys {
                fingerprint: fingerprint.clone(),
                store: store.unwrap_or_default(),
                idempotency: call.idempotency_key,
                scope: self.scope.clone(),
                count: 0,
            };
            let record = Record {
                is_carried: call.stage != Stage::Begun,
                warning,
                ..Record::unknown(keys)
            };
            self.records.insert(fingerprint, record);
        }
    }

    /// Files what is known by the text of the model's `call` under its fingerprint.
    pub(in crate::dispatch) fn refile(&mut self, call: &Call, fingerprint: &str) {
        let mut last_names =
            (self.records.keys().next_back().into_iter()).chain(self.counts.keys().next_back());
        if !last_names.any(|name| name.starts_with(BY_TEXT)) {
            return;
        }
        let by_text = by_text(call);
        if let Some(count) = self.counts.remove(&by_text) {
            self.counts.entry(fingerprint.to_owned()).or_insert(count);
        }
        if let Some(mut record) = self.records.remove(&by_text) {
            fingerprint.clone_into(&mut record.keys.fingerprint);
            self.records.entry(fingerprint.to_owned()).or_insert(record);
        }
    }

    /// The keys under which an earlier release may have run this call, newest first, each with the record to keep if
    /// the store has it.
    pub(in crate::dispatch) fn earlier_keys(
        &self,
        call: CallKey<'_>,
        fingerprint: &str,
    ) -> Vec<(String, Keys)> {
        if self.records.contains_key(fingerprint) || self.counts.contains_key(fingerprint) {
            return Vec::new();
        }
        let scopes = self.earlier_scopes.iter().rev();
        let unsearched = scopes.filter(|scope| !scope.searched.contains(fingerprint));
        let keys_in = |scope: &EarlierScope| {
            let owner = call.owner.filter(|_| !is_of_version_1(&scope.id));
            let key = CallKey { owner, ..call }.in_scope(&scope.id);
            // A receipt without an identity may be another user's, so it says only that the call may have run.
            let store = Some(key.clone()).filter(|_| owner == call.owner);
            let keys = Keys {
                fingerprint: fingerprint.to_owned(),
                store: store.unwrap_or_default(),
                idempotency: key.clone(),
                scope: scope.id.clone(),
                count: 0,
            };
            (key, keys)
        };
        unsearched.map(keys_in).collect()
    }
}
