//! What looks like a call in any spelling: a tool's name with arguments, among brackets and keys instead of prose.

use crate::dispatch::{Registry, Tool};

/// A call shows its name and an argument long before this.
const MAX_WORDS: usize = 1024;

/// What envelopes call their arguments, besides `arguments`. A tool's definition has these words too.
const ARGUMENT_WORDS: [&str; 6] = ["arg", "args", "param", "params", "parameter", "parameters"];

/// The start of a text, up to its first prose or the end of its code.
pub(super) struct Stretch<'a> {
    words: Vec<Word<'a>>,
    pub(super) rest: &'a str,
}

struct Word<'a> {
    /// What stands between the last word and this one.
    gap: &'a str,
    text: &'a str,
    /// All the text after it.
    rest: &'a str,
}

impl<'a> Stretch<'a> {
    pub(super) fn read(text: &'a str) -> Self {
        let mut words = Vec::new();
        let mut quoting = Quoting::default();
        let mut rest = text;
        while let Some(word) = Word::first_in(rest) {
            quoting.pass(word.gap);
            let is_first = rest.len() == text.len();
            let is_prose = !word.text.is_ascii() || !is_first && word.goes_on_a_sentence();
            let ends_code = !is_first && word.gap.contains('`');
            if quoting.quote.is_none() && (is_prose || ends_code) {
                return Self { words, rest };
            }
            rest = word.rest;
            if !is_prose && words.len() < MAX_WORDS {
                words.push(word);
            }
        }
        Self { words, rest: "" }
    }

    /// The first offered tool that it names and gives arguments.
    pub(super) fn called<'r, C>(&self, offered: &'r Registry<C>) -> Option<&'r Tool<C>> {
        let has_schema = self.words.iter().any(|word| word.text == "properties");
        self.words.iter().enumerate().find_map(|(at, word)| {
            let tool = offered.find(&word.as_name())?;
            let next = self.words.get(at + 1);
            let heads_arguments = word.has_values() || next.is_some_and(|key| key.is_key_of(tool));
            let is_definition = has_schema || next.is_some_and(|next| next.text == "description");
            let is_in_envelope = !word.is_key() && self.has_arguments(tool, is_definition);
            (heads_arguments || is_in_envelope).then_some(tool)
        })
    }

    fn has_arguments<C>(&self, tool: &Tool<C>, is_definition: bool) -> bool {
        self.words.iter().enumerate().any(|(at, word)| {
            // The first key is the envelope's own, or else a record's.
            let is_argument = ARGUMENT_WORDS.contains(&word.text) || at > 0 && word.is_key_of(tool);
            word.text == "arguments" || is_argument && !is_definition
        })
    }
}

impl<'a> Word<'a> {
    fn first_in(text: &'a str) -> Option<Self> {
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        let is_joint = |c: char| matches!(c, '-' | '.' | '\\');
        let (gap, start) = text.split_at(text.find(is_letter)?);
        let joined = start.split(|c| !is_letter(c) && !is_joint(c)).next()?;
        let (text, rest) = start.split_at(joined.trim_end_matches(is_joint).len());
        Some(Self { gap, text, rest })
    }

    fn goes_on_a_sentence(&self) -> bool {
        self.gap.bytes().all(|byte| byte == b' ') && !self.rest.starts_with('=')
    }

    /// Models escape `_` as Markdown does, put a namespace in front, and restore the dots that a name cannot have.
    fn as_name(&self) -> String {
        let name = self.text.trim_start_matches("functions.");
        let name = name.trim_start_matches("default_api.");
        name.replace('\\', "").replace('.', "_")
    }

    /// Whether parentheses follow that hold values or nothing, and not just a signature's names.
    fn has_values(&self) -> bool {
        let Some(inside) = self.rest.strip_prefix('(') else {
            return false;
        };
        let is_value = |c: char| c.is_ascii_digit() || "=\"'[{".contains(c);
        let names = inside.trim_start_matches(|c| !is_value(c) && !"()".contains(c));
        inside.starts_with(')') || names.starts_with(is_value)
    }

    fn is_key(&self) -> bool {
        let rest = self.rest.trim_start_matches(['"', '\'', ' ']);
        rest.starts_with(':')
    }

    /// Whether it is one of the tool's parameters, and opens an object or a tag or is given a value.
    fn is_key_of<C>(&self, tool: &Tool<C>) -> bool {
        let opens_object = self.gap.contains('{') && !self.gap.contains(['[', '}']);
        let is_key = opens_object || self.gap.ends_with('<') || self.rest.starts_with('=');
        is_key && tool.model().has_parameter(self.text)
    }
}

/// Follows the strings within brackets, where prose is only a value.
#[derive(Default)]
struct Quoting {
    is_in_brackets: bool,
    quote: Option<char>,
}

impl Quoting {
    fn pass(&mut self, gap: &str) {
        let mut chars = gap.char_indices();
        while let Some((at, c)) = chars.next() {
            match (c, self.quote) {
                ('\\', _) => _ = chars.next(),
                ('{' | '[' | '(', _) => self.is_in_brackets = true,
                // Right after a word, it is an apostrophe.
                ('"' | '\'', None) if self.is_in_brackets && at > 0 => self.quote = Some(c),
                (_, Some(quote)) if c == quote => self.quote = None,
                _ => {}
            }
        }
    }
}
