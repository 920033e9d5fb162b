//! The built-in tool `read_result`, which gives the model any part of a result that it was shown only the ends of.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::grep::grep;
use super::inbox::Inbox;
use super::{Run, Runner};
use crate::conversation::{MIN_SHOWN_BYTES, Turn};
use crate::dispatch::{Purpose, name};
use crate::text::{Echo, prefix};
use crate::{Call, Conversation, Limits, Registry, Tool, ToolError};

const NAME: &str = "read_result";
const DESCRIPTION: &str = "Reads a long result of which you saw only the start and the end: \
    from a byte offset on, or the lines that match a pattern.";

/// What is kept of one result when results are paged, unless the application set a limit.
const KEPT_BYTES: usize = 16 << 20;
/// Room in a page for the line that says how to go on.
const FOOTER_BYTES: usize = 100;

/// What `read_result` can read in one conversation.
pub(super) struct Pages {
    /// By their handles, and by the ids of their calls where those do not repeat.
    results: Results,
    /// How many bytes of a result it gives at a time.
    room: usize,
}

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

/// The registry with `read_result` on offer. It reads the [`Pages`] of the run that calls it.
pub(super) fn add_to<C>(registry: &Registry<C>) -> Registry<C> {
    let mut limits = registry.current_limits();
    if limits.max_result_bytes == Limits::default().max_result_bytes {
        limits.max_result_bytes = KEPT_BYTES;
    }
    with_reader(registry).limits(limits)
}

impl Pages {
    /// The pages of a run's conversation, if one of these calls is to `read_result`.
    pub(super) fn for_calls<C>(
        run: &Run<'_, C>,
        registry: &Registry<C>,
        calls: &[Call],
    ) -> Option<Self> {
        let page_bytes = run.runner.settings.page_bytes?;
        let mut called = calls.iter().filter_map(|call| registry.find(call.name()));
        called.any(is_reader).then(|| Self {
            results: results_of(run.conversation),
            room: page_bytes - FOOTER_BYTES,
        })
    }
}

fn results_of(conversation: &Conversation) -> Results {
    let mut results = Results::new();
    let mut repeated = Vec::new();
    for (call, result) in conversation.turns().flat_map(Turn::calls) {
        results.insert(result.handle(), result.text.clone());
        let earlier = results.insert(call.id().to_owned(), result.text.clone());
        repeated.extend(earlier.map(|_| call.id()));
    }
    for id in repeated {
        results.remove(id);
    }
    results
}

fn is_reader<C>(tool: &Tool<C>) -> bool {
    matches!(tool.purpose, Purpose::Paging)
}

pub(super) fn reader_name<C>(registry: &Registry<C>) -> String {
    match registry.tools().iter().rfind(|tool| is_reader(tool)) {
        Some(reader) => reader.name().to_owned(),
        None => name::unused(NAME, |name| registry.position(name).is_some()),
    }
}

fn with_reader<C>(registry: &Registry<C>) -> Registry<C> {
    let schema = json!({
        "type": "object",
        "properties": {
            "call_id": { "type": "string", "description": "As the result gives it." },
            "offset": { "type": "integer", "minimum": 0, "description": "Where to start. The default is 0." },
            "pattern": { "type": "string", "description": "Matches as exact text and as a regular expression. Case matters." },
        },
        "required": ["call_id"],
    });
    let name = reader_name(registry);
    let tool = Tool::<()>::dynamic_with(&name, DESCRIPTION, schema, |arguments, (), call| {
        let pages = Inbox::of(call).and_then(|inbox| inbox.pages.as_ref());
        Box::pin(std::future::ready(read(pages, &arguments)))
    });
    let mut tool = tool.expect("the name and the schema are ours").read_only();
    tool.definition.purpose = Purpose::Paging;

    let mut tools = registry.tools().to_vec();
    match registry.position(&name) {
        Some(position) => tools[position] = tool.for_context(),
        None => tools.push(tool.for_context()),
    }
    registry.with_checked_tools(tools)
}

fn read(pages: Option<&Pages>, arguments: &Value) -> Result<String, ToolError> {
    let mendable = |message: String| ToolError::failed(message).with_retryable(true);
    let call_id = arguments["call_id"].as_str().unwrap_or_default();
    let found = pages.and_then(|pages| Some((pages.results.get(call_id)?, pages.room)));
    let Some((text, room)) = found else {
        return Err(mendable(format!(
            "No one result has the call_id {}. Use the one in the result's notice.",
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
