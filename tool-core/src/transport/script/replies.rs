//! Writing a script's replies as a server would, so that the real readers make them and report their progress.
//!
//! One format serves every provider, since a conversation carries a turn from any format to any other.

use serde_json::{Value, json};

use crate::Reply;
use crate::conversation::turn::Body;
use crate::provider::wire::SCRIPTED;
use crate::provider::{ReplyError, ReplyStream, Usage};
use crate::transport::Listener;

/// This is about one token.
const FRAGMENT_CHARACTERS: usize = 4;

pub(super) struct ScriptedMessage<'a> {
    pub(super) reasoning: &'a str,
    pub(super) text: &'a str,
    /// Each call's tool and arguments.
    pub(super) calls: &'a [(&'a str, &'a str)],
    /// How many calls the script has made, so that ids do not repeat.
    pub(super) calls_before: usize,
    pub(super) usage: Usage,
}

impl ScriptedMessage<'_> {
    pub(super) fn reply(&self) -> Result<Reply, ReplyError> {
        let mut calls = Vec::new();
        for (number, (name, arguments)) in (self.calls_before + 1..).zip(self.calls) {
            let function = json!({ "name": name, "arguments": arguments });
            calls.push(json!({ "id": format!("call_{number}"), "function": function }));
        }
        let finish_reason = if calls.is_empty() {
            "stop"
        } else {
            "tool_calls"
        };
        let mut message = json!({ "content": self.text, "tool_calls": calls });
        if !self.reasoning.is_empty() {
            message["reasoning_content"] = self.reasoning.into();
        }
        let usage = json!({
            "prompt_tokens": self.usage.input_tokens,
            "completion_tokens": self.usage.output_tokens,
            "prompt_tokens_details": {
                "cached_tokens": self.usage.cached_tokens,
                "cache_write_tokens": self.usage.cache_write_tokens,
            },
        });
        let choice = json!({ "message": message, "finish_reason": finish_reason });
        let body = json!({ "choices": [choice], "usage": usage });
        Reply::parse(SCRIPTED, body.to_string().as_bytes())
    }
}

/// Tells `listener` what it would have heard if the reply had been streamed.
pub(super) fn stream(reply: &Reply, listener: &mut dyn Listener) -> Result<(), ReplyError> {
    let mut stream = ReplyStream::new(SCRIPTED).with_max_bytes(usize::MAX);
    let mut send = |delta: Value| {
        let event = json!({ "choices": [{ "delta": delta }] });
        stream.push_with(format!("data: {event}\n\n").as_bytes(), &mut *listener)
    };
    for block in &reply.turn.blocks {
        if let Body::Reasoning(reasoning) = &block.body {
            for fragment in fragments(reasoning) {
                send(json!({ "reasoning_content": fragment }))?;
            }
        }
    }
    for fragment in fragments(reply.text()) {
        send(json!({ "content": fragment }))?;
    }
    for (index, call) in reply.calls().iter().enumerate() {
        let function = json!({ "name": call.name() });
        send(json!({ "tool_calls": [{ "index": index, "id": call.id(), "function": function }] }))?;
        for fragment in fragments(call.arguments()) {
            let function = json!({ "arguments": fragment });
            send(json!({ "tool_calls": [{ "index": index, "function": function }] }))?;
        }
    }
    stream.push_with(
        b"data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n",
        &mut *listener,
    )?;
    stream.finish_with(listener).map(drop)
}

fn fragments(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let next = text.char_indices().nth(FRAGMENT_CHARACTERS);
        let (fragment, rest) = text.split_at(next.map_or(text.len(), |(at, _)| at));
        text = rest;
        (!fragment.is_empty()).then_some(fragment)
    })
}
