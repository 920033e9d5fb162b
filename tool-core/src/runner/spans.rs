//! `tracing` spans for a run and its requests. They hold no prompt, reply or error message.
//!
//! The names are those of OpenTelemetry's conventions for generative AI (`semantic-conventions-genai` 0.1.0). The
//! `otel.*` fields are the ones that `tracing-opentelemetry` reads.

use tracing::Span;
use tracing::field::{Empty, display};

use super::settings::RunnerSettings;
use super::{Attempt, Ledger, RunErrorKind, Total};
use crate::Request;
use crate::provider::host::Cloud;
use crate::provider::{Host, Provider};
use crate::text::{ECHO_BYTES, OneLine, shorten};
use crate::transport::TransportError;

pub(super) fn run(settings: &RunnerSettings) -> Span {
    let transport = &settings.models[0].transport;
    tracing::info_span!(
        target: "tool_core",
        "invoke_agent",
        otel.status_code = Empty,
        gen_ai.operation.name = "invoke_agent",
        gen_ai.provider.name = provider_name(transport.provider(), transport.host().as_ref()),
        gen_ai.request.model = &*settings.models[0].model,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        error.type = Empty,
        tool_core.ending = Empty,
    )
}

pub(super) fn request(request: &Request<'_>) -> Span {
    tracing::info_span!(
        target: "tool_core",
        "chat",
        otel.name = format!("chat {}", request.model()),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = provider_name(request.provider(), request.host.as_ref()),
        gen_ai.request.model = request.model(),
        gen_ai.request.stream = request.is_streamed(),
        gen_ai.request.max_tokens = request.max_tokens.map(i64::from),
        gen_ai.request.temperature = request.temperature,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.cache_write.input_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        error.type = Empty,
    )
}

/// The conventions name the service that is called, whatever format it speaks.
fn provider_name(provider: Provider, host: Option<&Host>) -> &'static str {
    match host {
        Some(Host(Cloud::Azure { .. })) => "azure.ai.openai",
        Some(Host(Cloud::Vertex { .. })) => "gcp.vertex_ai",
        _ => provider.wire().telemetry_name,
    }
}

pub(super) fn record_attempt(span: &Span, attempt: &Attempt) {
    if span.is_disabled() {
        return;
    }
    let usage = attempt.usage;
    let counts = [
        ("gen_ai.usage.input_tokens", usage.input_tokens),
        ("gen_ai.usage.output_tokens", usage.output_tokens),
        ("gen_ai.usage.cache_read.input_tokens", usage.cached_tokens),
        (
            "gen_ai.usage.cache_write.input_tokens",
            usage.cache_write_tokens,
        ),
        (
            "gen_ai.usage.reasoning.output_tokens",
            usage.reasoning_tokens,
        ),
    ];
    for (field, count) in counts {
        record_count(span, field, count);
    }
    if let Some(reason) = &attempt.finish_reason {
        // The conventions ask for a list, which `tracing` can only hold as text.
        let reasons = format!("[{reason:?}]");
        span.record("gen_ai.response.finish_reasons", display(reasons));
    }
    if let Err(error) = &attempt.result {
        record_error(span, &error_type(error));
    }
}

pub(super) fn failure_type(kind: &RunErrorKind) -> String {
    let name = match kind {
        RunErrorKind::Transport(error) => return error_type(error),
        RunErrorKind::ChoiceRefused(_) => "choice_refused",
        RunErrorKind::Setup(_) => "setup",
        RunErrorKind::NoCall(_) => "no_call",
        RunErrorKind::Invalid(_) => "invalid",
    };
    name.to_owned()
}

pub(super) fn record_run(span: &Span, ledger: &Ledger, ending: &str, error_type: Option<&str>) {
    if span.is_disabled() {
        return;
    }
    span.record("tool_core.ending", ending);
    if let Some(error_type) = error_type {
        record_error(span, error_type);
    }
    let known = |total: Total<u64>| Some(total.known).filter(|&tokens| tokens > 0);
    record_count(
        span,
        "gen_ai.usage.input_tokens",
        known(ledger.input_tokens()),
    );
    record_count(
        span,
        "gen_ai.usage.output_tokens",
        known(ledger.output_tokens()),
    );
}

/// OpenTelemetry's integers are signed, and its `tracing` layer would export a `u64` as text.
fn record_count(span: &Span, field: &str, count: Option<u64>) {
    if let Some(count) = count {
        span.record(field, i64::try_from(count).unwrap_or(i64::MAX));
    }
}

fn record_error(span: &Span, error_type: &str) {
    span.record("error.type", error_type);
    span.record("otel.status_code", "error");
}

fn error_type(error: &TransportError) -> String {
    match (error.code(), error.status()) {
        (Some(code), _) => OneLine(&shorten(code, ECHO_BYTES)).to_string(),
        (None, Some(status)) => status.to_string(),
        (None, None) => "_OTHER".to_owned(),
    }
}
