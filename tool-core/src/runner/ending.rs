//! How a run ends.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::diagnosis::Diagnosis;
use super::output::Output;
use super::{Ledger, Limit};
use crate::schema::wording;
use crate::text::Echo;
use crate::{Deferred, Outcome};

/// What came of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "only its ending says whether the model answered"]
pub struct Report {
    /// How it ended.
    pub ending: Ending,
    /// Its attempts.
    pub ledger: Ledger,
    /// Why no tool was called, if the model's first reply to the user called none, or it wrote a call as text.
    pub diagnosis: Option<Diagnosis>,
    pub(super) output: Option<Arc<Output>>,
}

impl Report {
    /// The typed answer, if the run ended by an [output tool](crate::Tool::output) of this type. As a
    /// `serde_json::Value`, it is that of any output tool.
    pub fn output<T: DeserializeOwned>(&self) -> Option<T> {
        self.output.as_ref()?.build()
    }

    /// The model's answer, if the run ended in one. It is never blank.
    pub fn answer(&self) -> Option<&str> {
        match &self.ending {
            Ending::Answer(text) => Some(text),
            _ => None,
        }
    }
}

/// How a run ended. After each of these the conversation is valid to send or store.
///
/// It prints as one line that says what happened, without the model's text. It serializes as
/// `{"type": "answer", "value": "It has shipped."}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The model answered with this text, which is never blank.
    Answer(String),
    /// A tool that [ends the run](crate::Tool::ends_run) had this success.
    #[serde(with = "super::success")]
    Tool(Outcome),
    /// The model put this question through [`ask_user`](crate::Runner::ask_user). Add the answer with
    /// [`Conversation::user`](crate::Conversation::user), and run again.
    Question(String),
    /// These calls wait for a [decision](crate::runner::Run::decide): an approval, or the answer of an external tool. The
    /// conversation holds them too.
    Approval(Vec<Deferred>),
    /// The model refused, or a filter stopped it. This is its reason or its text, and may be empty.
    Refused(String),
    /// The reply hit its token limit, or the provider broke it off. This is the text so far, and may be empty.
    CutOff(String),
    /// The model sent no text and no calls, also when it was asked again.
    Empty,
    /// The model wrote a call out as this text, also when it was asked for a real one. Nothing of it ran.
    CallAsText(String),
    /// The model made a call of this kind, such as `custom_tool_call`, which no registry runs.
    UnsupportedCall(String),
    /// The [`Budget`](crate::runner::Budget) allows no further request. Another run goes on from here.
    Limit(Limit),
}

impl Ending {
    /// The variant's name in spans, which is also its serialized `type`.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Answer(_) => "answer",
            Self::Tool(_) => "tool",
            Self::Question(_) => "question",
            Self::Approval(_) => "approval",
            Self::Refused(_) => "refused",
            Self::CutOff(_) => "cut_off",
            Self::Empty => "empty",
            Self::CallAsText(_) => "call_as_text",
            Self::UnsupportedCall(_) => "unsupported_call",
            Self::Limit(_) => "limit",
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answer(_) => f.write_str("the model answered with text"),
            Self::Tool(outcome) => write!(f, "the tool {} ended the run", Echo(outcome.call().name())),
            Self::Question(_) => f.write_str("the model has a question for the user"),
            Self::Approval(calls) => {
                let calls = wording::amount(calls.len(), "call");
                write!(f, "waiting for a decision on {calls}")
            }
            Self::Refused(_) => f.write_str("the model or its provider refused"),
            Self::CutOff(_) => f.write_str("the reply was cut off"),
            Self::Empty => f.write_str("the model sent no text and no calls"),
            Self::CallAsText(_) => f.write_str(
                "the model wrote a tool call as text; turn on the server's tool parser, or use `Registry::lenient`",
            ),
            Self::UnsupportedCall(kind) => {
                write!(f, "the model made a call of the kind {}, which cannot be run here", Echo(kind))
            }
            Self::Limit(limit) => limit.fmt(f),
        }
    }
}
