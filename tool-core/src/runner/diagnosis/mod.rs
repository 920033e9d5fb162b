//! Why a reply called no tool. These types are documented in `diagnostics`.

mod clues;

use std::fmt;

use crate::offer::{LintKind, LintReport};
use crate::provider::Stop;
use crate::text::{Echo, prefix};
use crate::{Registry, Reply, Request, markup};

/// How much of a reply is searched for clues.
const SEARCHED_BYTES: usize = 16 << 10;

/// The likely reasons why a reply called no tool, the surest first. It prints one a line.
///
/// It is empty if nothing stands out, as when the request needed no tool. A [probe](crate::Runner::probe) can tell more.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnosis(Vec<Finding>);

/// One reason in a [`Diagnosis`]. It prints as a sentence that says what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    kind: FindingKind,
    is_guess: bool,
    message: String,
}

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// The request offered no tools.
    NoTools,
    /// The request's tool choice was none.
    ChoiceOfNone,
    /// The reply was cut off, refused or empty.
    Unfinished,
    /// The call is written out in the reply's text.
    CallAsText,
    /// A call was required, and the server did not enforce that.
    ChoiceIgnored,
    /// The system prompt says that there are no tools.
    PromptDeniesTools,
    /// The model asks for a value that a tool requires.
    MissingArgument,
    /// A tool's description is only a few words.
    ThinDescription,
    /// So many tools are offered that a model chooses badly.
    TooManyTools,
}

impl<C> Registry<C> {
    /// Why the reply to a request for these tools has no call. It is empty if the reply has one.
    pub fn diagnose(&self, request: &Request<'_>, reply: &Reply) -> Diagnosis {
        Diagnosis::of(self, request, reply)
    }
}

impl Diagnosis {
    fn of<C>(registry: &Registry<C>, request: &Request<'_>, reply: &Reply) -> Self {
        let mut diagnosis = Self::default();
        if !reply.calls().is_empty() {
            return diagnosis;
        }
        if !request.offers_tools() {
            let message = "No tools were sent. Check the registry, and any filter on it.";
            diagnosis.fact(FindingKind::NoTools, message);
        } else if request.forbids_calls() {
            let message = "The tool choice was none, which forbids every call. Remove it.";
            diagnosis.fact(FindingKind::ChoiceOfNone, message);
        } else {
            diagnosis.examine_stop(request, reply);
            diagnosis.examine_written_call(registry, reply.text());
            diagnosis.examine_prompt(request);
            diagnosis.examine_questions(registry, reply.text());
            diagnosis.examine_definitions(registry);
        }
        diagnosis
    }

    /// The reasons.
    pub fn findings(&self) -> &[Finding] {
        &self.0
    }

    /// Whether one of the reasons is of this kind.
    pub fn has(&self, kind: FindingKind) -> bool {
        self.0.iter().any(|finding| finding.kind == kind)
    }

    fn fact(&mut self, kind: FindingKind, message: impl Into<String>) {
        self.0.push(Finding {
            kind,
            is_guess: false,
            message: message.into(),
        });
    }

    fn guess(&mut self, kind: FindingKind, message: String) {
        self.0.push(Finding {
            kind,
            is_guess: true,
            message,
        });
    }

    fn examine_stop(&mut self, request: &Request<'_>, reply: &Reply) {
        let what = match reply.stop() {
            Stop::Length => "hit its token limit",
            Stop::Refused => "was refused or filtered",
            Stop::Discarded => "was discarded by the provider",
            Stop::Empty => "was empty",
            Stop::Answer if request.forces_call() => {
                let message = "A call was required, and the server did not enforce that.";
                return self.fact(FindingKind::ChoiceIgnored, message);
            }
            _ => return,
        };
        let reason = Echo(reply.finish_reason().unwrap_or("none"));
        let mut message = format!("The reply {what} (finish reason: {reason}).");
        if reply.stop() == Stop::Length {
            message += " Raise the limit.";
        }
        self.fact(FindingKind::Unfinished, message);
    }

    fn examine_written_call<C>(&mut self, registry: &Registry<C>, text: &str) {
        let advice = "The server may have no tool parser for this model: turn one on";
        if let Some(markup) = markup::find("", text, registry) {
            let tool = markup.tool();
            let message = format!(
                "The reply holds a call to {tool}, written as text. {advice}, or use `lenient()`."
            );
            self.fact(FindingKind::CallAsText, message);
        } else if let Some(tool) = clues::mentioned_call(prefix(text, SEARCHED_BYTES), registry) {
            let message = format!("The reply seems to hold a call to {tool} as text. {advice}.");
            self.guess(FindingKind::CallAsText, message);
        }
    }

    fn examine_prompt(&mut self, request: &Request<'_>) {
        let prompt = request.conversation.system_prompt().unwrap_or_default();
        if let Some(sentence) = clues::denial_of_tools(prompt) {
            let sentence = Echo(sentence.trim());
            let message =
                format!("The system prompt may tell the model that it has no tools: {sentence}.");
            self.guess(FindingKind::PromptDeniesTools, message);
        }
    }

    fn examine_questions<C>(&mut self, registry: &Registry<C>, text: &str) {
        let text = prefix(text, SEARCHED_BYTES);
        if let Some((tool, parameter)) = clues::requested_parameter(text, registry) {
            let parameter = Echo(parameter);
            let message = format!(
                "The model may be asking for {parameter}, which {tool} requires. Supply it, or make it optional."
            );
            self.guess(FindingKind::MissingArgument, message);
        }
    }

    fn examine_definitions<C>(&mut self, registry: &Registry<C>) {
        for lint in LintReport::on_choice(registry) {
            let kind = match lint.kind() {
                LintKind::TooManyTools => FindingKind::TooManyTools,
                _ => FindingKind::ThinDescription,
            };
            self.guess(kind, format!("The definitions may be at fault: {lint}."));
        }
    }
}

impl Finding {
    /// What it is about.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// Whether it is inferred from wording, rather than read off the request or the reply.
    pub fn is_guess(&self) -> bool {
        self.is_guess
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.0.split_first() else {
            return f.write_str(
                "Nothing stands out. The model may have judged that it needed no tool.",
            );
        };
        first.fmt(f)?;
        for finding in rest {
            write!(f, "\n{finding}")?;
        }
        Ok(())
    }
}
