//! Working out what a provider's error means.
//!
//! Relays pass on any provider's error in any format, so one set of rules serves all formats. Unless a comment names
//! another source, the codes and phrases are those of pydantic-ai's `_model_errors.py` and `models/anthropic/_errors.py`.

use std::time::Duration;

use serde_json::Value;

use super::errors::{Failure, duration};
use super::overflow::is_overflow;

/// Why a request failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The server is busy, or a rate limit was reached that will lift.
    Busy,
    /// A quota or a balance is used up.
    Exhausted,
    /// The request is too long.
    Overflow,
    /// The server refused a call that the model wrote. The message may quote the model.
    BadCall,
}

const BAD_CALL_CODES: &[&str] = &[
    // Groq checks each call itself, and another sample usually passes (pydantic-ai, `models/groq.py`).
    "tool_use_failed",
    // These are from Interactions (https://ai.google.dev/gemini-api/docs/api-errors).
    "malformed_function_call",
    "malformed_tool_call",
];

/// Nova fails so when it writes a call badly (AWS's page on troubleshooting Nova's tool calls).
const BAD_CALL_PHRASE: &str = "invalid sequence as part of tooluse";

/// Anthropic's monthly spend limit has the type of a rate limit.
const SPEND_LIMIT: &str = "enforced_spend_limit_reached";

/// Most of these come with the status 429, as a rate limit does.
const QUOTA_CODES: &[&str] = &[
    SPEND_LIMIT,
    "insufficient_quota",
    "billing_hard_limit_reached",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "usage_limit_reached",
    "exceeded_current_quota_error",
    "quota_exceeded",
    "ServiceQuotaExceededException",
];

/// Z.ai numbers its errors for a spent balance or plan.
const ZAI_QUOTA_CODES: &[&str] = &[
    "1113", "1308", "1309", "1310", "1311", "1313", "1314", "1315", "1316", "1317", "1318", "1319",
    "1320", "1321",
];

const BUSY_CODES: &[&str] = &[
    "rate_limit_exceeded",
    "rate_limit_error",
    "too_many_requests",
    "server_is_overloaded",
    "overloaded",
    "overloaded_error",
    "ThrottlingException",
    "ModelNotReadyException",
];

/// Parts of codes that suggest a fault of the server. They count where no status of failure does.
const SERVER_FAULTS: &[&str] = &[
    "rate_limit",
    "too_many_requests",
    "server_error",
    "api_error",
    "timeout",
    "capacity",
    "overloaded",
    "internal",
    "unavailable",
    "deadline_exceeded",
    "resource_exhausted",
    "modelstreamerror",
];

/// What messages call the tool choice, in lower-case letters alone.
const CHOICE_NAMES: [&str; 3] = ["toolchoice", "forcedtool", "functioncallingconfig"];

impl Failure<'_> {
    /// The cause, if the body leaves no doubt about it. That outranks the status.
    pub(crate) fn cause(&self) -> Option<Cause> {
        if self.has_code(BAD_CALL_CODES) || self.text.contains(BAD_CALL_PHRASE) {
            Some(Cause::BadCall)
        } else if is_overflow(self.status(), &self.message, &self.codes)
            || self.exceeds_minute_budget()
        {
            Some(Cause::Overflow)
        } else if self.is_exhausted() {
            Some(Cause::Exhausted)
        } else {
            self.has_code(BUSY_CODES).then_some(Cause::Busy)
        }
    }

    /// How long to wait, which Google gives in the body as seconds, such as `"14s"`.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let delay =
            items(&self.error["details"]).find_map(|detail| detail["retryDelay"].as_str())?;
        duration(delay.strip_suffix('s')?, 1.0)
    }

    /// Whether the same request can succeed later, for a failure without a known [`Cause`].
    pub(crate) fn seems_transient(&self) -> bool {
        if matches!(self.status(), Some(408 | 409 | 429 | 500..)) {
            return true;
        }
        if self.status.is_some() {
            return false;
        }
        // With no code, the message is all there is to go by.
        let words = if self.codes.is_empty() {
            self.text.replace(' ', "_")
        } else {
            self.codes.join(" ").to_ascii_lowercase()
        };
        SERVER_FAULTS.iter().any(|fault| words.contains(fault))
    }

    /// Mistral answers a prompt that is larger than a minute's tokens as it does a rate limit, but with the whole budget
    /// still there (pydantic-ai, `models/mistral.py`).
    fn exceeds_minute_budget(&self) -> bool {
        let remaining = self.headers.get("x-ratelimit-remaining-tokens-minute");
        let limit = self.headers.get("x-ratelimit-limit-tokens-minute");
        self.has_code(&["1300"]) && remaining.is_some() && remaining == limit
    }

    fn is_exhausted(&self) -> bool {
        let details = &self.error["details"];
        // Google's daily quota has the same status and message as a rate limit, and differs only in its id.
        let violations = items(details).flat_map(|detail| items(&detail["violations"]));
        let mut quotas = violations.filter_map(|violation| violation["quotaId"].as_str());
        self.has_code(QUOTA_CODES)
            || self.has_code(ZAI_QUOTA_CODES)
            || details["error_code"] == SPEND_LIMIT
            || quotas.any(|quota| quota.contains("PerDay"))
    }

    /// Whether one of the error's codes is among these, in any case.
    fn has_code(&self, known: &[&str]) -> bool {
        let is_known = |code: &String| known.iter().any(|known| known.eq_ignore_ascii_case(code));
        self.codes.iter().any(is_known)
    }
}

/// Whether an error's message is about the tool choice. No provider has a code for that.
pub(crate) fn names_tool_choice(message: &str) -> bool {
    let letters = message.to_ascii_lowercase().replace(['_', ' '], "");
    CHOICE_NAMES.iter().any(|name| letters.contains(name))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
