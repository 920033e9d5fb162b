//! What a provider's finish reason means. Relays pass on any provider's words, so one table serves all formats.
//!
//! The words are those of the finish reasons' enums in the Python packages openai, anthropic, mistralai, google-genai
//! and botocore.

use crate::provider::Stop;

const LENGTH: &[&str] = &["continuation", "length", "max_output_tokens", "max_tokens"];

/// The reply was cut because the context was full, and not at the limit that the request set.
const OUT_OF_CONTEXT: &[&str] = &["model_context_window_exceeded", "model_length"];

const REFUSED: &[&str] = &[
    "blocklist",
    "escalation",
    "guardrail_intervened",
    "language",
    "model_armor",
    "prohibited_content",
    "pup_limited_disabled",
    "recitation",
    "refusal",
    "safety",
    "sensitive",
    "spii",
];

const DISCARDED: &[&str] = &[
    "abort",
    "aborted",
    "cancelled",
    "insufficient_system_resource",
    "missing_thought_signature",
    "schema_enforcement_failed",
    "too_many_tool_calls",
    "unexpected_tool_call",
];

const PAUSED: &[&str] = &["compaction", "pause_turn"];

pub(crate) fn is_out_of_context(reason: &str) -> bool {
    OUT_OF_CONTEXT.contains(&reason)
}

/// The ending that a finish reason imposes, or `None` if the reply's content decides.
pub(crate) fn imposed_stop(reason: &str) -> Option<Stop> {
    let reason = &*reason.to_ascii_lowercase();
    // Some servers add a cause, as in `content_filter: OTHER`.
    let is_filtered = reason.starts_with("content_filter") || reason.starts_with("image_");
    let is_failure = reason.contains("malformed_") || reason.ends_with("error");
    if LENGTH.contains(&reason) || is_out_of_context(reason) {
        Some(Stop::Length)
    } else if is_filtered || REFUSED.contains(&reason) {
        Some(Stop::Refused)
    } else if is_failure || DISCARDED.contains(&reason) {
        Some(Stop::Discarded)
    } else if PAUSED.contains(&reason) {
        Some(Stop::Paused)
    } else {
        None
    }
}
