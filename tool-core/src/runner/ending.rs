//! How a run ends.

use std::fmt;

use super::{Diagnosis, Ledger, Limit};
use crate::schema::wording;
use crate::{Deferred, Reply, Stop};

/// What came of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "only its ending says whether the model answered"]
pub struct Report {
    /// How it ended.
    pub ending: Ending,
    /// Its attempts.
    pub ledger: Ledger,
    /// Why no tool was called, if the model's first reply to the user called none.
    pub diagnosis: Option<Diagnosis>,
}

impl Report {
    /// The model's answer, if the run ended in one. It is never blank.
    pub fn answer(&self) -> Option<&str> {
        if let Ending::Answer(text) = &self.ending {
            Some(text)
        } else {
            None
        }
    }
}

/// How a run ended. After each of these the conversation is valid to send or store.
///
/// It prints as one line that says what happened, without the model's text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The model answered with this text, which is never blank.
    Answer(String),
    /// The model put this question through [`ask_user`](crate::Runner::ask_user). Add the answer with
    /// [`Conversation::user`](crate::Conversation::user), and run again.
    Question(String),
    /// These calls wait for a [decision](crate::Run::decide). The conversation holds them too.
    Approval(Vec<Deferred>),
    /// The model refused, or a filter stopped it. This is its reason or its text, and may be empty.
    Refused(String),
    /// The reply hit its token limit, or the provider broke it off. This is the text so far, and may be empty.
    CutOff(String),
    /// The model sent no text and no calls, also when it was asked again.
    Empty,
    /// The [`Budget`](crate::Budget) allows no further request. Another run goes on from here.
    Limit(Limit),
}

impl Ending {
    /// The ending that a reply makes, unless the run goes on. `before` is the text of the paused replies it continues.
    pub(super) fn of(reply: &Reply, before: &str) -> Option<Self> {
        let text = || [before, reply.text()].concat();
        match reply.stop() {
            Stop::Refused => Some(Self::Refused(
                reply.refusal().map_or_else(text, str::to_owned),
            )),
            _ if is_unreadable(reply) && before.trim().is_empty() => Some(Self::Empty),
            Stop::Answer => Some(Self::Answer(text())),
            Stop::Length | Stop::Discarded | Stop::Empty if reply.calls().is_empty() => {
                Some(Self::CutOff(text()))
            }
            _ => None,
        }
    }
}

/// Whether a reply has no text and no calls, for no reason that would hold for a second try as well.
pub(super) fn is_unreadable(reply: &Reply) -> bool {
    matches!(reply.stop(), Stop::Empty | Stop::Discarded) && is_blank(reply)
}

pub(super) fn is_blank(reply: &Reply) -> bool {
    reply.calls().is_empty() && reply.text().trim().is_empty() && reply.refusal().is_none()
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answer(_) => f.write_str("the model answered with text"),
            Self::Question(_) => f.write_str("the model has a question for the user"),
            Self::Approval(calls) => write!(
                f,
                "waiting for the approval of {}",
                wording::amount(calls.len(), "call")
            ),
            Self::Refused(_) => f.write_str("the model or its provider refused"),
            Self::CutOff(_) => f.write_str("the reply was cut off"),
            Self::Empty => f.write_str("the model sent no text and no calls"),
            Self::Limit(limit) => limit.fmt(f),
        }
    }
}
