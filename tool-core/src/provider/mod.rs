//! Writing requests and reading replies in each provider's format, with no I/O.
//!
//! A [`Request`] serializes to the body that a [`Provider`] takes. Send it with any HTTP client, and read the response
//! as a [`Reply`]. A [`Runner`](crate::Runner) does this in a loop for you.
//!
//! ```
//! # #[cfg(feature = "conversation")] mod example {
//! use tool_core::{BoxError, Conversation, Provider, Registry, Request};
//!
//! # async fn post(_: Vec<u8>) -> Vec<u8> { Vec::new() }
//! async fn one_turn(provider: Provider, registry: &Registry, conversation: &mut Conversation) -> Result<(), BoxError> {
//!     let request = Request::new(provider, "a-model", conversation, registry);
//!     let reply = request.read(&post(request.to_json()?).await)?;
//!     let outcomes = registry.for_conversation(conversation).dispatch_all(reply.calls()).await;
//!     conversation.push(reply, outcomes)?;
//!     Ok(())
//! }
//! # }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Require or forbid a call, or set how hard the model reasons | [`ToolChoice`], [`Effort`] |
//! | Read a reply while it arrives | [`ReplyStream`], [`Progress`] |
//! | Learn how a reply ended, and what it used | [`Stop`], [`Usage`] |
//! | Put the tools into a request that you write yourself | [`Definitions`] |
//! | Correct what a model is taken to accept | [`Profile`] |
//! | Reach a model through Azure, Vertex or AWS | [`Host`] |
//!
//! The manual's page on [requests](crate::manual::reference::requests) has the rules for each format.

#[cfg(feature = "conversation")]
mod binding;
#[cfg(feature = "conversation")]
mod effort;
#[cfg(feature = "conversation")]
mod error;
#[cfg(feature = "conversation")]
pub(crate) mod host;
#[cfg(feature = "conversation")]
mod import;
#[cfg(feature = "conversation")]
mod model_name;
#[cfg(feature = "conversation")]
mod model_rules;
#[cfg(feature = "conversation")]
mod models;
#[cfg(feature = "conversation")]
mod progress;
#[cfg(feature = "conversation")]
mod reply;
#[cfg(feature = "conversation")]
mod request;
#[cfg(feature = "conversation")]
mod results;
#[cfg(feature = "conversation")]
mod stream;
#[cfg(feature = "conversation")]
pub(crate) mod wire;
#[cfg(feature = "conversation")]
mod words;

#[cfg(feature = "conversation")]
pub use self::effort::Effort;
#[cfg(feature = "conversation")]
pub use self::error::{ReplyError, ReplyErrorKind};
#[cfg(feature = "conversation")]
pub(crate) use self::host::Cloud;
#[cfg(feature = "conversation")]
pub use self::host::Host;
#[cfg(feature = "conversation")]
pub use self::progress::Progress;
#[cfg(feature = "conversation")]
pub(crate) use self::request::{Addition, OfferedTools};
#[cfg(feature = "conversation")]
pub use self::request::{NotOffered, Profile, Request, ToolChoice};
#[cfg(feature = "conversation")]
pub use self::stream::ReplyStream;
#[cfg(feature = "conversation")]
pub(crate) use self::words::words;
#[cfg(feature = "conversation")]
pub use crate::conversation::reply::{Reply, Stop, Usage};
pub use crate::offer::{Definitions, Lint, LintKind, LintReport, Provider, UnknownProvider};
