//! Finding the calls of a conversation that was stored in format version 1 or 2.
//!
//! Those gave each message a scope, and did not say which `once` call a result belongs to. A fingerprint needs the
//! tool's schema, so their calls are filed by their text until a registry meets an equal one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Journal, Keys};
use crate::dispatch::Call;
use crate::dispatch::key::{self, CallKey};

/// Stands before the digest of a call's text. It sorts after every fingerprint.
const BY_TEXT: &str = "text:";

/// The scope of a message that had no answer, in which a crash may have lost a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct EarlierScope {
    pub(super) id: String,
    /// The fingerprints of the calls in it that are accounted for.
    pub(super) searched: BTreeSet<String>,
}

/// Whether version 1 made this scope. Its scopes were twice as long, and its keys had no identity.
pub(super) fn is_of_version_1(scope: &str) -> bool {
    scope.len() == 64
}

pub(super) fn by_text(call: &Call) -> String {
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
    /// Files what is known by the text of the model's `call` under its fingerprint.
    pub(super) fn refile(&mut self, call: &Call, fingerprint: &str) {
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
    pub(super) fn earlier_keys(&self, call: CallKey<'_>, fingerprint: &str) -> Vec<(String, Keys)> {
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
