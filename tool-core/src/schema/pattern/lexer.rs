//! Splitting a pattern into the units of its syntax.

use crate::text::prefix;

/// How far to look for a closing brace. The limit keeps a pattern of many braces linear.
const MAX_LEXEME_BYTES: usize = 64;

/// A character, an escape, a count such as `{1,3}`, or the opening of a group or a class.
#[derive(Clone, Copy)]
pub(super) struct Lexeme<'a> {
    pub(super) text: &'a str,
    /// True from after a class's `[` or `[^` up to and including its `]`.
    pub(super) in_class: bool,
}

impl<'a> Lexeme<'a> {
    /// Whether this is `text`, outside any class.
    pub(super) fn is(self, text: &str) -> bool {
        !self.in_class && self.text == text
    }

    /// Whether it stands for several characters, as `\d` does.
    pub(super) fn is_shorthand(self) -> bool {
        matches!(self.text, r"\d" | r"\w" | r"\s" | r"\D" | r"\W" | r"\S") || self.is_property()
    }

    /// Whether it names a Unicode property, as `\p{L}` does.
    pub(super) fn is_property(self) -> bool {
        self.text.starts_with(r"\p") || self.text.starts_with(r"\P")
    }

    pub(super) fn opens_class(self) -> bool {
        self.is("[") || self.is("[^")
    }

    pub(super) fn closes_class(self) -> bool {
        self.in_class && self.text == "]"
    }

    pub(super) fn is_quantifier(self) -> bool {
        self.is("*") || self.is("+") || self.is("?") || self.count().is_some()
    }

    /// The larger number of a `{min,max}`.
    pub(super) fn count(self) -> Option<usize> {
        count(self.text)
    }

    /// What follows the backslash of an escape.
    pub(super) fn escaped(self) -> Option<&'a str> {
        self.text.strip_prefix('\\')
    }
}

pub(super) fn lex(source: &str) -> Vec<Lexeme<'_>> {
    let mut lexemes = Vec::new();
    let mut in_class = false;
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let length = compound_length(rest, in_class).unwrap_or(first.len_utf8());
        let (text, after) = rest.split_at(length);
        let lexeme = Lexeme { text, in_class };
        if lexeme.opens_class() || lexeme.closes_class() {
            in_class = !in_class;
        }
        lexemes.push(lexeme);
        rest = after;
    }
    lexemes
}

/// The length of the lexeme at the start of `rest`, if it has several characters.
fn compound_length(rest: &str, in_class: bool) -> Option<usize> {
    if rest.starts_with('\\') {
        return escape_length(rest);
    }
    if in_class {
        return if rest.starts_with("[:") {
            length_through(rest, ":]")
        } else {
            None
        };
    }
    if rest.starts_with('{') {
        return length_through(rest, "}").filter(|&end| count(&rest[..end]).is_some());
    }
    ["[^]", "[^", "(?=", "(?!", "(?:", "(?"]
        .into_iter()
        .find(|opening| rest.starts_with(opening))
        .map(str::len)
}

fn escape_length(rest: &str) -> Option<usize> {
    match rest.as_bytes()[1..] {
        [b'x' | b'u' | b'p' | b'P', b'{', ..] => length_through(rest, "}"),
        [b'c', letter, ..] if letter.is_ascii_alphabetic() => Some(3),
        [b'x', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => Some(4),
        _ => match code_units(rest)[..] {
            [0xD800..0xDC00, 0xDC00..0xE000] => Some(12),
            [_, ..] => Some(6),
            [] => rest[1..].chars().next().map(|c| 1 + c.len_utf8()),
        },
    }
}

/// The values of up to two `\uXXXX` escapes at the start of `text`.
pub(super) fn code_units(text: &str) -> Vec<u16> {
    let unit_at = |start: usize| {
        let digits = text.get(start..start + 6)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    [0, 6].into_iter().map_while(unit_at).collect()
}

fn length_through(rest: &str, end: &str) -> Option<usize> {
    let position = prefix(rest, MAX_LEXEME_BYTES).find(end)?;
    Some(position + end.len())
}

fn count(text: &str) -> Option<usize> {
    let numbers = text.strip_prefix('{')?.strip_suffix('}')?;
    let (min, max) = numbers.split_once(',').unwrap_or((numbers, ""));
    let min = min.parse().ok()?;
    if max.is_empty() {
        Some(min)
    } else {
        max.parse().ok()
    }
}

/// The positions of the lexemes that stand outside every group and class, and of each outermost group's `)`.
pub(super) fn outermost(lexemes: &[Lexeme]) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    (0..lexemes.len()).filter(move |&position| {
        let lexeme = lexemes[position];
        if lexeme.in_class {
            return false;
        }
        if lexeme.text.starts_with('(') {
            depth += 1;
        } else if lexeme.is(")") {
            depth = depth.saturating_sub(1);
        }
        depth == 0
    })
}

/// Whether every match begins at the start of the text.
pub(super) fn is_anchored(lexemes: &[Lexeme]) -> bool {
    let has_alternatives = outermost(lexemes).any(|position| lexemes[position].is("|"));
    lexemes.first().is_some_and(|first| first.is("^")) && !has_alternatives
}

/// Whether an inline flag has this letter, as `(?s)` and `(?is)` have `s`.
pub(super) fn has_flag(lexemes: &[Lexeme], letter: &str) -> bool {
    lexemes.split(|lexeme| lexeme.is("(?")).skip(1).any(|rest| {
        let is_flag = |lexeme: &&Lexeme| lexeme.text.starts_with(char::is_alphabetic);
        rest.iter().take_while(is_flag).any(|flag| flag.is(letter))
    })
}
