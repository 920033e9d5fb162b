//! A history that can be read, edited, stored, and sent to any provider.
//!
//! A [`Conversation`] is a list of [`Turn`]s, and a turn is a list of [`Part`]s. A call and its result are one part, so
//! no edit can split them. The manual's page on [long conversations](crate::manual::conversations) shows how to edit,
//! shorten and store one.
//!
//! ```
//! use tool_core::Conversation;
//! use tool_core::conversation::{Part, Role};
//!
//! let mut conversation = Conversation::new();
//! conversation.user("Where is order A17?");
//! conversation.assistant("A colleague is looking into it.");
//!
//! for turn in conversation.turns() {
//!     let speaker = if turn.role() == Role::User { "User" } else { "Model" };
//!     for part in turn.parts() {
//!         match part {
//!             Part::Text(text) => println!("{speaker}: {text}"),
//!             Part::Call(call, result) => println!("{}: {}", call.name(), result.text()),
//!             _ => {}
//!         }
//!     }
//! }
//! ```

mod data;
mod edit;
mod import;
mod outcomes;
mod part;
pub(crate) mod reply;
mod result;
mod shorten;
mod state;
mod stored;
pub(crate) mod turn;

pub use self::import::ImportError;
pub use self::outcomes::{Mismatch, NoSuchCall};
pub(crate) use self::part::split_data_url;
pub use self::part::{Attachment, Citation, Part};
pub use self::result::ToolResult;
pub(crate) use self::shorten::{MIN_SHOWN_BYTES, Paging, Shorten};
use self::turn::Body;
pub use self::turn::{Role, Turn, TurnMut};
use crate::dispatch::{Content, Registry, SharedJournal};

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
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub(crate) system: String,
    pub(crate) turns: Vec<Turn>,
    pub(crate) journal: SharedJournal,
}

impl Conversation {
    /// An empty conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the system prompt, in place of any earlier one.
    pub fn system(&mut self, prompt: impl Into<String>) {
        let prompt = prompt.into();
        if prompt != self.system {
            self.system = prompt;
            self.mark_prefix_changed(0);
        }
    }

    /// The system prompt, unless it is blank.
    pub fn system_prompt(&self) -> Option<&str> {
        Some(&*self.system).filter(|prompt| !prompt.trim().is_empty())
    }

    /// Adds a message from the user: a string, or a [`Content`] with images and documents.
    ///
    /// The content's [data](Content::with_data) becomes the turn's.
    pub fn user(&mut self, message: impl Into<Content>) {
        self.journal.lock().hear();
        self.turns.push(Turn::user(message));
    }

    /// Adds text in the model's name, such as a greeting or a colleague's answer. Calls that wait go on waiting.
    pub fn assistant(&mut self, text: impl Into<String>) {
        self.journal.lock().note_own_reply();
        let blocks = vec![Body::Text(text.into()).into()];
        self.turns.push(Turn::new(Role::Model, None, blocks));
    }

    /// The turns, oldest first.
    pub fn turns(&self) -> std::slice::Iter<'_, Turn> {
        self.turns.iter()
    }

    /// The turns, to [put the application's own data on](TurnMut::set_data).
    pub fn turns_mut(
        &mut self,
    ) -> impl DoubleEndedIterator<Item = TurnMut<'_>> + ExactSizeIterator {
        self.turns.iter_mut().map(TurnMut)
    }
}

impl<C> Registry<C> {
    /// A view for running this conversation's calls in a loop of your own. A [`Runner`](crate::Runner) does this itself.
    ///
    /// Equal `once` calls of one request then run once, and a call whose outcome is unknown is carried into later
    /// requests. An outcome is known when you have given it to [`Conversation::push`] or [`Conversation::resolve`].
    #[must_use]
    pub fn for_conversation(&self, conversation: &mut Conversation) -> Self {
        self.with_journal(&conversation.journal)
    }
}

impl Eq for Conversation {}

/// Conversations are equal if they have the same system prompt and turns. The random keys of `once` calls are not
/// compared.
impl PartialEq for Conversation {
    fn eq(&self, other: &Self) -> bool {
        self.system == other.system && self.turns == other.turns
    }
}
