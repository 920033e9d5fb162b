//! Routing validated calls to their handlers.

mod call;
mod content;
mod error;
mod outcome;

pub use call::Call;
pub(crate) use call::Standing;
pub use content::{Content, Image};
pub use error::{ErrorKind, ToolError};
pub use outcome::Outcome;
