//! How OpenAI, Mistral and the servers compatible with them report failures.
//!
//! Unless a comment names another source, the codes and phrases are those of pydantic-ai's `_model_errors.py`.

use crate::provider::wire::common::errors::{Cause, ErrorShapes, Failure};

pub(crate) const ERRORS: ErrorShapes = ErrorShapes {
    cause,
    server_faults: &[
        "rate_limit",
        "too_many_requests",
        "server_error",
        "timeout",
        "capacity",
    ],
    retry_after: |_| None,
    code_header: None,
    choice_names: &["toolchoice"],
};

/// These come with the status 429, as a rate limit does.
const QUOTA_CODES: &[&str] = &[
    "insufficient_quota",
    "billing_hard_limit_reached",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "usage_limit_reached",
    // This is Moonshot's.
    "exceeded_current_quota_error",
];

/// Z.ai numbers its errors for a spent balance or plan.
const ZAI_QUOTA_CODES: &[&str] = &[
    "1113", "1308", "1309", "1310", "1311", "1313", "1314", "1315", "1316", "1317", "1318", "1319",
    "1320", "1321",
];

const BUSY_CODES: &[&str] = &[
    "rate_limit_exceeded",
    "too_many_requests",
    "server_is_overloaded",
    "overloaded",
];

fn cause(failure: &Failure<'_>) -> Option<Cause> {
    // Groq checks each call itself, and another sample usually passes (pydantic-ai, `models/groq.py`).
    if failure.has_code(&["tool_use_failed"]) {
        Some(Cause::BadCall)
    } else if exceeds_minute_budget(failure) {
        Some(Cause::Overflow)
    } else if failure.has_code(QUOTA_CODES) || failure.has_code(ZAI_QUOTA_CODES) {
        Some(Cause::Exhausted)
    } else if failure.has_code(BUSY_CODES) {
        Some(Cause::Busy)
    } else {
        None
    }
}

/// Mistral answers a prompt that is larger than a minute's tokens as it does a rate limit, but with the whole budget
/// still there (pydantic-ai, `models/mistral.py`).
fn exceeds_minute_budget(failure: &Failure<'_>) -> bool {
    let remaining = failure.headers.get("x-ratelimit-remaining-tokens-minute");
    let limit = failure.headers.get("x-ratelimit-limit-tokens-minute");
    failure.has_code(&["1300"]) && remaining.is_some() && remaining == limit
}
