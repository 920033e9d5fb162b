//! Asking outright for a call that the model did not make.

use std::fmt;

use super::exchange::Exchange;
use super::{Diagnosis, FindingKind, Ledger, RunError, RunErrorKind, Runner};
use crate::text::Echo;
use crate::{Conversation, Reply, Stop};

/// What a [probe](Runner::probe) found. It prints as its verdict, and then the diagnosis if there is one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// Where the fault probably is.
    pub verdict: Verdict,
    /// What the model replied. None of its calls ran.
    pub reply: Reply,
    /// Why that reply has no call, if it has none.
    pub diagnosis: Diagnosis,
    /// The probe's attempts.
    pub ledger: Ledger,
}

/// Where a [`Probe`] puts the fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// The model made a valid call when it was told to. The definition works, and the prompt does not lead to it.
    Prompt,
    /// Even when it was told to, the model made no valid call to this tool.
    Definition,
    /// The model wrote the call out as text, and the server did not parse it.
    Server,
    /// The request forbade calls, or the reply was cut off, refused or empty.
    Inconclusive,
}

impl<C> Runner<C> {
    /// Sends the conversation again, up to the user's last message, with an explicit request to call `tool`.
    ///
    /// It costs one request. No tool runs, and the conversation is unchanged.
    ///
    /// # Errors
    ///
    /// If no such tool is offered, or the request fails.
    pub async fn probe(&self, conversation: &Conversation, tool: &str) -> Result<Probe, RunError> {
        let conversation = conversation.up_to_last_user_message();
        let tools = self
            .registry
            .definitions(self.settings.transport.provider());
        let order = format!(
            "Call the tool {tool} now. If a value is missing, use a plausible one. Do not answer in text."
        );
        let request = self.settings.request(&conversation, tools).nudge(order);

        let mut exchange = Exchange::new(&self.settings);
        let result = if request.tools.names().any(|offered| offered == tool) {
            exchange.send(&request).await
        } else {
            Err(RunErrorKind::Setup(format!(
                "the probe names {}, which is not among the tools offered",
                Echo(tool)
            )))
        };
        let (reply, ledger) = exchange.close(result, false)?;
        let reply = self.settings.repair(&request, reply);

        let diagnosis = self.registry.diagnose(&request, &reply);
        let is_valid = |call| {
            self.registry
                .validate(call)
                .is_ok_and(|call| call.tool().name() == tool)
        };
        let verdict = match reply.stop() {
            _ if reply.calls().iter().any(is_valid) => Verdict::Prompt,
            _ if diagnosis.has(FindingKind::CallAsText) => Verdict::Server,
            _ if diagnosis.has(FindingKind::ChoiceOfNone)
                || diagnosis.has(FindingKind::NoTools) =>
            {
                Verdict::Inconclusive
            }
            Stop::Answer | Stop::Calls => Verdict::Definition,
            _ => Verdict::Inconclusive,
        };
        Ok(Probe {
            verdict,
            reply,
            diagnosis,
            ledger,
        })
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.verdict {
            Verdict::Prompt => "The model calls the tool when told to, so the prompt is probably at fault.",
            Verdict::Definition => {
                "The model makes no valid call even when told to, so the definition is probably at fault."
            }
            Verdict::Server => "The model writes the call as text, so the server probably has no tool parser.",
            Verdict::Inconclusive => "The probe could not tell.",
        })?;
        self.diagnosis
            .findings()
            .iter()
            .try_for_each(|finding| write!(f, "\n{finding}"))
    }
}
