//! The members of a choice, of its message and of the message's calls.
//!
//! A choice's index may come last, so all of it is read before any of it is used. A `&str` field is JSON text.

use std::borrow::Cow;

use jiter::Peek;

use crate::provider::wire::common::draft::check_count;
use crate::provider::wire::common::reader::check_error;
use crate::provider::wire::common::reader::{Result, Scanner};

/// One element of `choices`.
#[derive(Default)]
pub(super) struct Choice<'a> {
    pub(super) index: Option<u64>,
    pub(super) finish_reason: Cow<'a, str>,
    pub(super) native_finish_reason: Cow<'a, str>,
    pub(super) delta: Option<Message<'a>>,
    pub(super) message: Option<Message<'a>>,
}

/// A whole message or a delta.
#[derive(Default)]
pub(super) struct Message<'a> {
    pub(super) text: Cow<'a, str>,
    /// A `content` that is not a string.
    pub(super) chunks: &'a str,
    pub(super) refusal: Cow<'a, str>,
    pub(super) calls: Vec<Fragment<'a>>,
    pub(super) annotations: &'a str,
    pub(super) reasoning: &'a str,
    pub(super) reasoning_content: &'a str,
    pub(super) reasoning_details: &'a str,
    pub(super) extra_content: &'a str,
}

/// One element of `tool_calls`: a whole call, or a piece of one.
#[derive(Default)]
pub(super) struct Fragment<'a> {
    pub(super) index: Option<u64>,
    pub(super) id: Cow<'a, str>,
    pub(super) name: Cow<'a, str>,
    pub(super) arguments: Cow<'a, str>,
    /// Gemini's thought signature is here.
    pub(super) extra_content: &'a str,
}

impl<'a> Choice<'a> {
    pub(super) fn read(&mut self, json: &mut Scanner<'a>, carried: &mut Option<u16>) -> Result {
        json.object(|json, key| {
            match key {
                "index" => self.index = json.count()?,
                "finish_reason" => self.finish_reason = json.string()?,
                "native_finish_reason" => self.native_finish_reason = json.string()?,
                "delta" if json.peek()? == Peek::Object => {
                    self.delta.insert(Message::default()).read(json, carried)?;
                }
                "message" if json.peek()? == Peek::Object => {
                    self.message
                        .insert(Message::default())
                        .read(json, carried)?;
                }
                "error" => check_error(json)?,
                _ => json.skip()?,
            }
            Ok(())
        })
    }
}

impl<'a> Message<'a> {
    fn read(&mut self, json: &mut Scanner<'a>, carried: &mut Option<u16>) -> Result {
        let mut legacy_call = None;
        json.object(|json, key| {
            match key {
                "content" if json.peek()? == Peek::String => self.text = json.text(carried)?,
                "content" => self.chunks = json.raw()?,
                "refusal" => self.refusal = json.string()?,
                "tool_calls" => json.array(|json| {
                    check_count(self.calls.len())?;
                    self.calls.push(Fragment::read(json)?);
                    Ok(())
                })?,
                "function_call" if json.peek()? == Peek::Object => {
                    legacy_call = Some(Fragment::read(json)?);
                }
                "annotations" => self.annotations = json.raw()?,
                "reasoning" => self.reasoning = json.raw()?,
                "reasoning_content" => self.reasoning_content = json.raw()?,
                "reasoning_details" => self.reasoning_details = json.raw()?,
                "extra_content" => self.extra_content = json.raw()?,
                _ => json.skip()?,
            }
            Ok(())
        })?;
        // A server that writes both forms means one call.
        if let Some(call) = legacy_call
            && self.calls.is_empty()
        {
            self.calls.push(call);
        }
        Ok(())
    }
}

impl<'a> Fragment<'a> {
    fn read(json: &mut Scanner<'a>) -> Result<Self> {
        let mut fragment = Self::default();
        json.object(|json, key| {
            match key {
                "index" => fragment.index = json.count()?,
                "id" => fragment.id = json.id()?,
                "extra_content" => fragment.extra_content = json.raw()?,
                "function" | "custom" => json.object(|json, key| fragment.function(json, key))?,
                _ => fragment.function(json, key)?,
            }
            Ok(())
        })?;
        // This is Mistral's spelling of a missing id (pydantic-ai, `models/mistral.py`).
        if fragment.id == "null" {
            fragment.id = Cow::default();
        }
        Ok(fragment)
    }

    fn function(&mut self, json: &mut Scanner<'a>, key: &str) -> Result {
        match key {
            "name" if self.name.is_empty() => self.name = json.string()?,
            "arguments" | "input" if self.arguments.is_empty() => {
                self.arguments = json.arguments()?;
            }
            _ => json.skip()?,
        }
        Ok(())
    }
}
