//! What a journal tells the `once` guard, by its records and by what the store has under their keys.

use std::sync::Arc;
use std::time::Duration;

use super::{Keys, Past, Record, SharedJournal};
use crate::dispatch::guards::{Begun, OnceCall, Plan, Witness};
use crate::dispatch::key::{self, CallKey};
use crate::dispatch::stores::Receipt;
use crate::dispatch::{BoxError, Content, Registry, ToolError};
use crate::platform::BoxFuture;

/// How long to wait for a call whose run has most likely ended.
const SHORT_PATIENCE: Duration = Duration::from_secs(1);

impl<C> Registry<C> {
    /// A view that runs the calls of the conversation with this journal.
    pub(crate) fn with_journal(&self, journal: &SharedJournal) -> Self {
        Self {
            witness: Some(Arc::new(SharedJournal(journal.0.clone()))),
            ..self.clone()
        }
    }
}

impl Witness for SharedJournal {
    fn scope(&self, is_once: bool) -> String {
        let mut journal = self.lock();
        let scope = journal.scope().to_owned();
        if is_once {
            return scope;
        }
        // The calls of other tools are not counted, so each request needs a scope of its own.
        key::counted(scope, journal.requests)
    }

    fn plan<'a>(
        &'a self,
        once: &'a OnceCall<'_>,
        keys: Keys,
        key: Option<CallKey<'a>>,
    ) -> BoxFuture<'a, Result<Plan, BoxError>> {
        let mut lookup = Lookup {
            journal: self,
            once,
            own_keys: keys,
        };
        Box::pin(async move {
            if let Some(key) = key {
                lookup.search_earlier_formats(key).await?;
                lookup.skip_used_keys();
            }
            let (keys, receipt) = lookup.recall().await?;
            Ok(Plan {
                keys,
                receipt,
                patience: lookup.patience(),
            })
        })
    }

    fn begin<'a>(&'a self, keys: &'a Keys) -> Begun<'a> {
        let replaced = self.lock().begin(keys.clone());
        let is_first = replaced.is_none();
        let undo = Box::new(move || {
            let records = &mut self.lock().records;
            match replaced {
                Some(record) => records.insert(keys.fingerprint.clone(), record),
                None => records.remove(&keys.fingerprint),
            };
        });
        Begun { is_first, undo }
    }
}

/// The search for a call that is equal to this one.
struct Lookup<'a> {
    journal: &'a SharedJournal,
    once: &'a OnceCall<'a>,
    /// Its keys, unless the conversation has an equal call on record.
    own_keys: Keys,
}

impl Lookup<'_> {
    /// Brings the record up to date, in a conversation that an earlier release stored.
    async fn search_earlier_formats(&self, key: CallKey<'_>) -> Result<(), BoxError> {
        let earlier_keys = {
            let mut journal = self.journal.lock();
            journal.refile(self.once.call, &self.own_keys.fingerprint);
            journal.earlier_keys(key, &self.own_keys.fingerprint)
        };
        for (key, keys) in earlier_keys {
            let store_key = self.once.store_key(&key);
            if store_key.read(Duration::ZERO).await?.is_some() {
                self.journal.lock().begin(keys);
                break;
            }
        }
        Ok(())
    }

    /// Goes past the keys that equal calls of earlier requests in its scope have used up.
    fn skip_used_keys(&mut self) {
        let journal = self.journal.lock();
        let keys = &mut self.own_keys;
        if keys.scope == journal.scope
            && let Some(&count) = journal.counts.get(&keys.fingerprint)
        {
            keys.count = count;
            keys.store = key::counted(keys.store.clone(), count);
            keys.idempotency.clone_from(&keys.store);
        }
    }

    /// The keys under which to try the call, and what to answer instead if the conversation has an equal one on record.
    async fn recall(&self) -> Result<(Keys, Option<Receipt>), BoxError> {
        let Some(record) = self.record() else {
            return Ok((self.own_keys.clone(), None));
        };
        let mut keys = self.keys_of(&record);
        let store_key = self.once.store_key(&keys.store);
        let stored = store_key.read(self.patience()).await;
        // The record is gone if the call that this one waited for had no effect.
        let receipt = match (self.record(), stored) {
            (
                Some(Record {
                    result: Some(result),
                    ..
                }),
                Ok(Some(Receipt::Shed)),
            ) => Some(receipt_of(result)),
            // Without an identity, another scope may be another user's.
            (_, Ok(Some(receipt)))
                if receipt.is_known()
                    && self.once.owner.is_none()
                    && self.is_of_another_scope(&record) =>
            {
                Some(Receipt::Shed)
            }
            (_, Ok(Some(receipt))) if receipt.is_known() => Some(receipt),
            // What the conversation knows holds even if the store has lost it, or is down.
            (Some(record), _) if !record.may_run_again() => {
                Some(record.result.map_or(Receipt::Unknown, receipt_of))
            }
            (_, Err(cause)) => return Err(cause),
            // Copies of the conversation agree on the next key too, so the call runs again only once.
            (Some(record), _) if record.keys == keys => {
                keys.store = key::digest(&["again", &keys.store]);
                None
            }
            _ => None,
        };
        Ok((keys, receipt))
    }

    /// A record from an earlier format may lack some keys, and then has this call's own.
    fn keys_of(&self, record: &Record) -> Keys {
        let recorded = &record.keys;
        if !recorded.store.is_empty() {
            return recorded.clone();
        }
        let mut keys = self.own_keys.clone();
        if !recorded.idempotency.is_empty() {
            keys.idempotency.clone_from(&recorded.idempotency);
        }
        keys
    }

    /// How long to wait for an equal call that the store says is still running.
    fn patience(&self) -> Duration {
        let was_interrupted = self.journal.lock().past == Past::Interrupted;
        match self.record() {
            Some(record) if record.result.is_some() => Duration::ZERO,
            Some(record) if record.is_carried => SHORT_PATIENCE,
            _ if was_interrupted => SHORT_PATIENCE,
            _ => self.once.patience,
        }
    }

    /// A scope that the application names takes the place of the request, so only an unknown call outlasts one.
    fn record(&self) -> Option<Record> {
        let record = self.journal.lock().record(&self.own_keys.fingerprint)?;
        (record.result.is_none() || !self.is_of_another_scope(&record)).then_some(record)
    }

    fn is_of_another_scope(&self, record: &Record) -> bool {
        self.once.is_scope_named && record.keys.scope != self.once.scope
    }
}

/// The receipt for a result as a conversation has it.
fn receipt_of((text, is_error): (String, bool)) -> Receipt {
    if !is_error {
        return Receipt::Result(Ok(Content::text(text)));
    }
    let error = ToolError::from_rendered(&text).unwrap_or_else(|| ToolError::failed(text));
    Receipt::Result(Err(error))
}
