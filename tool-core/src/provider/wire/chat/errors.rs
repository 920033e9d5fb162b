//! How Chat Completions and Mistral report failures.

use crate::provider::wire::common::errors::ErrorShapes;

pub(super) const ERRORS: ErrorShapes = ErrorShapes {
    // Groq's `tool_use_failed` is one bad sample of the model.
    transient: &[
        "rate_limit",
        "too_many_requests",
        "server_error",
        "timeout",
        "capacity",
        "tool_use_failed",
    ],
    permanent: &["insufficient_quota"],
};
