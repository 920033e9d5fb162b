//! A `tracing` span for each call, with the attribute names of OpenTelemetry's GenAI conventions.

use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use tracing::field::Empty;
use tracing::level_filters::LevelFilter;
use tracing::{Level, Span};

use super::{Call, Outcome, Registry, ToolError};
use crate::platform::Instant;
use crate::text::{ECHO_BYTES, OneLine, shorten};

/// How much of the arguments, the result or an error's cause is logged, if the application asks for them.
const CONTENT_BYTES: usize = 16 << 10;
/// A chain of causes can be a loop.
const MAX_CAUSES: usize = 16;

/// The cause of an error that only the application can mend. Its text is ours, so it is always logged.
#[derive(Debug)]
pub(super) struct Advice(pub(super) &'static str);

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Error for Advice {}

/// Empty if nobody listens, so that the clock is not read.
pub(super) struct Trace(Option<Box<OpenSpan>>);

impl Trace {
    #[inline]
    pub(super) fn start(call: &Call) -> Self {
        if Level::INFO <= LevelFilter::current() {
            Self::open(call)
        } else {
            Self(None)
        }
    }

    fn open(call: &Call) -> Self {
        let span = tracing::info_span!(
            target: "tool_core",
            "execute_tool",
            otel.name = span_name(call.name()),
            otel.status_code = Empty,
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.call.id = safe(call.id(), ECHO_BYTES),
            gen_ai.tool.name = safe(call.name(), ECHO_BYTES),
            gen_ai.tool.call.arguments = Empty,
            gen_ai.tool.call.result = Empty,
            error.type = Empty,
            tool_core.status = Empty,
            tool_core.problem_paths = Empty,
            tool_core.latency_ms = Empty,
        );
        if span.is_disabled() {
            return Self(None);
        }
        let started = Instant::now();
        Self(Some(Box::new(OpenSpan { span, started })))
    }

    /// Polls a future inside the span, so that a handler's own logs belong to it.
    #[inline]
    pub(super) fn around<F>(&self, future: F) -> Around<'_, F> {
        let span = self.0.as_ref().map(|open| &open.span);
        Around { future, span }
    }

    #[inline]
    pub(super) fn finish<C>(self, outcome: &Outcome, registry: &Registry<C>) {
        if self.0.is_some() || outcome.error().is_some() {
            // A lenient registry may have repaired the name.
            let sent = outcome.call().name();
            let tool = registry.find(sent).map_or(sent, |tool| tool.name());
            self.report(outcome, tool, registry.settings.logs_content);
        }
    }

    fn report(self, outcome: &Outcome, tool: &str, logs_content: bool) {
        let _entered = self.0.as_ref().map(|open| {
            open.record(outcome, tool, logs_content);
            open.span.enter()
        });
        let tool = || safe(tool, ECHO_BYTES);
        let Some(cause) = outcome.error().and_then(ToolError::source) else {
            tracing::info!(target: "tool_core", "tool call finished");
            return;
        };
        let what = if outcome.is_waiting() {
            "a decision was not applied"
        } else {
            "tool call failed"
        };
        if logs_content || cause.is::<Advice>() {
            tracing::warn!(target: "tool_core", tool = tool(), cause = describe(cause), "{what}");
        } else {
            tracing::warn!(
                target: "tool_core",
                tool = tool(),
                "{what}; read the cause from `ToolError::source()`, or log it with `Registry::log_content()`"
            );
        }
    }
}

struct OpenSpan {
    span: Span,
    started: Instant,
}

impl OpenSpan {
    fn record(&self, outcome: &Outcome, tool: &str, logs_content: bool) {
        let span = &self.span;
        let latency_ms = self.started.elapsed().as_secs_f64() * 1e3;
        if tool != outcome.call().name() {
            span.record("otel.name", span_name(tool));
            span.record("gen_ai.tool.name", tool);
        }
        span.record("tool_core.status", outcome.status());
        span.record("tool_core.latency_ms", latency_ms);
        if let Some(error) = outcome.error().filter(|_| !outcome.is_waiting()) {
            span.record("error.type", error.kind().as_str());
            span.record("otel.status_code", "error");
            let problems = error.problems().iter();
            let paths: Vec<_> = problems
                .map(|problem| safe(problem.path(), 2 * ECHO_BYTES))
                .collect();
            if !paths.is_empty() {
                span.record("tool_core.problem_paths", paths.join(" "));
            }
        }
        if logs_content {
            let arguments = safe(outcome.call().arguments(), CONTENT_BYTES);
            span.record("gen_ai.tool.call.arguments", arguments);
            let result = safe(outcome.content(), CONTENT_BYTES);
            span.record("gen_ai.tool.call.result", result);
        }
    }
}

fn span_name(tool: &str) -> String {
    format!("execute_tool {}", safe(tool, ECHO_BYTES))
}

/// An error with its causes, on one line.
fn describe(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let texts: Vec<_> = chain.take(MAX_CAUSES).map(ToString::to_string).collect();
    safe(&texts.join(": "), CONTENT_BYTES)
}

fn safe(text: &str, max_bytes: usize) -> String {
    OneLine(&shorten(text, max_bytes)).to_string()
}

pub(super) struct Around<'a, F> {
    future: F,
    span: Option<&'a Span>,
}

impl<F: Future + Unpin> Future for Around<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _entered = self.span.map(Span::enter);
        Pin::new(&mut self.future).poll(context)
    }
}
