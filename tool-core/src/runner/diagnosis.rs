//! Why a reply called no tool.

use std::fmt;

use super::ending::is_unreadable;
use super::settings::{forbids_calls, forces_call};
use super::written;
use crate::schema::Kind;
use crate::text::{Echo, prefix};
use crate::{LintKind, LintReport, Registry, Reply, Request, Stop, Tool};

/// How much of a reply is searched for clues.
const SEARCHED_BYTES: usize = 16 << 10;

/// How English prompts say that there are no tools, without spaces or apostrophes.
const DENIALS: &[&str] = &[
    "havenotools",
    "notoolsare",
    "noaccesstotools",
    "noaccesstoany",
    "noaccesstoexternal",
    "nothaveaccesstotools",
    "nothaveaccesstoany",
    "nothaveaccesstoexternal",
    "nothavetools",
    "nothaveanytools",
    "notusetools",
    "notuseanytools",
    "notcalltools",
    "notcallanytools",
    "notcallfunctions",
    "neverusetools",
    "nevercalltools",
];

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
        let mut diagnosis = Diagnosis::default();
        if reply.calls().is_empty() && diagnosis.allows_calls(request) {
            diagnosis.examine(request, reply);
            diagnosis.missing_argument(
                reply,
                &mut self.tools().iter().flat_map(required_parameters),
            );
            diagnosis.definitions(&self.lint(request.provider()));
        }
        diagnosis
    }
}

/// The tool's name with each of its required parameters.
fn required_parameters<C>(tool: &Tool<C>) -> impl Iterator<Item = (&str, &str)> {
    let model = tool.model();
    let fields = if let Kind::Object(root) = model.kind(model.root) {
        model.fields_of(root)
    } else {
        &[]
    };
    fields
        .iter()
        .filter(|field| field.required)
        .map(|field| (tool.name(), &*field.name))
}

impl Diagnosis {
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

    fn guess(&mut self, kind: FindingKind, message: impl Into<String>) {
        self.0.push(Finding {
            kind,
            is_guess: true,
            message: message.into(),
        });
    }

    fn allows_calls(&mut self, request: &Request<'_>) -> bool {
        let extra_tools = request
            .extra
            .iter()
            .rfind(|(field, _)| field == "tools")
            .map(|(_, tools)| tools);
        if extra_tools.map_or(request.tools.names().len() == 0, serde_json::Value::is_null) {
            self.fact(
                FindingKind::NoTools,
                "No tools were sent. Check the registry, and any filter on it.",
            );
        } else if forbids_calls(request) {
            self.fact(
                FindingKind::ChoiceOfNone,
                "The tool choice was none, which forbids every call. Remove it.",
            );
        }
        self.0.is_empty()
    }

    fn examine(&mut self, request: &Request<'_>, reply: &Reply) {
        let reason = reply
            .finish_reason()
            .map_or("none".to_owned(), |reason| Echo(reason).to_string());
        let unfinished = |what| format!("The reply {what} (finish reason: {reason}).");
        match reply.stop() {
            Stop::Length => self.fact(
                FindingKind::Unfinished,
                unfinished("hit its token limit") + " Raise the limit.",
            ),
            Stop::Refused => self.fact(
                FindingKind::Unfinished,
                unfinished("was refused or filtered"),
            ),
            Stop::Discarded => self.fact(
                FindingKind::Unfinished,
                unfinished("was discarded by the provider"),
            ),
            _ if is_unreadable(reply) => {
                self.fact(FindingKind::Unfinished, unfinished("was empty"))
            }
            Stop::Answer if forces_call(request) => {
                self.fact(
                    FindingKind::ChoiceIgnored,
                    "A call was required, and the server did not enforce that.",
                );
            }
            _ => {}
        }
        let advice = "The server may have no tool parser for this model: turn one on";
        if let Some(call) = written::whole_call(reply.text(), &request.tools) {
            let message = format!(
                "The reply is a call to {}, written as text. {advice}, or use `lenient()`.",
                call.name()
            );
            self.fact(FindingKind::CallAsText, message);
        } else if let Some(tool) =
            written::mentioned_call(prefix(reply.text(), SEARCHED_BYTES), &request.tools)
        {
            self.guess(
                FindingKind::CallAsText,
                format!("The reply seems to hold a call to {tool} as text. {advice}."),
            );
        }
        let prompt = request.conversation.system_prompt().unwrap_or_default();
        if let Some(sentence) = prompt
            .split(['.', '!', '\n'])
            .find(|sentence| denies_tools(sentence))
        {
            let message = format!(
                "The system prompt may tell the model that it has no tools: {}.",
                Echo(sentence.trim())
            );
            self.guess(FindingKind::PromptDeniesTools, message);
        }
    }

    fn missing_argument(
        &mut self,
        reply: &Reply,
        required: &mut dyn Iterator<Item = (&str, &str)>,
    ) {
        let text = prefix(reply.text(), SEARCHED_BYTES);
        let requests = text
            .split_inclusive(['.', '!', '?', '？', '\n'])
            .map(|sentence| (sentence, words(sentence)));
        let requests = requests.filter(|(sentence, words)| {
            sentence.ends_with(['?', '？']) || words.contains(" please ")
        });
        let asked: String = requests.map(|(_, words)| words).collect();
        // People ask for an "order number" where the parameter is `order_id`.
        let is_asked = |name: &str| asked.contains(&words(name).replace(" id ", " "));
        if let Some((tool, name)) = required
            .take_while(|_| !asked.is_empty())
            .find(|(_, name)| name.len() > 2 && is_asked(name))
        {
            let message = format!(
                "The model may be asking for {}, which {tool} requires. Supply it, or make it optional.",
                Echo(name)
            );
            self.guess(FindingKind::MissingArgument, message);
        }
    }

    fn definitions(&mut self, report: &LintReport) {
        for lint in report.lints() {
            let kind = match lint.kind() {
                LintKind::ThinDescription => FindingKind::ThinDescription,
                LintKind::TooManyTools => FindingKind::TooManyTools,
                _ => continue,
            };
            self.guess(kind, format!("The definitions may be at fault: {lint}."));
        }
    }
}

fn denies_tools(sentence: &str) -> bool {
    let letters = sentence
        .to_ascii_lowercase()
        .replace("n't", "not")
        .replace("n’t", "not");
    let letters = letters.replace(|c: char| !c.is_ascii_alphabetic(), "");
    DENIALS.iter().any(|denial| letters.contains(denial))
}

/// The words of a sentence or a name in lower case, with a space on each side of each.
fn words(text: &str) -> String {
    let (mut words, mut last) = (String::from(' '), ' ');
    for c in text.chars().chain([' ']) {
        if (!c.is_alphanumeric() || last.is_lowercase() && c.is_uppercase())
            && !words.ends_with(' ')
        {
            words.push(' ');
        }
        words.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        last = c;
    }
    words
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
        rest.iter().try_for_each(|finding| write!(f, "\n{finding}"))
    }
}
