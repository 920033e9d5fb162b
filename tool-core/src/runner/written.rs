//! Calls that a model wrote out as text, as they arrive from a server that has no tool parser.

use std::collections::HashMap;

use jiter::Jiter;
use serde_json::value::RawValue;

use crate::{Call, Definitions};

/// What chat templates put before and after a call, outermost first.
const WRAPPERS: [(&str, &str); 6] = [
    ("```json", "```"),
    ("```", "```"),
    ("<tool_call>", "</tool_call>"),
    ("<|python_tag|>", ""),
    ("[TOOL_CALLS]", ""),
    ("[", "]"),
];

/// The call, if the text is one call to an offered tool and nothing else. Its arguments are not checked.
pub(super) fn whole_call(text: &str, tools: &Definitions) -> Option<Call> {
    let json = WRAPPERS.iter().fold(text.trim(), |text, (start, end)| unwrap(text, start, end).unwrap_or(text));
    let mut members = members_of(json)?;
    members.retain(|key, value| !(key == "type" && value.get() == r#""function""#));
    if let (1, Some(function)) = (members.len(), members.get("function")) {
        members = members_of(function.get())?;
    }
    let name: String = serde_json::from_str(members.get("name")?.get()).ok()?;
    let arguments = members.get("arguments").or(members.get("parameters"))?;
    (members.len() == 2 && tools.names().any(|offered| offered == name)).then(|| Call::new("", name, arguments.get()))
}

/// An offered tool that seems to be called somewhere in the text.
pub(super) fn mentioned_call<'t>(text: &str, tools: &'t Definitions) -> Option<&'t str> {
    let has_markup = ["\"name\"", "<tool_call>", "<function", "[TOOL_CALLS]"].iter().any(|mark| text.contains(mark));
    tools.names().find(|name| {
        text.match_indices(name).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let starts_word = !before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
            starts_word && (after.starts_with('(') || has_markup && after.starts_with(['"', '>', '[', '{']))
        })
    })
}

fn unwrap<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(start.len())?;
    rest.strip_suffix(end).filter(|_| head.eq_ignore_ascii_case(start)).map(str::trim)
}

/// The members of a JSON object in which no key repeats.
fn members_of(json: &str) -> Option<HashMap<String, &RawValue>> {
    let members: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let mut parser = Jiter::new(json.as_bytes());
    let (mut keys, mut has_next) = (0, parser.next_object().ok()?.is_some());
    while has_next {
        parser.next_skip().ok()?;
        (keys, has_next) = (keys + 1, parser.next_key().ok()?.is_some());
    }
    (keys == members.len()).then_some(members)
}
