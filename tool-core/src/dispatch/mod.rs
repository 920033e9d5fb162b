//! Routing validated calls to their handlers.
//!
//! Every call takes the one [`path`]: it passes the application's middleware, becomes [`Validated`], passes the [`guards`],
//! runs under its deadline, and ends as an [`Outcome`].

mod added;
mod batch;
mod call;
mod call_info;
mod content;
mod decision;
mod deferred;
mod definition;
mod dynamic;
mod effects;
mod error;
mod guards;
mod handler;
#[cfg(feature = "conversation")]
mod journal;
mod key;
mod limits;
mod listing;
mod log;
pub(crate) mod name;
mod outcome;
pub(crate) mod output;
mod path;
mod redact;
mod registry;
#[cfg(feature = "runner")]
mod runs;
mod stores;
mod supervise;
mod tool;
mod validated;

pub use batch::Batch;
pub use call::Call;
pub(crate) use call::Integrity;
pub use call_info::CallInfo;
pub(crate) use call_info::Reporter;
pub use content::{Content, Document, Image};
#[cfg(feature = "conversation")]
pub(crate) use content::{dimensions::dimensions, files::image_type};
pub use decision::Decision;
pub use deferred::Deferred;
pub use definition::DefinitionError;
pub(crate) use definition::{Definition, check_model};
pub(crate) use effects::Effect;
use effects::Keys;
pub use error::{BoxError, ErrorKind, ToolError};
pub use guards::Next;
pub(crate) use handler::{Handler, Method};
pub use handler::{Invocation, Launch, Running, Start};
#[cfg(feature = "conversation")]
pub(crate) use journal::{Journal, KnownCall, SharedJournal, UnknownCalls, inherited_effect};
pub use limits::Limits;
pub(crate) use listing::{Finder, InView, Listing};
pub use outcome::Outcome;
pub use output::DynamicOutput;
pub use registry::Registry;
#[cfg(feature = "redis")]
pub use stores::RedisStore;
#[cfg(feature = "sqlite")]
pub use stores::SqliteStore;
pub use stores::{Claim, MemoryStore, OnceStore};
pub(crate) use tool::Purpose;
pub use tool::{Options, SchemaFn, Tool};
pub use validated::Validated;
