//! Guesses from the wording of a prompt or a reply.

use crate::provider::words;
use crate::schema::Kind;
use crate::{Registry, Tool};

/// How English prompts say that there are no tools, without spaces or apostrophes.
const DENIALS: &[&str] = &[
    "havenotools",
    "notoolsare",
    "noaccesstotools",
    "noaccesstoany",
    "noaccesstoexternal",
    "nothaveaccesstotools",
    "nothaveaccesstoany",
    "nothaveaccesstoexternal",
    "nothavetools",
    "nothaveanytools",
    "notusetools",
    "notuseanytools",
    "notcalltools",
    "notcallanytools",
    "notcallfunctions",
    "neverusetools",
    "nevercalltools",
];

/// A sentence of the prompt which says that there are no tools.
pub(super) fn denial_of_tools(prompt: &str) -> Option<&str> {
    let mut letters = String::new();
    prompt.split(['.', '!', '\n']).find(|sentence| {
        letters.clear();
        for c in sentence.chars() {
            match c {
                // This reads "don't" as "donot".
                '\'' | '’' if letters.ends_with('n') => letters.push('o'),
                _ if c.is_ascii_alphabetic() => letters.push(c.to_ascii_lowercase()),
                _ => {}
            }
        }
        DENIALS.iter().any(|denial| letters.contains(denial))
    })
}

/// A tool that the text seems to call, in code or in JSON.
pub(super) fn mentioned_call<'t, C>(text: &'t str, registry: &Registry<C>) -> Option<&'t str> {
    let is_separator = |c: char| !(c.is_alphanumeric() || c == '_' || c == '-');
    let has_json = text.contains("\"name\"");
    for word in text.split_inclusive(is_separator) {
        let name = match word.strip_suffix('"') {
            Some(name) if has_json => Some(name),
            _ => word.strip_suffix('('),
        };
        if name.is_some_and(|name| registry.find(name).is_some()) {
            return name;
        }
    }
    None
}

/// A tool, and one of its required parameters that the text asks the user for.
pub(super) fn requested_parameter<'r, C>(
    text: &str,
    registry: &'r Registry<C>,
) -> Option<(&'r str, &'r str)> {
    let mut asked = String::new();
    for sentence in text.split_inclusive(['.', '!', '?', '？', '\n']) {
        let words = words(sentence);
        if sentence.ends_with(['?', '？']) || words.contains(" please ") {
            asked += &words;
        }
    }
    if asked.is_empty() {
        return None;
    }
    for tool in registry.tools().iter().filter(|tool| !tool.is_hidden()) {
        for name in required_parameters(tool).filter(|name| name.len() > 2) {
            // People ask for an "order number" where the parameter is `order_id`.
            if asked.contains(&words(name).replace(" id ", " ")) {
                return Some((tool.name(), name));
            }
        }
    }
    None
}

fn required_parameters<C>(tool: &Tool<C>) -> impl Iterator<Item = &str> {
    let model = tool.model();
    let fields = match model.kind(model.root) {
        Kind::Object(root) => model.fields_of(root),
        _ => &[],
    };
    let required = fields.iter().filter(|field| field.required);
    required.map(|field| &*field.name)
}
