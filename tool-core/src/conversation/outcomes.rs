//! Pairing outcomes with the calls that they answer.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use super::reply::{Reply, Stop};
use super::{Conversation, ToolResult};
use crate::dispatch::{Call, ErrorKind, Outcome, ToolError};
use crate::text::Echo;

impl Conversation {
    /// Adds a reply and the outcomes of its calls, which may come in any order.
    ///
    /// A call without an outcome is answered with an `interrupted` error.
    ///
    /// # Errors
    ///
    /// If an outcome answers none of the reply's calls, or answers one again. The conversation is unchanged, and the
    /// error hands the reply and the outcomes back.
    pub fn push(&mut self, reply: Reply, outcomes: Vec<Outcome>) -> Result<(), Mismatch> {
        let answers = match pair(reply.calls(), &outcomes) {
            Ok(answers) => answers,
            Err(stray) => {
                let given = Box::new((reply, outcomes));
                return Err(Mismatch { stray, given });
            }
        };
        let is_answer = matches!(reply.stop(), Stop::Answer | Stop::Refused);
        let mut turn = reply.turn;
        turn.set_answers(is_answer && turn.calls().next().is_none());
        let mut journal = self.journal.lock();
        journal.note_reply(turn.is_answer());
        for ((call, result), answer) in turn.calls_mut().zip(answers) {
            *result = match answer {
                Some(outcome) => ToolResult::received(outcome, &mut journal),
                None => ToolResult::interrupted(call),
            };
        }
        self.turns.push(turn);
        Ok(())
    }

    /// Replaces the result of one call of the model's last reply, such as one that waited for a person.
    ///
    /// # Errors
    ///
    /// If that reply has no such call. The conversation is unchanged.
    pub fn resolve(&mut self, outcome: &Outcome) -> Result<(), NoSuchCall> {
        let calls = self.last_calls().enumerate();
        let equal = calls.filter(|(_, (call, _))| key(call) == key(outcome.call()));
        let Some((position, _)) = equal.min_by_key(|(_, (_, result))| progress(result)) else {
            return Err(NoSuchCall::new(outcome.call()));
        };
        self.set_result(position, outcome);
        Ok(())
    }
}

/// Ids repeat within a reply and across turns, so an id alone does not identify a call.
fn key(call: &Call) -> [&str; 3] {
    [call.id(), call.name(), call.arguments()]
}

/// How far a call has got. Of calls that are equal in everything, a new outcome answers the one that got least far.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CallProgress {
    Waiting,
    Denied,
    Ran,
}

fn progress(result: &ToolResult) -> CallProgress {
    if result.waiting().is_some() {
        return CallProgress::Waiting;
    }
    match ToolError::from_rendered(&result.text) {
        Some(error) if result.is_error && error.kind() == ErrorKind::Denied => CallProgress::Denied,
        _ => CallProgress::Ran,
    }
}

/// The outcome of each call, or the position of an outcome that has no call.
fn pair<'a>(calls: &[Call], outcomes: &'a [Outcome]) -> Result<Vec<Option<&'a Outcome>>, usize> {
    if calls.iter().eq(outcomes.iter().map(Outcome::call)) {
        return Ok(outcomes.iter().map(Some).collect());
    }
    let mut unanswered: HashMap<_, VecDeque<_>> = HashMap::new();
    for (position, call) in calls.iter().enumerate() {
        unanswered.entry(key(call)).or_default().push_back(position);
    }
    let mut answers = vec![None; calls.len()];
    for (position, outcome) in outcomes.iter().enumerate() {
        let equal_calls = unanswered.get_mut(&key(outcome.call()));
        let call = equal_calls.and_then(VecDeque::pop_front).ok_or(position)?;
        answers[call] = Some(outcome);
    }
    Ok(answers)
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

/// An outcome for a call that the model's last reply does not have.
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
