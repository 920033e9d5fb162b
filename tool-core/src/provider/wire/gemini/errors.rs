//! How Gemini reports failures.

use crate::provider::wire::common::errors::ErrorShapes;

pub(super) const ERRORS: ErrorShapes = ErrorShapes {
    transient: &[
        "internal",
        "unavailable",
        "deadline_exceeded",
        "resource_exhausted",
    ],
    permanent: &[],
};
