//! What tells a remote server who is calling.

use std::fmt;
use std::sync::Arc;

use crate::{BoxError, BoxFuture};

pub(super) type Renew = dyn Fn() -> BoxFuture<'static, Result<String, BoxError>> + Send + Sync;

#[derive(Clone, Default)]
pub(in crate::mcp::import) struct Credentials {
    pub(super) token: Option<String>,
    pub(super) renew: Option<Arc<Renew>>,
    pub(super) headers: Vec<(String, String)>,
}

impl Credentials {
    pub(super) fn is_empty(&self) -> bool {
        self.token.is_none() && self.renew.is_none() && self.headers.is_empty()
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}
