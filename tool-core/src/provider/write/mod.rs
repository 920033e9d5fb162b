//! Writing histories in each provider's format.

mod ids;
mod json;
mod legal;
mod results;

pub(crate) use self::json::{Json, Object, object};
