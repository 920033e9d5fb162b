//! How Google's APIs report failures, as pydantic-ai's `_model_errors.py` reads them.

use std::time::Duration;

use serde_json::Value;

use crate::provider::wire::common::errors::{Cause, ErrorShapes, Failure, duration};

pub(super) const ERRORS: ErrorShapes = ErrorShapes {
    cause,
    server_faults: &[
        "internal",
        "unavailable",
        "deadline_exceeded",
        "resource_exhausted",
    ],
    retry_after,
    code_header: None,
    choice_names: &["functioncallingconfig"],
};

fn cause(failure: &Failure<'_>) -> Option<Cause> {
    // The codes are those of Interactions (https://ai.google.dev/gemini-api/docs/api-errors).
    if failure.has_code(&["malformed_function_call", "malformed_tool_call"]) {
        return Some(Cause::BadCall);
    }
    let mut violations = details(failure).flat_map(|detail| items(&detail["violations"]));
    let is_exhausted = failure.has_code(&["quota_exceeded"]) || violations.any(is_daily);
    is_exhausted.then_some(Cause::Exhausted)
}

/// A daily quota has the same status and message as a rate limit, and differs only in its id.
fn is_daily(violation: &Value) -> bool {
    let quota = violation["quotaId"].as_str().unwrap_or_default();
    quota.contains("PerDay")
}

/// The wait is a number of seconds, such as `"14s"`.
fn retry_after(failure: &Failure<'_>) -> Option<Duration> {
    let delay = details(failure).find_map(|detail| detail["retryDelay"].as_str())?;
    duration(delay.strip_suffix('s')?, 1.0)
}

fn details<'a>(failure: &Failure<'a>) -> impl Iterator<Item = &'a Value> {
    items(&failure.error["details"])
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
