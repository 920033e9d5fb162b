//! How OpenAI Responses reports failures.

use crate::provider::wire::common::errors::ErrorShapes;

pub(super) const ERRORS: ErrorShapes = ErrorShapes {
    transient: &["rate_limit", "server_error"],
    permanent: &["insufficient_quota"],
};
