//! The built-in tool `read_result`, which gives the model any part of a result that it was shown only the ends of.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::grep::grep;
use super::{Run, Runner};
use crate::conversation::{MIN_SHOWN_BYTES, Turn};
use crate::search::free_name;
use crate::text::{Echo, prefix};
use crate::{Call, Limits, Registry, Request, Tool, ToolError};

const NAME: &str = "read_result";
const DESCRIPTION: &str = "Reads a long result of which you saw only the start and the end: \
    from a byte offset on, or the lines that match a pattern.";

/// What is kept of one result when results are paged, unless the host set a limit.
const KEPT_BYTES: usize = 16 << 20;
/// Room in a page for the line that says how to go on.
const FOOTER_BYTES: usize = 100;

/// The results of one conversation, by the ids that the model knows them by.
type Results = HashMap<String, Arc<str>>;

impl<C> Runner<C> {
    /// Shows the model at most `max_bytes` of any one result, and offers it `read_result` for the rest.
    ///
    /// Of a longer result the model sees the start, the end and the size. It can then read any part by offset, or search
    /// it for a pattern. The whole text stays in the conversation, which is all that `read_result` can read.
    ///
    /// `max_bytes` is at least 512. If [`Limits::max_result_bytes`] is at its default, it is raised to 16 MiB, so that
    /// results reach the conversation uncut.
    #[must_use]
    pub fn page_results(mut self, max_bytes: usize) -> Self {
        self.registry = add_to(&self.registry);
        self.settings.page_bytes = Some(max_bytes.max(MIN_SHOWN_BYTES));
        self
    }
}

/// The registry with `read_result` on offer. It has nothing to read until it is [bound](bind) to a conversation.
pub(super) fn add_to<C>(registry: &Registry<C>) -> Registry<C> {
    let mut limits = registry.current_limits();
    if limits.max_result_bytes == Limits::default().max_result_bytes {
        limits.max_result_bytes = KEPT_BYTES;
    }
    with_reader(registry, Results::new(), 0).limits(limits)
}

/// The registry for these calls of a run, in which `read_result` reads that run's conversation.
pub(super) fn bind<C>(run: &Run<'_, C>, registry: &Registry<C>, calls: &[Call]) -> Registry<C> {
    let settings = &run.runner.settings;
    let mut called = calls.iter().filter_map(|call| registry.find(call.name()));
    match settings.page_bytes {
        Some(page_bytes) if called.any(is_reader) => {
            let results = results_of(&settings.request(run.conversation, registry));
            with_reader(registry, results, page_bytes - FOOTER_BYTES)
        }
        _ => registry.clone(),
    }
}

fn results_of(request: &Request<'_>) -> Results {
    let calls = || request.conversation.turns().flat_map(Turn::calls);
    let mut results = Results::new();
    for (call, result) in calls() {
        results.insert(call.id().to_owned(), result.text.clone());
    }
    // A request replaces an id that repeats or that its provider refuses. The model has seen those, so they win.
    for (id, (_, result)) in request.call_ids().into_iter().zip(calls()) {
        results.insert(id, result.text.clone());
    }
    results
}

/// The host may have a tool of the same name, so ours is known by its description.
fn is_reader<C>(tool: &Tool<C>) -> bool {
    tool.description() == DESCRIPTION
}

pub(super) fn reader_name<C>(registry: &Registry<C>) -> String {
    match registry.tools().iter().rfind(|tool| is_reader(tool)) {
        Some(reader) => reader.name().to_owned(),
        None => free_name(NAME, |name| registry.position(name).is_some()),
    }
}

/// The registry with a `read_result` that gives `room` bytes of these results at a time.
fn with_reader<C>(registry: &Registry<C>, results: Results, room: usize) -> Registry<C> {
    let schema = json!({
        "type": "object",
        "properties": {
            "call_id": { "type": "string", "description": "As the result gives it." },
            "offset": { "type": "integer", "minimum": 0, "description": "Where to start. The default is 0." },
            "pattern": { "type": "string", "description": "Exact text, or a regular expression. Case matters." },
        },
        "required": ["call_id"],
    });
    let name = reader_name(registry);
    let handler = move |arguments: Value| std::future::ready(read(&results, &arguments, room));
    let tool = Tool::dynamic(&name, DESCRIPTION, schema, handler);
    let tool = tool.expect("the name and the schema are ours").read_only();

    let mut tools = registry.tools().to_vec();
    match registry.position(&name) {
        Some(position) => tools[position] = tool.for_context(),
        None => tools.push(tool.for_context()),
    }
    registry.with_checked_tools(tools, registry.search_state().clone())
}

fn read(results: &Results, arguments: &Value, room: usize) -> Result<String, ToolError> {
    let mendable = |message: String| ToolError::failed(message).with_retryable(true);
    let call_id = arguments["call_id"].as_str().unwrap_or_default();
    let Some(text) = results.get(call_id) else {
        return Err(mendable(format!(
            "No earlier result has the call_id {}.",
            Echo(call_id)
        )));
    };
    let offset = match &arguments["offset"] {
        Value::Null => Some(0),
        number => number
            .as_u64()
            .and_then(|offset| usize::try_from(offset).ok()),
    };
    let Some(offset) = offset.filter(|&offset| offset <= text.len()) else {
        return Err(mendable(format!(
            "The offset is past the end. The result has {} bytes.",
            text.len()
        )));
    };
    let start = prefix(text, offset).len();
    match arguments["pattern"].as_str() {
        None | Some("") => Ok(page(text, start, room)),
        Some(pattern) => grep(text, start, pattern, room).map_err(mendable),
    }
}

fn page(text: &str, start: usize, room: usize) -> String {
    let page = prefix(&text[start..], room);
    let end = start + page.len();
    let total = text.len();
    if end < total {
        format!("{page}\n[Bytes {start} to {end} of {total}. Go on from offset {end}.]")
    } else {
        format!("{page}\n[Bytes {start} to {end}, the end.]")
    }
}
