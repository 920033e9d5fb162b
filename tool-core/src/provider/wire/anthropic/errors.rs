//! How Anthropic Messages reports failures.

use crate::provider::wire::common::errors::ErrorShapes;

pub(super) const ERRORS: ErrorShapes = ErrorShapes {
    transient: &["rate_limit", "overloaded", "api_error", "timeout"],
    permanent: &[],
};
