//! What the wire formats share. Nothing here knows which format it serves.

pub(crate) mod assemble;
pub(crate) mod cause;
mod checksum;
pub(crate) mod citations;
pub(crate) mod draft;
#[cfg(feature = "http")]
pub(crate) mod endpoint;
pub(crate) mod errors;
pub(crate) mod features;
pub(crate) mod fields;
pub(crate) mod finish_reason;
pub(crate) mod framing;
pub(crate) mod history;
pub(crate) mod ids;
pub(crate) mod json;
pub(crate) mod legal;
pub(crate) mod media;
pub(crate) mod native;
mod overflow;
pub(crate) mod reader;
pub(crate) mod report;
pub(crate) mod resent;
pub(crate) mod results;
pub(crate) mod sse;
pub(crate) mod think;
pub(crate) mod usage;
pub(crate) mod view;
