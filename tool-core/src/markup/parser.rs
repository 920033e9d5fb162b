//! Matching text against the templates.

use memchr::memmem;

use super::literal;
use super::templates::{LANGUAGES, TEMPLATES, strip_special_token};
use super::tokens::{MAX_WORD_BYTES, split_word, strip_token};
use crate::json::JsonNode;

/// No chat template nests its markup deeper than this.
const MAX_DEPTH: usize = 4;

/// Members of an envelope that say nothing of the call.
const LABELS: [(&str, &str); 3] = [
    ("type", r#""function""#),
    ("role", r#""assistant""#),
    ("content", "null"),
];

/// A call as the model wrote it.
pub(super) struct Written<'a> {
    pub(super) name: String,
    pub(super) arguments: RawArguments<'a>,
}

pub(super) enum RawArguments<'a> {
    Json(String),
    /// Names with values that are plain text, whose types only the tool's schema knows.
    Parameters(Vec<(&'a str, &'a str)>),
}

/// What the slots of one template have matched.
#[derive(Default)]
struct Slots<'a> {
    name: Option<&'a str>,
    key: &'a str,
    json: Option<String>,
    parameters: Vec<(&'a str, &'a str)>,
}

pub(super) struct Parser<'a> {
    pub(super) rest: &'a str,
    pub(super) calls: Vec<Written<'a>>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            calls: Vec::new(),
            depth: 0,
        }
    }

    /// Reads as much markup as there is. Gives `None` if there is none.
    pub(super) fn markup(&mut self) -> Option<()> {
        self.markup_before(None)
    }

    /// A fence both opens and closes. If it could open here too, each one would cost a pass over the rest of the text.
    fn markup_before(&mut self, closer: Option<&str>) -> Option<()> {
        while self.stray_token() {}
        self.any_template()?;
        loop {
            let next = self.rest.trim_start();
            if closer.is_some_and(|closer| strip_token(next, closer).is_some()) {
                return Some(());
            }
            let is_separator = self.token(",").is_some() || self.token(";").is_some();
            if !is_separator && !self.stray_token() && self.any_template().is_none() {
                return Some(());
            }
        }
    }

    fn stray_token(&mut self) -> bool {
        let rest = strip_special_token(self.rest.trim_start());
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn any_template(&mut self) -> Option<()> {
        let start = self.rest;
        let count = self.calls.len();
        for template in TEMPLATES {
            let mut slots = Slots::default();
            let matched = self.words(template.words, template.parameter, &mut slots);
            if matched.is_some() {
                self.calls.extend(slots.into_call());
                return Some(());
            }
            self.rest = start;
            self.calls.truncate(count);
        }
        None
    }

    fn words(&mut self, words: &str, parameter: &str, slots: &mut Slots<'a>) -> Option<()> {
        let mut words = words.split_ascii_whitespace().peekable();
        while let Some(word) = words.next() {
            let next = words.peek().copied().unwrap_or_default();
            match word {
                "NAME" => slots.name = Some(self.word()?),
                "WORD" => _ = self.word()?,
                "LANGUAGE" => self.language(),
                "JSON" => slots.json = Some(literal::object(&mut self.rest)?.into_owned()),
                "KEYWORDS" => slots.json = Some(literal::keywords(&mut self.rest)?),
                "KEY" => slots.key = self.key(next)?,
                "VALUE" => slots.parameters.push((slots.key, self.until(next)?)),
                "LINES" => slots.parameters.push((slots.key, unpad(self.until(next)?))),
                "TEXT" => _ = self.until(next)?,
                "PARAMETERS" => self.parameters(parameter, slots)?,
                "ENVELOPE" => {
                    let object = literal::object(&mut self.rest)?;
                    self.envelope(JsonNode::unindexed(&object))?;
                }
                "CALLS" => self.nested(words.peek().copied())?,
                _ => match word.strip_suffix('?') {
                    Some(optional) => _ = self.token(optional),
                    None => self.token(word)?,
                },
            }
        }
        Some(())
    }

    fn nested(&mut self, closer: Option<&str>) -> Option<()> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let matched = self.markup_before(closer);
        self.depth -= 1;
        matched
    }

    fn parameters(&mut self, words: &str, slots: &mut Slots<'a>) -> Option<()> {
        let opener = words.split(' ').next()?;
        while strip_token(self.rest.trim_start(), opener).is_some() {
            self.words(words, "", slots)?;
            // A value that holds the next parameter has lost its closing tag, so where it ends would be a guess.
            let (_, value) = slots.parameters.last()?;
            if value.contains(opener) {
                return None;
            }
        }
        Some(())
    }

    /// Reads the calls in a JSON object. One with any other member, such as a tool's definition, has none.
    fn envelope(&mut self, object: JsonNode<'_>) -> Option<()> {
        let is_label = |key, value| key == "id" || LABELS.contains(&(key, value));
        let members = object.members();
        let members = members.filter(|(key, value)| !is_label(*key, value.raw()));
        match members.take(3).collect::<Vec<_>>()[..] {
            [("tool_calls", list)] if list.raw().starts_with('[') => {
                list.items().try_for_each(|call| self.envelope(call))
            }
            [("function", call)] => self.envelope(call),
            [("name", name), ("arguments" | "parameters", arguments)]
            | [("arguments" | "parameters", arguments), ("name", name)] => {
                self.calls.push(Written {
                    name: name.str().into_owned(),
                    arguments: RawArguments::Json(arguments.raw().to_owned()),
                });
                Some(())
            }
            _ => None,
        }
    }

    fn token(&mut self, token: &str) -> Option<()> {
        self.rest = strip_token(self.rest.trim_start(), token)?;
        Some(())
    }

    fn word(&mut self) -> Option<&'a str> {
        let (word, rest) = split_word(self.rest.trim_start());
        self.rest = rest;
        Some(word).filter(|word| !word.is_empty())
    }

    /// Only a whole word is a language, since a tool's name may start with one.
    fn language(&mut self) {
        let (word, rest) = split_word(self.rest.trim_start());
        if LANGUAGES
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
        {
            self.rest = rest;
        }
    }

    fn key(&mut self, end: &str) -> Option<&'a str> {
        let key = self.until(end)?.trim();
        Some(key).filter(|key| !key.is_empty() && key.len() <= MAX_WORD_BYTES)
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let length = memmem::find(self.rest.as_bytes(), end.as_bytes())?;
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        Some(text)
    }
}

impl<'a> Slots<'a> {
    fn into_call(self) -> Option<Written<'a>> {
        let arguments = match self.json {
            Some(json) => RawArguments::Json(json),
            None => RawArguments::Parameters(self.parameters),
        };
        Some(Written {
            name: self.name?.to_owned(),
            arguments,
        })
    }
}

/// Removes the one line break on each side that belongs to the markup. Any other white space is the value's own.
fn unpad(value: &str) -> &str {
    // The first break shows how the markup ends its lines, so a `\r` before the last one is the value's.
    if let Some(value) = value.strip_prefix('\n') {
        return value.strip_suffix('\n').unwrap_or(value);
    }
    let value = value.strip_prefix("\r\n").unwrap_or(value);
    let stripped = value.strip_suffix("\r\n").or(value.strip_suffix('\n'));
    stripped.unwrap_or(value)
}
