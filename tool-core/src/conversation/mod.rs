//! A history that any provider accepts.

mod import;
mod state;
mod store;
pub(crate) mod turn;

use std::collections::{HashMap, VecDeque};
use std::fmt;

pub use self::import::ImportError;
use self::turn::{Role, ToolResult, Turn};
use crate::dispatch::{Call, ErrorKind, Outcome, ToolError};
use crate::provider::Reply;
use crate::text::Echo;

/// A history in no provider's format, in which every call has exactly one result.
///
/// A [`Request`](crate::Request) renders it for any provider. It serializes with a format version, to JSON or any
/// other self-describing format, and later releases open what earlier ones stored.
///
/// ```
/// use tool_core::{Content, Conversation, Outcome, Provider, Reply, serde_json};
///
/// let mut conversation = Conversation::new();
/// conversation.system("You help with orders.");
/// conversation.user("Where is order A17?");
///
/// let body = br#"{"candidates":[{"content":{"parts":[{"functionCall":{"name":"track","args":{"id":"A17"}}}]}}]}"#;
/// let reply = Reply::parse(Provider::Gemini, body)?;
/// let outcome = Outcome::new(&reply.calls()[0], Ok(Content::text("Shipped.")));
/// conversation.push(reply, vec![outcome])?;
///
/// let stored = serde_json::to_string(&conversation)?;
/// assert_eq!(serde_json::from_str::<Conversation>(&stored)?, conversation);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, Eq)]
pub struct Conversation {
    pub(crate) system: String,
    pub(crate) turns: Vec<Turn>,
    /// Random, and new with each message of the user's. It is the scope of `once` tools.
    turn_id: String,
}

impl Conversation {
    /// An empty conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the system prompt, in place of any earlier one.
    pub fn system(&mut self, prompt: impl Into<String>) {
        self.system = prompt.into();
    }

    /// The system prompt, unless it is blank.
    pub fn system_prompt(&self) -> Option<&str> {
        Some(&*self.system).filter(|prompt| !prompt.trim().is_empty())
    }

    /// Adds a message from the user.
    pub fn user(&mut self, text: impl Into<String>) {
        self.turns.push(Turn::user(text.into()));
        self.renew_turn_id();
    }

    /// Adds a reply and the outcomes of its calls, which may come in any order.
    ///
    /// A call without an outcome is answered with an `interrupted` error.
    ///
    /// # Errors
    ///
    /// If an outcome answers none of the reply's calls, or answers one again. The conversation is unchanged, and the
    /// error hands the reply and the outcomes back.
    pub fn push(&mut self, reply: Reply, outcomes: Vec<Outcome>) -> Result<(), Mismatch> {
        match pair(reply.calls(), &outcomes) {
            Ok(results) => {
                let mut turn = reply.turn;
                for ((_, slot), result) in turn.calls_mut().zip(results) {
                    *slot = result;
                }
                self.turns.push(turn);
                Ok(())
            }
            Err(stray) => Err(Mismatch {
                stray,
                given: Box::new((reply, outcomes)),
            }),
        }
    }

    /// Replaces the result of one call of the model's last turn, such as one that waited for a person.
    ///
    /// # Errors
    ///
    /// If that turn has no such call. The conversation is unchanged.
    pub fn resolve(&mut self, outcome: &Outcome) -> Result<(), NoSuchCall> {
        let turn = self.turns.iter_mut().rfind(|turn| turn.role == Role::Model);
        let slot = turn.and_then(|turn| {
            let matching = turn
                .calls_mut()
                .filter(|(call, _)| key(call) == key(outcome.call()));
            // Of calls that are equal in everything, one that is deferred, or else denied, is the one that waits.
            matching
                .map(|(_, result)| result)
                .min_by_key(|result| (result.deferred.is_none(), !is_denied(result)))
        });
        *slot.ok_or_else(|| NoSuchCall::new(outcome.call()))? = ToolResult::from(outcome);
        Ok(())
    }
}

/// Ids repeat within a reply and across turns, so an id alone does not identify a call.
fn key(call: &Call) -> [&str; 3] {
    [call.id(), call.name(), call.arguments()]
}

fn is_denied(result: &ToolResult) -> bool {
    result.is_error
        && ToolError::from_rendered(&result.text)
            .is_some_and(|error| error.kind() == ErrorKind::Denied)
}

/// One result for each call, or the position of an outcome that has no call.
fn pair(calls: &[Call], outcomes: &[Outcome]) -> Result<Vec<ToolResult>, usize> {
    if calls.iter().eq(outcomes.iter().map(Outcome::call)) {
        return Ok(outcomes.iter().map(ToolResult::from).collect());
    }
    let mut waiting: HashMap<_, VecDeque<_>> = HashMap::new();
    for (at, call) in calls.iter().enumerate() {
        waiting.entry(key(call)).or_default().push_back(at);
    }
    let mut answers = vec![None; calls.len()];
    for (position, outcome) in outcomes.iter().enumerate() {
        let at = waiting
            .get_mut(&key(outcome.call()))
            .and_then(VecDeque::pop_front)
            .ok_or(position)?;
        answers[at] = Some(outcome);
    }
    let result = |(call, answer): (_, Option<_>)| {
        answer.map_or_else(|| ToolResult::interrupted(call), ToolResult::from)
    };
    Ok(calls.iter().zip(answers).map(result).collect())
}

/// An outcome that answers no call. It holds what was given, so that no result is lost.
#[derive(Clone)]
pub struct Mismatch {
    stray: usize,
    given: Box<(Reply, Vec<Outcome>)>,
}

impl Mismatch {
    /// The first outcome that has no call.
    pub fn outcome(&self) -> &Outcome {
        &self.given.1[self.stray]
    }

    /// The reply and the outcomes, as they were given.
    pub fn into_parts(self) -> (Reply, Vec<Outcome>) {
        *self.given
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        NoSuchCall::new(self.outcome().call()).fmt(f)
    }
}

// `main` prints an error with `Debug`, and a whole reply with its results does not belong in a log.
impl fmt::Debug for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mismatch")
            .field(&format_args!("{self}"))
            .finish()
    }
}

impl std::error::Error for Mismatch {}

/// An outcome for a call that the model's last turn does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoSuchCall(String);

impl NoSuchCall {
    fn new(call: &Call) -> Self {
        Self(format!("call {} to {}", Echo(call.id()), Echo(call.name())))
    }
}

impl fmt::Display for NoSuchCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the outcome of {} matches no open call in its id, name and arguments",
            self.0
        )
    }
}

impl std::error::Error for NoSuchCall {}
