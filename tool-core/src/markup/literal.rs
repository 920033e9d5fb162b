//! Values that are nearly JSON, as Python, JavaScript and Gemma spell them. Only literals are read: `6*30.48` is none.

use std::borrow::Cow;

use jiter::Jiter;
use serde_json::Number;

use super::templates::RAW_QUOTE;
use super::tokens::split_word;
use crate::json::quote;

const MAX_DEPTH: usize = 64;

/// Reads an object from the start of `text`, and gives it as JSON.
pub(super) fn object<'a>(text: &mut &'a str) -> Option<Cow<'a, str>> {
    let start = Some(text.trim_start()).filter(|start| start.starts_with('{'))?;
    let mut json = Jiter::new(start.as_bytes());
    if json.next_skip().is_err() {
        return translate(text, Translator::value).map(Cow::Owned);
    }
    let (object, rest) = start.split_at(json.current_index());
    *text = rest;
    Some(object.into())
}

/// Reads `(city="Oslo", days=3)` from the start of `text`, and gives it as a JSON object.
pub(super) fn keywords(text: &mut &str) -> Option<String> {
    translate(text, |translator| {
        translator.token("(")?;
        translator.items(")", ['{', '}'], |translator| translator.member("="))
    })
}

fn translate<'a>(text: &mut &'a str, read: Step<'a>) -> Option<String> {
    let mut translator = Translator {
        rest: text,
        json: String::new(),
        depth: 0,
    };
    read(&mut translator)?;
    *text = translator.rest;
    Some(translator.json)
}

type Step<'a> = fn(&mut Translator<'a>) -> Option<()>;

struct Translator<'a> {
    rest: &'a str,
    json: String,
    depth: usize,
}

impl<'a> Translator<'a> {
    fn token(&mut self, token: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(token)?;
        Some(())
    }

    /// Reads items with commas between them, and perhaps one after the last, and writes them in these brackets.
    fn items(&mut self, end: &str, [open, close]: [char; 2], item: Step<'a>) -> Option<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return None;
        }
        self.json.push(open);
        let mut separator = "";
        while self.token(end).is_none() {
            self.json.push_str(separator);
            item(self)?;
            if self.token(",").is_none() {
                // Python reads `(1)` as a number, though a model may mean a list.
                let is_ambiguous = end == ")" && open == '[' && separator.is_empty();
                self.token(end).filter(|()| !is_ambiguous)?;
                break;
            }
            separator = ",";
        }
        self.json.push(close);
        self.depth -= 1;
        Some(())
    }

    fn member(&mut self, sign: &str) -> Option<()> {
        let (key, rest) = split_word(self.rest.trim_start());
        if key.is_empty() {
            self.string()?;
        } else if is_own_text(key) {
            self.rest = rest;
            self.json.extend(["\"", key, "\""]);
        } else {
            return None;
        }
        self.token(sign)?;
        self.json.push(':');
        self.value()
    }

    fn value(&mut self) -> Option<()> {
        if self.token("[").is_some() {
            self.items("]", ['[', ']'], Self::value)
        } else if self.token("(").is_some() {
            self.items(")", ['[', ']'], Self::value)
        } else if self.token("{").is_some() {
            self.items("}", ['{', '}'], |this| this.member(":"))
        } else if self.rest.trim_start().starts_with(['"', '\'', '<']) {
            self.string()
        } else {
            self.constant()
        }
    }

    fn constant(&mut self) -> Option<()> {
        let text = self.rest.trim_start();
        let length = text.find(|c: char| c.is_whitespace() || ",)]}".contains(c))?;
        let (constant, rest) = text.split_at(length);
        self.rest = rest;
        self.json.push_str(match constant {
            "True" | "true" => "true",
            "False" | "false" => "false",
            "None" | "null" => "null",
            number if number.parse::<Number>().is_ok() => number,
            _ => return None,
        });
        Some(())
    }

    fn string(&mut self) -> Option<()> {
        if self.token(RAW_QUOTE).is_some() {
            let (text, rest) = self.rest.split_once(RAW_QUOTE)?;
            self.rest = rest;
            self.json.push_str(&quote(text));
            return Some(());
        }
        let mut chars = self.rest.trim_start().chars();
        let quote = chars.next().filter(|c| matches!(c, '"' | '\''))?;
        self.json.push('"');
        loop {
            match chars.next()? {
                c if c == quote => break,
                '\\' => match chars.next()? {
                    '\'' => self.json.push('\''),
                    // These mean the same in all three languages, and others do not.
                    c @ ('\\' | '"' | 'n' | 'r' | 't' | 'u') => self.json.extend(['\\', c]),
                    _ => return None,
                },
                c @ ('"' | '\n' | '\r' | '\t') => self.json.extend(c.escape_default()),
                c => self.json.push(c),
            }
        }
        self.json.push('"');
        self.rest = chars.as_str();
        Some(())
    }
}

/// Whether a key without quotes means its own text, which `True` and `0x10` do not.
fn is_own_text(key: &str) -> bool {
    let is_name = !key.starts_with(|c: char| c.is_ascii_digit());
    let is_integer = key
        .parse()
        .is_ok_and(|number: u64| number.to_string() == key);
    is_integer || is_name && !matches!(key, "True" | "False" | "None")
}
