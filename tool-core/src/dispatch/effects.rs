//! The `once` calls that answering one call of the model's has come upon.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::{ErrorKind, Outcome, ToolError};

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

/// The effects of one call. They are kept beside the outcome, since middleware can replace that, or drop the call
/// that would give it.
#[derive(Default)]
pub(super) struct Effects(Mutex<Vec<Effect>>);

impl Effects {
    /// Replaces what was noted of this call. `None` says that it had no effect.
    pub(super) fn note(&self, keys: &Keys, news: Option<News>) {
        let mut effects = self.lock();
        effects.retain(|effect| effect.keys != *keys);
        let keys = keys.clone();
        effects.extend(news.map(|news| Effect { keys, news }));
    }

    pub(super) fn has_unknown(&self) -> bool {
        self.lock().iter().any(Effect::is_unknown)
    }

    /// Puts them on the outcome that the model will read. What middleware has hidden from it stays unknown.
    #[inline]
    pub(super) fn attach(&mut self, outcome: &mut Outcome) {
        let effects = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if effects.is_empty() {
            return;
        }
        let error = outcome.error().map(ToolError::kind);
        for effect in &mut *effects {
            let is_hidden = match effect.news {
                News::Known { error: own, .. } => error.is_some() && error != own,
                _ => error != Some(ErrorKind::Interrupted),
            };
            if is_hidden {
                effect.news = News::Unknown;
            }
        }
        outcome.details_mut().effects = std::mem::take(effects);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Effect>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
