//! Who a turn was written by, and after what. Reasoning may go back only where both still hold.

use super::model_rules::{Family, ModelRules};
use super::wire::common::history::History;
use super::{Reply, ReplyError, ReplyStream, Request};
use crate::conversation::turn::{Block, Body, Role, Turn};

/// Who wrote a turn, as the model that is to read it sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    /// A model of the same family, in the same format.
    Same,
    /// Any model, in the same format, as in an imported turn.
    Unknown,
    /// Another family or format, or the application.
    Other,
}

/// What a turn keeps of the request that it answers.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    /// `FAMILY#CHECKSUM`, as [`Turn::binding`] stores it. The checksum is empty if reasoning is not bound.
    text: String,
    origin: String,
    model: String,
}

impl Binding {
    pub(super) fn new(request: &Request<'_>) -> Self {
        let is_bound = request.features().binds_reasoning;
        let checksum = is_bound.then(|| History::of(request).checksum()).flatten();
        let checksum = checksum.map(|sum| format!("{sum:08x}")).unwrap_or_default();
        Self {
            text: format!("{}#{checksum}", request.family_name()),
            origin: request.origin(),
            model: request.model.clone(),
        }
    }

    /// Whether a turn still follows what it followed when it was written, given the checksum of what it follows now.
    pub(crate) fn holds(turn: &Turn, checksum: u32) -> bool {
        match stored_checksum(turn) {
            Some(stored) => stored == checksum,
            None => !turn.prefix_changed,
        }
    }

    pub(super) fn bind(self, mut reply: Reply) -> Reply {
        let turn = &mut reply.turn;
        turn.binding = self.text;
        turn.origin = self.origin;
        if turn.model.is_empty() {
            turn.model = self.model;
        }
        reply
    }
}

fn stored_family(turn: &Turn) -> Option<&str> {
    Some(turn.binding.rsplit_once('#')?.0)
}

fn stored_checksum(turn: &Turn) -> Option<u32> {
    u32::from_str_radix(turn.binding.rsplit_once('#')?.1, 16).ok()
}

impl Request<'_> {
    /// Reads the body of the response to this request, whatever its HTTP status.
    ///
    /// The reply knows which model was asked, and after what. Later requests can then send its reasoning back wherever
    /// that is valid, and nowhere else.
    ///
    /// # Errors
    ///
    /// As [`Reply::parse`].
    pub fn read(&self, body: &[u8]) -> Result<Reply, ReplyError> {
        Ok(self.adopt(Reply::parse(self.provider, body)?))
    }

    /// Like [`read`](Self::read), for a response that is streamed.
    pub fn read_stream(&self) -> ReplyStream {
        let mut stream = ReplyStream::new(self.provider);
        stream.binding = Some(Binding::new(self));
        stream
    }

    /// Tells a reply that it answers this request, unless it was read through one.
    pub(crate) fn adopt(&self, reply: Reply) -> Reply {
        if reply.turn.binding.is_empty() {
            return Binding::new(self).bind(reply);
        }
        reply
    }

    pub(crate) fn author_of(&self, turn: &Turn) -> Author {
        let is_withheld = turn.role == Role::Model && !self.profile.past_reasoning;
        if turn.provider != Some(self.provider) || is_withheld {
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
    fn origin(&self) -> String {
        match &self.host {
            Some(host) if self.features().signatures_by_host => host.origin(),
            _ => String::new(),
        }
    }
}
