//! Keyword arguments in Python's syntax, as Llama writes them. Only literals are read: `6*30.48` is not a value.

use serde_json::{Number, Value};

use super::parser::split_word;

const MAX_DEPTH: usize = 64;

/// Reads `(city="Oslo", days=3)` from the start of `text`, and gives it as a JSON object.
pub(super) fn arguments(text: &mut &str) -> Option<String> {
    let mut translator = Translator {
        rest: text,
        json: String::from("{"),
        depth: 0,
    };
    translator.token('(')?;
    translator.items(')', Translator::keyword)?;
    translator.json.push('}');
    *text = translator.rest;
    Some(translator.json)
}

struct Translator<'a> {
    rest: &'a str,
    json: String,
    depth: usize,
}

impl Translator<'_> {
    fn token(&mut self, token: char) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(token)?;
        Some(())
    }

    /// Reads items with commas between them, and perhaps one after the last, up to the closing bracket.
    fn items(&mut self, close: char, item: fn(&mut Self) -> Option<()>) -> Option<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return None;
        }
        let mut separator = "";
        while self.token(close).is_none() {
            self.json.push_str(separator);
            separator = ",";
            item(self)?;
            if self.token(',').is_none() {
                self.token(close)?;
                break;
            }
        }
        self.depth -= 1;
        Some(())
    }

    fn keyword(&mut self) -> Option<()> {
        let (keyword, rest) = split_word(self.rest.trim_start());
        self.rest = rest;
        self.token('=')?;
        self.json.extend(["\"", keyword, "\":"]);
        self.value()
    }

    fn entry(&mut self) -> Option<()> {
        self.string()?;
        self.token(':')?;
        self.json.push(':');
        self.value()
    }

    fn value(&mut self) -> Option<()> {
        if self.token('[').is_some() {
            self.json.push('[');
            self.items(']', Self::value)?;
            self.json.push(']');
        } else if self.token('{').is_some() {
            self.json.push('{');
            self.items('}', Self::entry)?;
            self.json.push('}');
        } else if self.rest.trim_start().starts_with(['"', '\'']) {
            self.string()?;
        } else {
            self.constant()?;
        }
        Some(())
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
        let mut chars = self.rest.trim_start().chars();
        let quote = chars.next().filter(|c| matches!(c, '"' | '\''))?;
        let mut text = String::new();
        loop {
            match chars.next()? {
                '\\' => text.push(match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'u' => {
                        let digits: String = chars.by_ref().take(4).collect();
                        char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                    }
                    escaped @ ('\\' | '"' | '\'') => escaped,
                    _ => return None,
                }),
                c if c == quote => break,
                c => text.push(c),
            }
        }
        self.rest = chars.as_str();
        self.json.push_str(&Value::String(text).to_string());
        Some(())
    }
}
