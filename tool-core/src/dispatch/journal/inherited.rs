//! What a journal takes over from a conversation that was stored in format version 1 or 2.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::earlier::{EarlierScope, by_text, is_of_version_1};
use super::{Effect, Journal, Keys, News, Past, Record, Warning};
use crate::dispatch::{Call, ErrorKind, ToolError};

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
}
