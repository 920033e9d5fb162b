//! Calls that a model wrote out as text, as they arrive from a server that has no tool parser.

use std::collections::BTreeMap;

use jiter::Jiter;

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
pub(crate) fn whole_call(text: &str, tools: &Definitions) -> Option<Call> {
    let json = WRAPPERS.iter().fold(text.trim(), |text, (start, end)| {
        unwrap(text, start, end).unwrap_or(text)
    });
    let mut members = members_of(json)?;
    members.retain(|key, value| !(key == "type" && *value == r#""function""#));
    if let (1, Some(function)) = (members.len(), members.get("function")) {
        members = members_of(function)?;
    }
    let name: String = serde_json::from_str(members.get("name")?).ok()?;
    let arguments = members.get("arguments").or(members.get("parameters"))?;
    (members.len() == 2 && tools.names().any(|offered| offered == name))
        .then(|| Call::new("", name, arguments))
}

fn unwrap<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(start.len())?;
    rest.strip_suffix(end)
        .filter(|_| head.eq_ignore_ascii_case(start))
        .map(str::trim)
}

/// The members of a JSON object, as JSON text, if it has no more than a call has and no key repeats.
fn members_of(json: &str) -> Option<BTreeMap<String, &str>> {
    let (mut parser, mut members) = (Jiter::new(json.as_bytes()), BTreeMap::new());
    let mut next = parser.next_object().ok()?.map(str::to_owned);
    while let Some(key) = next {
        let start = parser.current_index();
        parser.next_skip().ok()?;
        if members.len() == 3
            || members
                .insert(key, json[start..parser.current_index()].trim_ascii())
                .is_some()
        {
            return None;
        }
        next = parser.next_key().ok()?.map(str::to_owned);
    }
    parser.finish().is_ok().then_some(members)
}
