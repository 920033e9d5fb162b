//! The `once` calls that answering one call of the model's has come upon.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::journal::{Effect, Keys, News};
use super::{ErrorKind, Outcome, ToolError};

/// They are kept beside the outcome, since middleware can replace that, or drop the call that would give it.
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
