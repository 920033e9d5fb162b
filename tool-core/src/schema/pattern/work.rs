//! What it costs to parse a pattern. The parser cannot be stopped, so this must be known before it starts.

use super::lexer::{self, Lexeme};
use super::{MAX_SIZE, Pattern};
use crate::text::prefix;

const WORK_PER_BYTE: usize = 16;
/// `\s` is written out as ten ranges.
const WORK_PER_SHORTHAND: usize = 256;
/// A property has up to hundreds of ranges.
const WORK_PER_PROPERTY: usize = 4096;
const CODE_POINTS_PER_WORK: usize = 4;

impl Pattern {
    /// An estimate of the time and memory that [`new`](Self::new) takes, in about a byte each.
    pub(in crate::schema) fn parsing_work(source: &str) -> usize {
        // The length alone makes a longer pattern too costly.
        let lexemes = lexer::lex(prefix(source, MAX_SIZE));
        let ignores_case = lexer::has_flag(&lexemes, "i");
        let mut work = source.len().saturating_mul(WORK_PER_BYTE);
        for lexeme in lexemes {
            if lexeme.is_property() {
                work = work.saturating_add(WORK_PER_PROPERTY);
            } else if lexeme.is_shorthand() {
                work = work.saturating_add(WORK_PER_SHORTHAND);
            }
            if ignores_case {
                work = work.saturating_add(folded_code_points(lexeme) / CODE_POINTS_PER_WORK);
            }
        }
        work
    }
}

/// To ignore case, the parser visits each code point of a class. This is the most that one lexeme can add to those.
fn folded_code_points(lexeme: Lexeme) -> usize {
    let highest = match lexeme.text.chars().collect::<Vec<_>>()[..] {
        _ if lexeme.is_property() => char::MAX,
        _ if !lexeme.in_class => '\0',
        [character] => character,
        ['\\', escaped] if !escaped.is_ascii_uppercase() => escaped,
        _ => char::MAX,
    };
    highest as usize
}
