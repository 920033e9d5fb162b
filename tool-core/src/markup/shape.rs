//! What looks like a call in any spelling: a tool's name with arguments, among brackets and keys instead of prose.

use super::tokens::split_word;
use crate::dispatch::{Registry, Tool};

/// A call shows its name and an argument long before this.
const MAX_WORDS: usize = 1024;

/// What envelopes call their arguments, besides `arguments`. A tool's definition has these words too.
const ARGUMENT_WORDS: [&str; 7] = [
    "action_input",
    "arg",
    "args",
    "param",
    "params",
    "parameter",
    "parameters",
];

/// What models put before a tool's name. Any other would make a call of `re.search(..)`.
const NAMESPACES: [&str; 5] = ["api", "default_api", "function", "functions", "tools"];

/// The start of a text, up to its first prose or the end of its code.
pub(super) struct Stretch<'a> {
    words: Vec<Word<'a>>,
    pub(super) rest: &'a str,
}

struct Word<'a> {
    /// What stands between the last word and this one.
    gap: &'a str,
    /// Whether it is the first key of an object, or a tag.
    opens: bool,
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
            let was_quoted = quoting.quote.is_some();
            quoting.pass(word.gap);
            let is_quoted = quoting.quote.is_some();
            let is_first = rest.len() == text.len();
            let is_prose = !word.text.is_ascii() || !is_first && word.goes_on_a_sentence();
            let ends_code = !is_first && word.gap.contains('`') && !(was_quoted && is_quoted);
            if ends_code || is_prose && !is_quoted {
                return Self { words, rest };
            }
            rest = word.rest;
            if !is_prose && words.len() < MAX_WORDS {
                words.push(word);
            }
        }
        Self { words, rest: "" }
    }

    pub(super) fn starts_with_tool<C>(&self, offered: &Registry<C>) -> bool {
        self.words
            .first()
            .is_some_and(|word| word.as_tool(offered).is_some())
    }

    /// The first offered tool that it names and gives arguments.
    pub(super) fn called<'r, C>(&self, offered: &'r Registry<C>) -> Option<&'r Tool<C>> {
        let has_schema = self.words.iter().any(|word| word.text == "properties");
        self.words.iter().enumerate().find_map(|(at, word)| {
            let tool = word.as_tool(offered)?;
            let next = self.words.get(at + 1);
            let heads_arguments =
                word.has_values(tool) || next.is_some_and(|key| key.is_key_of(tool));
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
        let opens = gap.contains('{') && !gap.contains(['[', '}']) || gap.ends_with('<');
        Some(Self {
            gap,
            opens,
            text,
            rest,
        })
    }

    fn goes_on_a_sentence(&self) -> bool {
        let is_label = self.rest.starts_with('=') || self.rest.starts_with(": ");
        self.gap.bytes().all(|byte| byte == b' ') && !is_label
    }

    /// Models escape `_` as Markdown does, put a namespace in front, and restore the dots that a name cannot have.
    fn as_tool<'r, C>(&self, offered: &'r Registry<C>) -> Option<&'r Tool<C>> {
        // A part of a URL is no name.
        if self.gap.ends_with('/') {
            return None;
        }
        let name = match self.text.split_once('.') {
            Some((space, name)) if NAMESPACES.contains(&space) => name,
            Some((name, "call")) => name,
            _ => self.text,
        };
        offered.find(&name.replace('\\', "").replace('.', "_"))
    }

    /// Whether parentheses follow, and hold more than the names of the tool's parameters, as a signature does.
    fn has_values<C>(&self, tool: &Tool<C>) -> bool {
        let Some(inside) = self.rest.strip_prefix('(') else {
            return false;
        };
        let is_value = |c: char| c.is_ascii_digit() || "=\"'[{".contains(c);
        let after_names = inside.trim_start_matches(|c| !is_value(c) && !"()".contains(c));
        let (first, _) = split_word(inside);
        let is_signature = inside.starts_with('.') || tool.model().has_parameter(first);
        after_names.starts_with(is_value) || after_names.starts_with(')') && !is_signature
    }

    fn is_key(&self) -> bool {
        let rest = self.rest.trim_start_matches(['"', '\'', ' ']);
        rest.starts_with(':')
    }

    /// Whether it is one of the tool's parameters, and opens an object or a tag or is given a value.
    fn is_key_of<C>(&self, tool: &Tool<C>) -> bool {
        (self.opens || self.rest.starts_with('=')) && tool.model().has_parameter(self.text)
    }
}

/// Follows the strings within brackets and the comments within code, where words are no prose.
#[derive(Default)]
struct Quoting {
    is_in_brackets: bool,
    is_in_code: bool,
    quote: Option<char>,
}

impl Quoting {
    fn pass(&mut self, gap: &str) {
        let mut chars = gap.char_indices();
        while let Some((at, c)) = chars.next() {
            match (c, self.quote) {
                ('\\', _) => _ = chars.next(),
                ('{' | '[' | '(', _) => self.is_in_brackets = true,
                ('`', None) => self.is_in_code = true,
                ('#', None) if self.is_in_code => self.quote = Some('\n'),
                // Right after a word, it is an apostrophe.
                ('"' | '\'', None) if self.is_in_brackets && at > 0 => self.quote = Some(c),
                (_, Some(quote)) if c == quote => self.quote = None,
                _ => {}
            }
        }
    }
}
