//! Events that can be sent to another task, or to a browser.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::{Attempt, Event};
use crate::provider::Progress;
use crate::{Deferred, Document, Image, Outcome};

/// An [`Event`] that owns its data. Both serialize as the same JSON object, whose `type` is the variant's name.
///
/// ```
/// use tool_core::Event;
/// use tool_core::serde_json::{self, json};
///
/// let event = Event::Text("Hello").into_owned();
/// assert_eq!(serde_json::to_value(&event)?, json!({ "type": "text", "text": "Hello" }));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum OwnedEvent {
    /// More of the model's text.
    Text {
        /// The new piece.
        text: String,
    },
    /// More of the model's reasoning.
    Reasoning {
        /// The new piece.
        text: String,
    },
    /// The provider has begun to run one of its own tools, such as a web search.
    ProviderTool {
        /// The provider's id for this use of the tool, which may be empty.
        call_id: String,
        /// The provider's name for the tool.
        name: String,
    },
    /// The model has begun to write a call.
    Drafting {
        /// The call's id.
        call_id: String,
        /// The tool's name, as the model spelled it.
        name: String,
    },
    /// More of the arguments of a call that the model is writing.
    Arguments {
        /// The call's id.
        call_id: String,
        /// A piece of JSON text, cut anywhere.
        fragment: String,
    },
    /// More of one value in the arguments of a call that the model is writing.
    Field {
        /// The call's id.
        call_id: String,
        /// Where the value is, as a JSON Pointer.
        pointer: String,
        /// The new piece, with a string's escapes decoded.
        text: String,
    },
    /// What was streamed since the last `Attempt` does not enter the conversation.
    Retracted,
    /// A request has got its reply, or has failed.
    Attempt(Attempt),
    /// A call is about to be checked and run.
    Started {
        /// The call's id.
        call_id: String,
        /// The tool's name, as the model spelled it.
        name: String,
        /// The arguments as the model wrote them, which may not be JSON.
        arguments: String,
    },
    /// A running tool has reported its progress.
    Progress {
        /// The call's id.
        call_id: String,
        /// What the tool said.
        message: String,
    },
    /// A call has its outcome, or waits for a decision.
    Finished {
        /// The call's id.
        call_id: String,
        /// The tool's name, as the model spelled it.
        name: String,
        /// `ok`, `error`, `repeat` or `waiting`, as in [`Outcome::status`].
        status: String,
        /// What the model reads: the result, or the error as JSON. It is empty while the call waits.
        text: String,
        /// The result's images.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        /// The result's documents.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        documents: Vec<Document>,
        /// What the tool attached for the application.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        data: Option<Value>,
        /// The call to decide, if it waits.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        waiting: Option<Box<Deferred>>,
    },
}

impl Event<'_> {
    /// A copy that borrows nothing, to send down a channel.
    pub fn into_owned(self) -> OwnedEvent {
        match self {
            Self::Text(text) => OwnedEvent::Text { text: text.into() },
            Self::Reasoning(text) => OwnedEvent::Reasoning { text: text.into() },
            Self::Drafting(progress) => drafting(progress),
            Self::Retracted => OwnedEvent::Retracted,
            Self::Attempt(attempt) => OwnedEvent::Attempt(attempt.clone()),
            Self::Started(call) => OwnedEvent::Started {
                call_id: call.id().into(),
                name: call.name().into(),
                arguments: call.arguments().into(),
            },
            Self::Progress { call, message } => OwnedEvent::Progress {
                call_id: call.id().into(),
                message: message.into(),
            },
            Self::Finished(outcome) => finished(outcome),
        }
    }
}

fn drafting(progress: Progress<'_>) -> OwnedEvent {
    match progress {
        Progress::Text(_) | Progress::Reasoning(_) => Event::from(progress).into_owned(),
        Progress::ProviderTool { id, name } => OwnedEvent::ProviderTool {
            call_id: id.into(),
            name: name.into(),
        },
        Progress::Call { id, name, .. } => OwnedEvent::Drafting {
            call_id: id.into(),
            name: name.into(),
        },
        Progress::Arguments { id, fragment, .. } => OwnedEvent::Arguments {
            call_id: id.into(),
            fragment: fragment.into(),
        },
        Progress::Field {
            id, pointer, text, ..
        } => OwnedEvent::Field {
            call_id: id.into(),
            pointer: pointer.into(),
            text: text.into(),
        },
    }
}

fn finished(outcome: &Outcome) -> OwnedEvent {
    // A waiting call has only a stand-in for its result.
    let text = if outcome.is_waiting() {
        ""
    } else {
        outcome.content()
    };
    OwnedEvent::Finished {
        call_id: outcome.call().id().into(),
        name: outcome.call().name().into(),
        status: outcome.status().into(),
        text: text.into(),
        images: outcome.images().to_vec(),
        documents: outcome.documents().to_vec(),
        data: outcome.data().cloned(),
        waiting: outcome.deferred().cloned().map(Box::new),
    }
}

impl From<Event<'_>> for OwnedEvent {
    fn from(event: Event<'_>) -> Self {
        event.into_owned()
    }
}

impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.into_owned().serialize(serializer)
    }
}
