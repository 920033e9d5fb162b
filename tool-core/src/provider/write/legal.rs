//! What a model wrote, in a form that a provider takes back.

use std::borrow::Cow;

use jiter::{Jiter, Peek};
use serde_json::value::RawValue;

use super::{Json, Object, object};
use crate::arguments::is_reserved_key;
use crate::provider::Provider;
use crate::provider::cursor::Cursor;
use crate::provider::raw::{LoneSurrogate, compact, mend_surrogates};
use crate::text::shorten;

/// Servers' parsers have limits of their own, and a request nests these values a few levels deeper.
const MAX_DEPTH: usize = 64;

/// How much of broken arguments the model is shown again.
const BROKEN_BYTES: usize = 4096;

/// A tool's name, with `_` for each character that the provider refuses.
pub(super) fn name(provider: Provider, name: &str) -> Cow<'_, str> {
    let gemini = provider == Provider::Gemini;
    let (marks, max) = if gemini { ("_-.:", 128) } else { ("_-", 64) };
    let allowed = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
    let starts_well = name.starts_with(|c: char| !gemini || c.is_ascii_alphabetic() || c == '_');
    if starts_well && name.len() <= max && name.chars().all(allowed) {
        return name.into();
    }
    let mended = name.chars().map(|c| if allowed(c) { c } else { '_' });
    (!starts_well)
        .then_some('_')
        .into_iter()
        .chain(mended)
        .take(max)
        .collect()
}

/// Arguments for a provider that takes them in a string. It must still hold a JSON object.
pub(super) fn arguments_text(arguments: &str) -> Cow<'_, str> {
    if is_sound_object(arguments) {
        return arguments.into();
    }
    serde_json::to_string(&stand_in(arguments))
        .expect("strings serialize")
        .into()
}

/// Arguments for a provider that takes them as an object. Their digits are kept.
pub(super) fn arguments_object(arguments: &str) -> Json<'_> {
    is_sound_object(arguments)
        .then(|| raw(arguments))
        .flatten()
        .unwrap_or_else(|| stand_in(arguments))
}

/// An object in place of arguments that are none. It shows the model what it wrote, beside the error that it got.
fn stand_in(arguments: &str) -> Json<'_> {
    match arguments.trim_ascii() {
        "" | "null" => Object::default().into(),
        broken => object! { "unparsed_arguments": shorten(broken, BROKEN_BYTES) }.into(),
    }
}

/// The members of a part's native object.
pub(super) fn native(object: &str) -> Object<'_> {
    let mut members = Vec::new();
    if !object.is_empty() {
        let read = Cursor::new(object)
            .object(|json, key| json.raw().map(|value| members.push((key, member(value)))));
        debug_assert!(read.is_ok(), "native text is checked where it enters");
    }
    members.into()
}

fn member(value: &str) -> Json<'_> {
    let mended = || {
        let text = mend_surrogates(value, LoneSurrogate::Replace);
        Some(Json::Raw(Cow::Owned(
            is_sound(&text).then(|| RawValue::from_string(text).ok())??,
        )))
    };
    let fallback = || match value.as_bytes().first() {
        Some(b'{') => Object::default().into(),
        Some(b'[') => Json::Array(Vec::new()),
        _ => Json::Null,
    };
    is_sound(value)
        .then(|| raw(value))
        .flatten()
        .or_else(mended)
        .unwrap_or_else(fallback)
}

fn raw(json: &str) -> Option<Json<'_>> {
    // A compact request stays on one line.
    let raw = match memchr::memchr2(b'\n', b'\r', json.as_bytes()) {
        Some(_) => Cow::Owned(RawValue::from_string(compact(json.trim_ascii())).ok()?),
        None => Cow::Borrowed(serde_json::from_str(json).ok()?),
    };
    Some(Json::Raw(raw))
}

fn is_sound_object(json: &str) -> bool {
    json.trim_ascii_start().starts_with('{') && is_sound(json)
}

/// Whether every parser reads this as the same one value.
fn is_sound(json: &str) -> bool {
    let mut parser = Jiter::new(json.as_bytes());
    walk(&mut parser, MAX_DEPTH).is_some() && parser.finish().is_ok()
}

fn walk(parser: &mut Jiter<'_>, depth: usize) -> Option<()> {
    match parser.peek().ok()? {
        Peek::Array => {
            let depth = depth.checked_sub(1)?;
            let mut next = parser.known_array().ok()?;
            while next.is_some() {
                walk(parser, depth)?;
                next = parser.array_step().ok()?;
            }
            Some(())
        }
        Peek::Object => {
            let depth = depth.checked_sub(1)?;
            let mut keys = Vec::new();
            let mut next = parser.known_object().ok()?.map(str::to_owned);
            while let Some(key) = next {
                (!is_reserved_key(&key)).then(|| keys.push(key))?;
                walk(parser, depth)?;
                next = parser.next_key().ok()?.map(str::to_owned);
            }
            keys.sort_unstable();
            keys.windows(2).all(|pair| pair[0] != pair[1]).then_some(())
        }
        // The margin is for parsers that round on the way.
        number if number.is_num() => {
            (parser.known_float(number).ok()?.abs() < 1.797e308).then_some(())
        }
        other => parser.known_skip(other).ok(),
    }
}
