//! What a reply means for the loop.

use super::{Ending, RetryReason};
use crate::markup::{self, Markup};
use crate::provider::Stop;
use crate::{Call, Registry, Reply, Request, Tool, ToolError, json};

/// A reply, read against the request that it answers.
pub(crate) struct Received {
    pub(crate) reply: Reply,
    /// Whether the request allowed calls.
    pub(super) may_call: bool,
    /// Whether its calls were made from its text, which is gone.
    pub(super) was_rewritten: bool,
    /// The calls in the reply's text, which do not run.
    written_call: Option<Markup>,
    /// What is wrong with it as an answer, where an output tool should have been called.
    pub(super) fault: Option<Fault>,
    /// Whether it had one, and no correction was left.
    pub(super) is_uncorrected: bool,
}

pub(super) struct Fault {
    /// What the model is told.
    pub(super) correction: String,
    /// Why its data is not valid, if it gave any.
    pub(super) problem: Option<ToolError>,
}

impl Received {
    /// For a lenient registry, a reply that is nothing but calls written as text becomes those calls.
    pub(crate) fn new<C>(mut reply: Reply, request: &Request<'_>, registry: &Registry<C>) -> Self {
        let may_call = !request.forbids_calls();
        let mut written_call = None;
        let mut was_rewritten = false;
        if reply.stop() == Stop::Answer {
            match markup::find(&reply.reasoning(), reply.text(), registry) {
                Some(Markup::Calls(calls)) if may_call && registry.is_lenient() => {
                    reply = reply.into_calls(&calls);
                    was_rewritten = true;
                }
                markup => written_call = markup,
            }
        }
        Self {
            reply,
            may_call,
            was_rewritten,
            written_call,
            fault: None,
            is_uncorrected: false,
        }
    }

    /// Where output tools are offered, text that fits just one becomes a call to it, and other text is at fault.
    pub(super) fn expecting_output<C>(
        mut self,
        request: &Request<'_>,
        registry: &Registry<C>,
    ) -> Self {
        let outputs: Vec<_> = registry
            .tools()
            .iter()
            .filter(|tool| tool.is_output())
            .map(Tool::name)
            .collect();
        let is_structured = request.output.is_some();
        let is_text = self.reply.stop() == Stop::Answer;
        if outputs.is_empty() || !is_text || !(self.may_call || is_structured) {
            return self;
        }
        let mut calls = Vec::new();
        let mut problem = None;
        if let Some(json) = json_object(self.reply.text()) {
            for name in &outputs {
                let call = Call::new("", name, json);
                match registry.validate(&call) {
                    Ok(_) => calls.push(call),
                    Err(error) => problem = Some(error).filter(|_| outputs.len() == 1),
                }
            }
        }
        if calls.len() == 1 {
            self.reply = self.reply.into_calls(&calls);
            (self.may_call, self.was_rewritten) = (true, true);
            // Valid data is the answer, even if it looks like a call.
            self.written_call = None;
            return self;
        }
        if self.is_call_as_text() {
            return self;
        }
        let mut correction = if is_structured {
            "That does not fit the schema. Answer again with one JSON object, and nothing else."
                .to_owned()
        } else {
            format!(
                "An answer in text cannot be used. Give it by calling {}.",
                outputs.join(" or ")
            )
        };
        for problem in problem.iter().flat_map(ToolError::problems) {
            correction.extend(["\n", &serde_json::json!(problem).to_string()]);
        }
        self.fault = Some(Fault {
            correction,
            problem,
        });
        self
    }

    pub(super) fn is_call_as_text(&self) -> bool {
        self.written_call.is_some()
    }

    /// Why the model should be asked again, and what to tell it, if the reply is of no use.
    pub(super) fn reminder(&self) -> Option<(RetryReason, String)> {
        if let Some(markup) = &self.written_call {
            let tool = markup.tool();
            let remedy = match markup {
                _ if !self.may_call => "No tool can be called now, so answer without one.",
                Markup::Unseparated { .. } => "Reply again, with just one real tool call.",
                _ => "Reply again, with a real tool call.",
            };
            let text = format!(
                "Your last reply wrote a call to {tool} as text, so it did not run. {remedy}"
            );
            return Some((RetryReason::CallAsText, text));
        }
        if self.is_empty() {
            let text = "Your last reply had no text and no readable tool call. Reply again, with an answer or a tool \
                        call.";
            return Some((RetryReason::Empty, text.to_owned()));
        }
        None
    }

    /// A call written as text stays out, since a model imitates its earlier turns.
    pub(super) fn belongs_in_conversation(&self) -> bool {
        !self.is_call_as_text() && (self.reply.stop() == Stop::Paused || !self.is_blank())
    }

    /// The ending that the reply makes, unless the run goes on. It continues `paused_text`.
    pub(super) fn ending(&self, paused_text: &str) -> Option<Ending> {
        let reply = &self.reply;
        let text = || [paused_text, reply.text()].concat();
        if let Some(kind) = self.unsupported_call() {
            return Some(Ending::UnsupportedCall(kind.to_owned()));
        }
        match reply.stop() {
            Stop::Refused => {
                let reason = reply.refusal().map_or_else(text, str::to_owned);
                Some(Ending::Refused(reason))
            }
            _ if self.is_call_as_text() => Some(Ending::CallAsText(text())),
            _ if self.is_empty() && paused_text.trim().is_empty() => Some(Ending::Empty),
            Stop::Answer => Some(Ending::Answer(text())),
            Stop::Length | Stop::Discarded | Stop::Empty if reply.calls().is_empty() => {
                Some(Ending::CutOff(text()))
            }
            _ => None,
        }
    }

    /// Beside calls that can run, the loop goes on, and the next request tells the model that this one did not.
    fn unsupported_call(&self) -> Option<&str> {
        let reply = &self.reply;
        let would_end = reply.calls().is_empty() && reply.stop() != Stop::Refused;
        reply.unsupported_call().filter(|_| would_end)
    }

    /// Whether the reply is blank for no reason that would hold for a second try as well.
    fn is_empty(&self) -> bool {
        matches!(self.reply.stop(), Stop::Empty | Stop::Discarded) && self.is_blank()
    }

    fn is_blank(&self) -> bool {
        let reply = &self.reply;
        let has_calls = !reply.calls().is_empty() || reply.unsupported_call().is_some();
        !has_calls && reply.text().trim().is_empty() && reply.refusal().is_none()
    }
}

/// The text, if it is one JSON object and nothing else, perhaps in a code fence.
fn json_object(text: &str) -> Option<&str> {
    let text = text.trim();
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    let text = fenced.map_or(text, |code| {
        code.trim_start_matches(char::is_alphabetic).trim()
    });
    (text.starts_with('{') && json::is_value(text)).then_some(text)
}
