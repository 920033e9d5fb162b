//! Reading a reply, and writing it back in its provider's format.

use serde_json::Value;

use super::binding::Author;
use super::wire::common::ids::made_up_id;
use super::wire::common::json::Json;
use super::wire::common::reader::ReplyReader;
use super::wire::common::view::Viewer;
use super::{Provider, Reply, ReplyError, Stop};
use crate::conversation::turn::{Body, ToolResult};
use crate::dispatch::{Call, Integrity};

impl Reply {
    /// Reads the body of an unstreamed response, whatever its HTTP status.
    ///
    /// If you have the request, [`Request::read`](super::Request::read) does this and also tells the reply what it answers.
    ///
    /// # Errors
    ///
    /// If the body is the provider's error, ends early, or is not in the provider's format.
    pub fn parse(provider: Provider, body: &[u8]) -> Result<Self, ReplyError> {
        let mut reader = ReplyReader::new(provider);
        match reader.body(body) {
            Ok(()) => Ok(reader.finish(None)),
            Err(error) => Err(error.with_usage(reader.usage())),
        }
    }

    /// This turn in its provider's format, to append to a history that you keep yourself.
    ///
    /// It has the reasoning and signatures that must go back, broken calls in a legal form, and the ids that
    /// [`Provider::results`] answers. An empty reply gives no message.
    pub fn messages(&self) -> Vec<Value> {
        let Some(turn) = Viewer::for_application(self.provider).turn(&self.turn, Author::Same)
        else {
            return Vec::new();
        };
        let messages = (self.provider.wire().turn)(turn);
        messages.iter().map(Json::to_value).collect()
    }

    /// The same reply with one call in place of its text, for a model that wrote its call out as text.
    ///
    /// If the reply was cut, refused or discarded, the call does not run.
    #[must_use]
    pub fn into_call(self, name: &str, arguments: &str) -> Self {
        self.into_calls(&[Call::new("", name, arguments)])
    }

    /// Like [`into_call`](Self::into_call), for several calls. They get made-up ids.
    pub(crate) fn into_calls(mut self, calls: &[Call]) -> Self {
        let integrity = self.stop.integrity();
        if integrity == Integrity::Whole {
            self.stop = Stop::Calls;
        }
        let blocks = &mut self.turn.blocks;
        blocks.retain(|block| matches!(block.body, Body::Reasoning(_) | Body::ThinkBlock(_)));
        self.joined = None;
        self.calls.clear();
        for (number, call) in calls.iter().enumerate() {
            let id = made_up_id(number);
            let call = Call::with_integrity(&id, call.name(), call.arguments(), integrity);
            blocks.push(Body::Call(call.clone(), ToolResult::default()).into());
            self.calls.push(call);
        }
        self
    }
}
