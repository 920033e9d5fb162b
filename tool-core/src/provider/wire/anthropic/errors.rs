//! How Anthropic Messages reports failures, as pydantic-ai's `models/anthropic/_errors.py` reads them.

use crate::provider::wire::common::errors::{Cause, ErrorShapes, Failure};

pub(super) const ERRORS: ErrorShapes = ErrorShapes {
    cause,
    server_faults: &["overloaded", "api_error", "timeout"],
    retry_after: |_| None,
    code_header: None,
    choice_names: &["toolchoice", "forcedtool"],
};

const SPEND_LIMIT: &str = "enforced_spend_limit_reached";

fn cause(failure: &Failure<'_>) -> Option<Cause> {
    // A monthly spend limit has the type of a rate limit.
    let is_spent = failure.error["details"]["error_code"] == SPEND_LIMIT;
    if is_spent || failure.has_code(&[SPEND_LIMIT]) {
        Some(Cause::Exhausted)
    } else if failure.has_code(&["rate_limit_error", "overloaded_error"]) {
        Some(Cause::Busy)
    } else {
        None
    }
}
