//! What a model wrote, in a form that a provider takes back.

use std::borrow::Cow;

use jiter::{Jiter, Peek};
use memchr::{memchr, memchr2};

use super::json::{Json, Object, object};
use crate::arguments::is_reserved_key;
use crate::json::Scanner;
use crate::json::escapes::{LoneSurrogate, mend_surrogates};
use crate::json::raw::compact;
use crate::text::shorten;

/// Servers' parsers have limits of their own, and a request nests these values a few levels deeper.
const MAX_DEPTH: usize = 64;

/// How much of broken arguments the model is shown again.
const BROKEN_BYTES: usize = 4096;

/// The tool names that a provider takes: ASCII letters, digits and some punctuation.
#[derive(Clone, Copy)]
pub(crate) struct NameRule {
    pub(crate) punctuation: &'static [char],
    pub(crate) max_length: usize,
    /// Whether the first character must be a letter or `_`.
    pub(crate) starts_with_letter: bool,
}

impl NameRule {
    /// The rule of most formats.
    pub(crate) const COMMON: Self = Self {
        punctuation: &['_', '-'],
        max_length: 64,
        starts_with_letter: false,
    };

    /// The name, with `_` for each character that the provider refuses.
    pub(crate) fn legalize(self, name: &str) -> Cow<'_, str> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || self.punctuation.contains(&c);
        let may_start = |c: char| !self.starts_with_letter || c.is_ascii_alphabetic() || c == '_';
        let starts_well = name.starts_with(may_start);
        if starts_well && name.len() <= self.max_length && name.chars().all(is_allowed) {
            return name.into();
        }
        let prefix = if starts_well { "" } else { "_" };
        let characters = prefix.chars().chain(name.chars()).take(self.max_length);
        characters
            .map(|c| if is_allowed(c) { c } else { '_' })
            .collect()
    }
}

/// Arguments for a provider that takes them in a string. It must still hold a JSON object.
pub(crate) fn arguments_text(arguments: &str) -> Cow<'_, str> {
    if is_sound_object(arguments) {
        return arguments.into();
    }
    serde_json::to_string(&stand_in(arguments))
        .expect("strings serialize")
        .into()
}

/// Arguments for a provider that takes them as an object. Their digits are kept.
pub(crate) fn arguments_object(arguments: &str) -> Json<'_> {
    if is_sound_object(arguments) {
        Json::Raw(one_line(arguments))
    } else {
        stand_in(arguments)
    }
}

/// An object in place of arguments that are none. It shows the model what it wrote, beside the error that it got.
fn stand_in(arguments: &str) -> Json<'_> {
    match arguments.trim_ascii() {
        "" | "null" => Object::default().into(),
        broken => object! { "unparsed_arguments": shorten(broken, BROKEN_BYTES) }.into(),
    }
}

/// The members of a part's native object.
pub(crate) fn native(object: &str) -> Object<'_> {
    let mut members = Vec::new();
    if !object.is_empty() {
        let read = <Scanner>::new(object)
            .object(|json, key| json.raw().map(|value| members.push((key, member(value)))));
        debug_assert!(read.is_ok(), "native text is checked where it enters");
    }
    members.into()
}

/// A member's value, which is known to be JSON.
fn member(value: &str) -> Json<'_> {
    // Most are long signatures, in which only an escape could be unsound.
    if value.starts_with('"') && memchr(b'\\', value.as_bytes()).is_none() {
        return Json::Raw(value.into());
    }
    if is_sound(value) {
        return Json::Raw(one_line(value));
    }
    let mended = mend_surrogates(value, LoneSurrogate::Replace);
    if is_sound(&mended) {
        return Json::Raw(mended.into());
    }
    match value.as_bytes().first() {
        Some(b'{') => Object::default().into(),
        Some(b'[') => Json::Array(Vec::new()),
        _ => Json::Null,
    }
}

/// A compact request stays on one line.
fn one_line(json: &str) -> Cow<'_, str> {
    match memchr2(b'\n', b'\r', json.as_bytes()) {
        Some(_) => compact(json.trim_ascii()).into(),
        None => json.trim_ascii().into(),
    }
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
