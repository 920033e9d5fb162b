//! Routing validated calls to their handlers.
//!
//! A [`Call`] becomes [`Validated`], passes the policy, the approver and the `once` store where it has to, runs under
//! its deadline, and ends as an [`Outcome`].

mod batch;
mod call;
mod catalog;
mod content;
mod deferred;
mod dynamic;
mod error;
mod handler;
mod key;
mod limits;
mod log;
mod memory_store;
mod once;
mod outcome;
pub(crate) mod output;
mod policy;
mod registry;
mod run;
mod supervise;
mod tool;
mod validated;

pub use batch::Batch;
pub use call::Call;
pub(crate) use call::Standing;
pub use content::{Content, Document, Image};
pub use deferred::Deferred;
pub use error::{BoxError, ErrorKind, ToolError};
pub use handler::{CallInfo, Invocation, Running, Start};
pub(crate) use handler::{Handler, Method};
pub(crate) use key::fresh as fresh_key;
pub use limits::Limits;
pub use memory_store::MemoryStore;
pub use once::{Claim, OnceStore};
pub use outcome::Outcome;
pub use output::DynamicOutput;
pub use policy::Decision;
pub use registry::Registry;
pub use tool::{DefinitionError, Manner, Tool};
pub use validated::Validated;
