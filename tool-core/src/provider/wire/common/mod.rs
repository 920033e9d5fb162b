//! What the wire formats share. Nothing here knows which format it serves.

pub(crate) mod cursor;
pub(crate) mod draft;
#[cfg(feature = "http")]
pub(crate) mod endpoint;
pub(crate) mod errors;
pub(crate) mod framing;
pub(crate) mod history;
pub(crate) mod ids;
pub(crate) mod json;
pub(crate) mod legal;
pub(crate) mod marks;
pub(crate) mod native;
pub(crate) mod raw;
pub(crate) mod reader;
pub(crate) mod results;
pub(crate) mod sse;
pub(crate) mod usage;
