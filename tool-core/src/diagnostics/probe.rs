//! Asking outright for a call that the model did not make.

use std::fmt;

use tracing::Instrument as _;

use super::{Diagnosis, FindingKind};
use crate::provider::Stop;
use crate::runner::{Exchange, Ledger, Received, RunError, RunErrorKind, Runner};
use crate::text::Echo;
use crate::{Conversation, Reply};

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
        let order = format!(
            "Call the tool {tool} now. If a value is missing, use a plausible one. Do not answer in text."
        );
        let request = self.settings.request(0, &conversation, &self.registry);
        let request = request.nudge(order);

        let mut exchange = Exchange::new(&self.settings);
        if self
            .registry
            .find(tool)
            .is_none_or(|found| found.name() != tool)
        {
            let tool = Echo(tool);
            let message = format!("the probe names {tool}, which is not among the tools offered");
            return Err(exchange.meter.fail(RunErrorKind::Setup(message)));
        }
        let span = exchange.meter.span();
        let result = exchange.send(&request).instrument(span).await;
        let reply = result.map_err(|kind| exchange.meter.fail(kind))?;
        let reply = Received::new(reply, &request, &self.registry).reply;

        let diagnosis = self.registry.diagnose(&request, &reply);
        let has_valid_call = reply.calls().iter().any(|call| {
            let validated = self.registry.validate(call);
            validated.is_ok_and(|call| call.tool().name() == tool)
        });
        let could_call =
            !diagnosis.has(FindingKind::ChoiceOfNone) && !diagnosis.has(FindingKind::NoTools);
        let verdict = if has_valid_call {
            Verdict::Prompt
        } else if diagnosis.has(FindingKind::CallAsText) {
            Verdict::Server
        } else if could_call && matches!(reply.stop(), Stop::Answer | Stop::Calls) {
            Verdict::Definition
        } else {
            Verdict::Inconclusive
        };
        Ok(Probe {
            verdict,
            reply,
            diagnosis,
            ledger: exchange.meter.end("probe", false),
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
        for finding in self.diagnosis.findings() {
            write!(f, "\n{finding}")?;
        }
        Ok(())
    }
}
