//! A `tracing` span for each call, with the attribute names of OpenTelemetry's GenAI conventions.

use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use tracing::field::Empty;
use tracing::level_filters::LevelFilter;
use tracing::{Level, Span};

use super::{Call, Outcome, ToolError};
use crate::platform::Instant;
use crate::text::{ECHO_BYTES, OneLine, shorten};

/// How much of the arguments, the result or an error's cause is logged, if the host asks for them.
const CONTENT_BYTES: usize = 16 << 10;

/// The cause of an error that only the host can mend. Its text is ours, so it is always logged.
#[derive(Debug)]
pub(super) struct Advice(pub(super) &'static str);

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Error for Advice {}

/// Empty if nobody listens, so that the clock is not read.
pub(super) struct Trace(Option<Box<(Span, Instant)>>);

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
        Self((!span.is_disabled()).then(|| Box::new((span, Instant::now()))))
    }

    /// Records the tool that a misspelt name was repaired to.
    pub(super) fn rename(&self, sent: &str, tool: &str) {
        if let Some(open) = self.0.as_ref().filter(|_| sent != tool) {
            open.0.record("gen_ai.tool.name", tool);
        }
    }

    /// Polls a future inside the span, so that a handler's own logs belong to it.
    #[inline]
    pub(super) fn around<F>(&self, future: F) -> Around<'_, F> {
        Around(future, self.0.as_ref().map(|open| &open.0))
    }

    #[inline]
    pub(super) fn finish(self, outcome: &Outcome, logs_content: bool) {
        if self.0.is_some() || outcome.error().is_some() {
            self.report(outcome, logs_content);
        }
    }

    fn report(self, outcome: &Outcome, logs_content: bool) {
        let _entered = self.0.as_ref().map(|open| {
            record(&open.0, open.1, outcome, logs_content);
            open.0.enter()
        });
        let tool = || safe(outcome.call().name(), ECHO_BYTES);
        match outcome.error().and_then(ToolError::source) {
            None => tracing::info!(target: "tool_core", "tool call finished"),
            Some(cause) if logs_content || cause.is::<Advice>() => {
                let causes = std::iter::successors(Some(cause), |&cause| cause.source());
                let cause = || {
                    causes
                        .take(16)
                        .map(ToString::to_string)
                        .collect::<Vec<_>>()
                        .join(": ")
                };
                tracing::warn!(target: "tool_core", tool = tool(), cause = safe(&cause(), CONTENT_BYTES), "tool call failed");
            }
            Some(_) => tracing::warn!(
                target: "tool_core",
                tool = tool(),
                "tool call failed; read the cause from `ToolError::source()`, or log it with `Registry::log_content()`"
            ),
        }
    }
}

fn record(span: &Span, started: Instant, outcome: &Outcome, logs_content: bool) {
    let status = match outcome.error() {
        _ if outcome.deferred().is_some() => "deferred",
        _ if outcome.is_repeat() => "repeat",
        Some(_) => "error",
        None => "ok",
    };
    span.record("tool_core.status", status).record(
        "tool_core.latency_ms",
        started.elapsed().as_secs_f64() * 1e3,
    );
    if let Some(error) = outcome.error() {
        span.record("error.type", error.kind().as_str());
        let paths: Vec<_> = error
            .problems()
            .iter()
            .map(|problem| safe(problem.path(), 2 * ECHO_BYTES))
            .collect();
        span.record(
            "tool_core.problem_paths",
            Some(paths.join(" ")).filter(|_| !paths.is_empty()),
        );
    }
    if logs_content {
        span.record(
            "gen_ai.tool.call.arguments",
            safe(outcome.call().arguments(), CONTENT_BYTES),
        );
        span.record(
            "gen_ai.tool.call.result",
            safe(outcome.content(), CONTENT_BYTES),
        );
    }
}

fn safe(text: &str, max_bytes: usize) -> String {
    OneLine(&shorten(text, max_bytes)).to_string()
}

pub(super) struct Around<'a, F>(F, Option<&'a Span>);

impl<F: Future + Unpin> Future for Around<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _entered = self.1.map(Span::enter);
        Pin::new(&mut self.0).poll(context)
    }
}
