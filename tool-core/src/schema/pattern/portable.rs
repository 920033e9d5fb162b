//! The form in which a pattern may be handed to somebody else's engine.

#[cfg(test)]
mod tests;

use super::Pattern;
use super::lexer::{self, Lexeme};
use super::translate::{DIGIT, WORD};
use crate::schema::Patterns;

/// Constrained decoders copy what a count repeats, and refuse large ones.
const MAX_SIMPLE_COUNT: usize = 100;

impl Pattern {
    /// The pattern as a reader with this support takes it, if it does.
    pub(in crate::schema) fn written_for(&self, support: Patterns) -> Option<String> {
        let lexemes = lexer::lex(&self.source);
        match support {
            Patterns::Any => Some(self.source.to_string()),
            _ if !is_simple(&lexemes) => None,
            Patterns::Simple => Some(self.source.to_string()),
            Patterns::Grammar => for_grammar(&lexemes),
        }
    }
}

/// Servers check a schema with their own language's engine, so this keeps to what JavaScript, Python and Rust share.
fn is_simple(lexemes: &[Lexeme]) -> bool {
    lexemes.iter().copied().all(is_simple_alone)
        && lexemes.windows(2).all(|two| is_simple_pair(two[0], two[1]))
        && !lexemes.windows(3).any(is_range_of_shorthand)
}

fn is_simple_alone(lexeme: Lexeme) -> bool {
    if let Some(escaped) = lexeme.escaped() {
        return match escaped.as_bytes() {
            [letter] => !letter.is_ascii_alphanumeric() || b"dDwWsSnrtfv".contains(letter),
            [b'x' | b'u', digits @ ..] => digits.iter().all(u8::is_ascii_hexdigit),
            _ => false,
        };
    }
    let is_posix_class = lexeme.text.starts_with("[:");
    let is_special_group = ["(?=", "(?!", "(?", "[^]"].contains(&lexeme.text);
    let is_large_count = lexeme.count().is_some_and(|count| count > MAX_SIMPLE_COUNT);
    !(is_posix_class || is_special_group || is_large_count)
}

fn is_simple_pair(first: Lexeme, second: Lexeme) -> bool {
    let is_empty_class = first.opens_class() && second.closes_class();
    let repeats_anchor = (first.is("^") || first.is("$")) && second.is_quantifier();
    let repeats_twice = first.is_quantifier() && second.is_quantifier() && !second.is("?");
    !(is_empty_class || repeats_anchor || repeats_twice)
}

/// `[\w-.]` has a literal hyphen in JavaScript, and is an error in Python.
fn is_range_of_shorthand(three: &[Lexeme]) -> bool {
    let is_inner_hyphen = three[1].text == "-" && three[0].in_class && !three[0].closes_class();
    is_inner_hyphen
        && !three[2].closes_class()
        && (three[0].is_shorthand() || three[2].is_shorthand())
}

/// A grammar describes the whole of a string's JSON text, and knows few escapes.
fn for_grammar(lexemes: &[Lexeme]) -> Option<String> {
    let [_, inside @ .., last] = lexemes else {
        return None;
    };
    if !lexer::is_anchored(lexemes) || !last.is("$") {
        return None;
    }
    let mut out = String::from("^");
    for (position, &lexeme) in inside.iter().enumerate() {
        let next = inside.get(position + 1);
        let is_repeated = next.is_some_and(|next| next.is_quantifier());
        if is_repeated && lexeme.is_quantifier() {
            // A lazy `a+?` would be read as an optional `a+`.
            return None;
        }
        out.push_str(&spell_for_grammar(lexeme, is_repeated)?);
    }
    out.push('$');
    Some(out)
}

fn spell_for_grammar(lexeme: Lexeme, is_repeated: bool) -> Option<String> {
    let as_class = |inside: &str| {
        if lexeme.in_class {
            inside.to_owned()
        } else {
            format!("[{inside}]")
        }
    };
    let character = lexeme.escaped().unwrap_or(lexeme.text);
    if character.contains(|c: char| c == '"' || c == '\\' || c.is_control()) {
        // JSON writes these as escapes, which the grammar would not allow for.
        return None;
    }
    let Some(escaped) = lexeme.escaped() else {
        return match lexeme.text {
            text if lexeme.in_class => Some(text.into()),
            "^" | "$" | "{" | "}" | "]" => None,
            "(?:" => Some("(".into()),
            // A quantifier would bind to the last byte alone.
            text if is_repeated && !text.is_ascii() => Some(as_class(text)),
            text => Some(text.into()),
        };
    };
    match escaped {
        "d" => Some(as_class(DIGIT)),
        "w" => Some(as_class(WORD)),
        "-" if lexeme.in_class => Some(r"\x2D".into()),
        "^" => Some(as_class(r"\x5E")),
        "[" | "]" => Some(as_class(lexeme.text)),
        _ if escaped.starts_with(|c: char| c.is_ascii_alphanumeric()) => None,
        // A quantifier after an escape would bind to the whole run of literals before it.
        _ if lexeme.in_class || is_repeated => Some(as_class(escaped)),
        _ if "$.()|{}*+?".contains(escaped) => Some(lexeme.text.into()),
        _ => Some(escaped.into()),
    }
}
