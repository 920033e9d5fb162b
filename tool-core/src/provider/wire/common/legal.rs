//! What a model wrote, in a form that a provider takes back.

use std::borrow::Cow;

use jiter::{Jiter, Peek};
use memchr::{memchr, memchr2};

use super::json::{Json, Object, object};
use crate::excerpt;
use crate::json::JsonNode;
use crate::json::RESERVED_PREFIX;
use crate::json::escapes::{LoneSurrogate, mend_surrogates};
use crate::json::raw::compact;
use crate::text::shorten;

/// Servers' parsers have limits of their own, and a request nests these values a few levels deeper.
const MAX_DEPTH: usize = 64;

/// How much of broken arguments the model is shown again.
const BROKEN_BYTES: usize = 4096;

/// Shortened arguments keep each value up to this size, and as many members as then fit.
const MIN_VALUE_BYTES: usize = 64;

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

/// A call's arguments as a request carries them.
pub(crate) enum ShownArguments<'a> {
    /// The text that the model wrote, which may be broken.
    Whole(&'a str),
    /// An object whose long values have been cut.
    Shortened(String),
}

impl<'a> ShownArguments<'a> {
    pub(crate) fn new(arguments: &'a str, max_bytes: usize) -> Self {
        // What is no sound object has a short stand-in anyway.
        if arguments.len() <= max_bytes || !is_sound_object(arguments) {
            return Self::Whole(arguments);
        }
        let members = JsonNode::unindexed(arguments).members();
        let members = members.filter(|(key, _)| key.len() <= MIN_VALUE_BYTES);
        let members: Vec<_> = members.take(max_bytes / MIN_VALUE_BYTES).collect();
        let is_long = |value: &JsonNode<'_>| value.raw().len() > MIN_VALUE_BYTES;
        let share = max_bytes
            / members
                .iter()
                .filter(|(_, value)| is_long(value))
                .count()
                .max(1);
        let mut object = Object::default();
        for (key, value) in members {
            let json = value.raw();
            if json.len() <= share {
                object.push(key, Json::Raw(one_line(json)));
            } else {
                let text = serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
                object.push(key, excerpt::cut(&text, share).into_owned());
            }
        }
        Self::Shortened(serde_json::to_string(&Json::from(object)).expect("the values are sound"))
    }

    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Whole(text) => text,
            Self::Shortened(json) => json,
        }
    }

    /// For a provider that takes them in a string. It must still hold a JSON object.
    pub(crate) fn into_text(self) -> Cow<'a, str> {
        match self {
            Self::Whole(text) if is_sound_object(text) => text.into(),
            Self::Whole(text) => serde_json::to_string(&stand_in(text))
                .expect("strings serialize")
                .into(),
            Self::Shortened(json) => json.into(),
        }
    }

    /// For a provider that takes them as an object. Their digits are kept.
    pub(crate) fn into_object(self) -> Json<'a> {
        match self {
            Self::Whole(text) if is_sound_object(text) => Json::Raw(one_line(text)),
            Self::Whole(text) => stand_in(text),
            Self::Shortened(json) => Json::Raw(json.into()),
        }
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
    let members = JsonNode::unindexed(object).members();
    let members = members.map(|(key, value)| (key, member(value.raw())));
    members.collect::<Vec<_>>().into()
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
                (!key.starts_with(RESERVED_PREFIX)).then(|| keys.push(key))?;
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
