//! From ECMA-262's syntax to the engine's.

use std::fmt::Write as _;

use super::lexer::{self, Lexeme};

/// What `\d`, `\w` and `\s` mean in ECMA-262, as the inside of a class. The engine's own are those of Unicode.
pub(super) const DIGIT: &str = "0-9";
pub(super) const WORD: &str = "A-Za-z0-9_";
const SPACE: &str =
    r"\t-\r\x20\xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";

/// The patterns that together mean what the source does, each with whether it must match or must not.
///
/// The engine has no look-around. But a look-ahead right after `^`, as in many patterns for addresses and passwords,
/// is the same as a separate pattern.
pub(super) fn parts(source: &str) -> Vec<(String, bool)> {
    let lexemes = lexer::lex(source);
    let anchored = |inside: &[Lexeme]| format!("^(?:{})", translate(inside));
    let mut parts = Vec::new();
    if lexer::is_anchored(&lexemes) {
        let mut rest = &lexemes[1..];
        while let Some(opening) = rest.first()
            && (opening.is("(?=") || opening.is("(?!"))
            && let Some(closing) = lexer::outermost(rest).next()
        {
            parts.push((anchored(&rest[1..closing]), opening.is("(?=")));
            rest = &rest[closing + 1..];
        }
        if !parts.is_empty() {
            parts.push((anchored(rest), true));
            return parts;
        }
    }
    vec![(translate(&lexemes), true)]
}

fn translate(lexemes: &[Lexeme]) -> String {
    let dot_takes_all = lexer::has_flag(lexemes, "s");
    let mut out = String::new();
    let mut range = RangeState::NoStart;
    for (position, &lexeme) in lexemes.iter().enumerate() {
        let next = lexemes.get(position + 1).copied();
        range = range.after(lexeme, next);
        if let Some(escaped) = lexeme.escaped() {
            translate_escape(escaped, lexeme, &mut out);
            continue;
        }
        out.push_str(match (lexeme.text, lexeme.in_class) {
            (".", false) if !dot_takes_all => r"[^\n\r\x{2028}\x{2029}]",
            ("[^]", false) => "(?s:.)",
            ("{", false) => r"\{",
            // In a class, the engine reads these as nesting and as operations on sets.
            ("-", true) if range != RangeState::Hyphen => r"\-",
            ("[", true) => r"\[",
            ("&", true) => r"\&",
            ("~", true) => r"\~",
            (text, _) => text,
        });
    }
    out
}

/// How much of a range, such as `a-z`, has been read.
#[derive(Clone, Copy, PartialEq)]
enum RangeState {
    NoStart,
    Start,
    Hyphen,
}

impl RangeState {
    fn after(self, lexeme: Lexeme, next: Option<Lexeme>) -> Self {
        let is_character = |one: Lexeme| one.in_class && !one.closes_class() && !one.is_shorthand();
        match self {
            Self::Start if lexeme.text == "-" && next.is_some_and(is_character) => Self::Hyphen,
            Self::NoStart | Self::Start if is_character(lexeme) => Self::Start,
            _ => Self::NoStart,
        }
    }
}

fn translate_escape(escaped: &str, lexeme: Lexeme, out: &mut String) {
    // The engine lets classes nest, so a shorthand is written the same way inside one and outside.
    let _ = match escaped {
        "d" => write!(out, "[{DIGIT}]"),
        "D" => write!(out, "[^{DIGIT}]"),
        "w" => write!(out, "[{WORD}]"),
        "W" => write!(out, "[^{WORD}]"),
        "s" => write!(out, "[{SPACE}]"),
        "S" => write!(out, "[^{SPACE}]"),
        "b" if lexeme.in_class => write!(out, r"\x08"),
        "b" | "B" => write!(out, r"(?-u:\{escaped})"),
        "0" => write!(out, r"\x00"),
        "<" | ">" => write!(out, "{escaped}"),
        _ => match code_point(lexeme) {
            Some(code) => write!(out, r"\x{{{code:X}}}"),
            None => write!(out, "{}", lexeme.text),
        },
    };
}

/// The character of an escape that the engine lacks: `\cJ`, a surrogate pair, or a backslash before a non-ASCII sign.
fn code_point(lexeme: Lexeme) -> Option<u32> {
    let escaped = lexeme.escaped()?;
    if let [b'c', letter] = escaped.as_bytes() {
        return Some(u32::from(letter % 32));
    }
    if let Some(sign) = escaped.chars().next().filter(|sign| !sign.is_ascii()) {
        return Some(sign.into());
    }
    let decoded = char::decode_utf16(lexer::code_units(lexeme.text)).next()?;
    decoded.ok().map(u32::from)
}
