//! The repairs of lenient mode that change the arguments as a whole, which are then read again.

use jiter::Jiter;

use super::{ReadOptions, read_text};
use crate::arguments::problem::pointer_step;
use crate::arguments::syntax::{self, WHITESPACE};
use crate::arguments::tape::Tape;
use crate::arguments::{Refusal, Repair, RepairKind};
use crate::schema::Model;

/// The key under which a provider's own format holds the arguments, and which models repeat.
const WRAPPER: &str = "arguments";

/// Reads `input` again after it was refused. If no repair applies, the refusal stands.
#[cold]
pub(super) fn repair_whole(
    model: &Model,
    input: &str,
    refusal: Refusal,
    options: ReadOptions,
    tape: &mut Tape,
) -> Result<(), Refusal> {
    let read = |text: &str, tape: &mut Tape| {
        let text = syntax::or_empty_object(text);
        read_text(model, model.root, input, text, options, tape)
    };
    let is_broken = matches!(refusal, Refusal::InvalidJson { .. });
    let mut result = Err(refusal);
    let mut kinds = Vec::new();

    let mut text = input;
    if is_broken && let Some(inside) = unfence(text) {
        text = inside;
        kinds.push(RepairKind::CodeFence);
    }
    let escaped = escape_line_breaks(text).filter(|_| is_broken);
    if let Some(escaped) = &escaped {
        text = escaped;
        kinds.push(RepairKind::RawLineBreak);
    }
    if !kinds.is_empty() {
        result = read(text, tape);
    }

    if matches!(result, Err(Refusal::Problems(_)))
        && !model.has_parameter(WRAPPER)
        && let Some(inside) = sole_value(text, WRAPPER, options.max_depth)
    {
        kinds.push(RepairKind::ArgumentsWrapper);
        result = read(inside, tape);
        locate_in_wrapper(&mut result, &mut tape.repairs);
    }
    tape.repairs.splice(..0, kinds.into_iter().map(Repair::new));
    result
}

/// Makes paths point into what the model sent.
fn locate_in_wrapper(result: &mut Result<(), Refusal>, repairs: &mut [Repair]) {
    let step = pointer_step(WRAPPER);
    for repair in repairs {
        repair.path.insert_str(0, &step);
    }
    if let Err(Refusal::Problems(problems)) = result {
        for problem in problems {
            problem.path.insert_str(0, &step);
        }
    }
}

/// The inside of a Markdown code fence, if the text is one whole fence. Any language may be named.
fn unfence(text: &str) -> Option<&str> {
    let text = text.trim_matches(WHITESPACE);
    let opened = text.trim_start_matches('`');
    let fence = &text[..text.len() - opened.len()];
    let inside = opened.strip_suffix(fence).filter(|_| fence.len() >= 3)?;

    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let named = inside.trim_start_matches(' ');
    let rest = named.trim_start_matches(is_in_name);
    let language = &named[..named.len() - rest.len()];
    // On the fence's own line, any other word may be the start of the content.
    let ends_line = rest.trim_start_matches(' ').starts_with(['\r', '\n']);
    let is_language = ends_line || language.eq_ignore_ascii_case("json");
    let content = if is_language { rest } else { inside };
    Some(content.trim_matches(WHITESPACE))
}

/// The text of the value of an object's only key, if that key is this one.
fn sole_value<'t>(text: &'t str, key: &str, levels: usize) -> Option<&'t str> {
    let mut json = Jiter::new(text.as_bytes());
    if json.next_object().ok()? != Some(key) {
        return None;
    }
    let peek = json.peek().ok()?;
    let start = json.current_index();
    syntax::skip(&mut json, peek, levels).ok()?;
    let value = &text[start..json.current_index()];
    json.next_key().ok()?.is_none().then_some(value)
}

/// The text with the line breaks inside its strings escaped, if it has any.
fn escape_line_breaks(text: &str) -> Option<String> {
    let mut escaped = String::with_capacity(text.len());
    let mut in_string = false;
    let mut after_backslash = false;
    for c in text.chars() {
        match c {
            '\n' if in_string && !after_backslash => escaped.push_str("\\n"),
            '\r' if in_string && !after_backslash => escaped.push_str("\\r"),
            _ => escaped.push(c),
        }
        if c == '"' && !after_backslash {
            in_string = !in_string;
        }
        after_backslash = c == '\\' && !after_backslash;
    }
    (escaped.len() > text.len()).then_some(escaped)
}
