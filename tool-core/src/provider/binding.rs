//! Who a turn was written by, and after what. Reasoning may go back only where both still hold.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::model_rules::{Family, ModelRules};
use super::wire::common::history::History;
use super::{Provider, Reply, Request};
use crate::conversation::turn::{Block, Body, Turn};

/// Who wrote a turn, as the model that is to read it sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    /// A model of the same family, in the same format.
    Same,
    /// Any model, in the same format, as in an imported turn.
    Unknown,
    /// Another family or format, or the host.
    Other,
}

/// What a turn keeps of the request that it answers.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    /// `FAMILY#CHECKSUM`, as [`Turn::binding`] stores it. The checksum is empty if reasoning is not bound.
    text: String,
    origin: &'static str,
}

impl Binding {
    pub(crate) fn new(request: &Request<'_>, checksum: Option<u32>) -> Self {
        let checksum = checksum.map(|sum| format!("{sum:08x}")).unwrap_or_default();
        Self {
            text: format!("{}#{checksum}", request.family_name()),
            origin: request.origin(),
        }
    }

    /// Whether a turn still follows what it followed when it was written, given the checksum of what it follows now.
    pub(crate) fn holds(turn: &Turn, checksum: u32) -> bool {
        match stored_checksum(turn) {
            Some(stored) => stored == checksum,
            None => !turn.prefix_changed,
        }
    }

    fn stamp(self, turn: &mut Turn) {
        turn.binding = self.text;
        self.origin.clone_into(&mut turn.origin);
    }
}

/// Whether [`Request::author_of`] is sure to say the same of both turns.
pub(crate) fn have_same_author(first: &Turn, second: &Turn) -> bool {
    first.provider == second.provider
        && first.model == second.model
        && first.origin == second.origin
        && stored_family(first) == stored_family(second)
}

fn stored_family(turn: &Turn) -> Option<&str> {
    Some(turn.binding.rsplit_once('#')?.0)
}

fn stored_checksum(turn: &Turn) -> Option<u32> {
    u32::from_str_radix(turn.binding.rsplit_once('#')?.1, 16).ok()
}

impl Request<'_> {
    /// Records in a reply that it answers this request.
    pub(crate) fn adopt(&self, reply: &mut Reply) {
        // Only a transport knows its host, so a request that one has written is the better witness.
        let turns = self.conversation.turns.len();
        if !self.conversation.last_request.stamp(&mut reply.turn, turns) {
            let is_bound = self.features().binds_reasoning;
            let checksum = if is_bound {
                History::of(self).checksum()
            } else {
                None
            };
            Binding::new(self, checksum).stamp(&mut reply.turn);
        }
        if reply.turn.model.is_empty() {
            reply.turn.model.clone_from(&self.model);
        }
    }

    pub(crate) fn author_of(&self, turn: &Turn) -> Author {
        if turn.provider != Some(self.provider) {
            return Author::Other;
        }
        let asked_family = stored_family(turn);
        if asked_family.is_some() && turn.origin != self.origin() {
            return Author::Other;
        }
        if asked_family == Some(self.family_name()) {
            return Author::Same;
        }
        // The model may have been asked for under an alias, and have given its own name in the reply.
        let stated_family = match self.rules.family {
            Family::Unknown => Family::Unknown,
            _ => ModelRules::of(&turn.model).family,
        };
        let is_known = stated_family != Family::Unknown;
        if is_known && stated_family == self.rules.family {
            Author::Same
        } else if is_known || asked_family.is_some() {
            Author::Other
        } else {
            Author::Unknown
        }
    }

    /// Whether the history has reasoning that other tools would invalidate.
    pub(crate) fn must_keep_tools(&self) -> bool {
        self.turns_with_bound_reasoning().next().is_some()
    }

    /// Whether the history has bound reasoning of which it is not known what it was written after.
    pub(crate) fn has_unchecked_reasoning(&self) -> bool {
        self.turns_with_bound_reasoning()
            .any(|turn| stored_checksum(turn).is_none())
    }

    fn turns_with_bound_reasoning(&self) -> impl Iterator<Item = &Turn> {
        let is_bound = self.features().binds_reasoning;
        let is_reasoning = |block: &Block| matches!(block.body, Body::Reasoning(_));
        self.conversation.turns.iter().filter(move |turn| {
            is_bound
                && turn.blocks.iter().any(is_reasoning)
                && self.author_of(turn) != Author::Other
        })
    }

    /// A model of no known family is a family of its own.
    fn family_name(&self) -> &str {
        self.rules.family.stored_name().unwrap_or(&self.model)
    }

    /// The host, where it decides whether a signature is valid.
    fn origin(&self) -> &'static str {
        match &self.host {
            Some(host) if self.features().signatures_by_host => host.cloud_name(),
            _ => "",
        }
    }
}

/// The last request that was written from a conversation. It is not stored.
///
/// A host with a client of its own hands a conversation only the reply, and this tells what the reply answers.
#[derive(Debug, Default)]
pub(crate) struct LastRequest(Mutex<Option<Written>>);

#[derive(Clone, Debug)]
struct Written {
    provider: Provider,
    /// How many turns the conversation had.
    turns: usize,
    binding: Binding,
}

impl LastRequest {
    pub(crate) fn record(&self, request: &Request<'_>, binding: Binding) {
        *self.lock() = Some(Written {
            provider: request.provider,
            turns: request.conversation.turns.len(),
            binding,
        });
    }

    /// Binds a reply's turn to the last request, if it can be the answer to that. `position` is where it will stand.
    pub(crate) fn stamp(&self, turn: &mut Turn, position: usize) -> bool {
        let answers = |written: &Written| {
            written.turns == position && turn.provider == Some(written.provider)
        };
        let Some(written) = self.lock().take().filter(answers) else {
            return false;
        };
        if turn.binding.is_empty() {
            written.binding.stamp(turn);
        }
        true
    }

    fn lock(&self) -> MutexGuard<'_, Option<Written>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for LastRequest {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.lock().clone()))
    }
}
