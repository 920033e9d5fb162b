//! Reading strings, numbers and booleans.

use std::ops::Range;

use jiter::{NumberAny, NumberInt, Peek};

use super::source::SourceText;
use super::{Fail, ReadResult, Reader};
use crate::arguments::RepairKind;
use crate::arguments::tape::Token;
use crate::json::{self, StringText};
use crate::schema::{
    Count, Names, Number, NumberRule, Origin, Shortcut, StringRule, Strings, wording,
};
use crate::text::{ECHO_BYTES, Echo, shorten};

impl<'j> Reader<'_, 'j> {
    /// Puts a field on the tape, if its value is one that the shortcut knows to fit. Gives the text after it.
    ///
    /// This reports and repairs nothing: any other value is left for [`value`](Self::value).
    #[inline(always)]
    pub(super) fn plain_entry(
        &mut self,
        field: &Shortcut,
        peek: Peek,
        mut source: SourceText<'j>,
    ) -> Option<SourceText<'j>> {
        match peek {
            Peek::String => {
                let (text, rest) = match &field.strings {
                    Strings::Any => source.plain_string()?,
                    Strings::OneOf(labels) => {
                        let (_, text, rest) = source.choice(labels)?;
                        (text, rest)
                    }
                };
                self.tape
                    .push_entry(field.id, Token::within(text, self.input)?);
                Some(rest)
            }
            Peek::Null if field.takes_null && source.eat_word("null") => {
                self.tape.push_entry(field.id, Token::Null);
                Some(source)
            }
            Peek::True if field.takes_booleans && source.eat_word("true") => {
                self.tape.push_entry(field.id, Token::Bool(true));
                Some(source)
            }
            Peek::False if field.takes_booleans && source.eat_word("false") => {
                self.tape.push_entry(field.id, Token::Bool(false));
                Some(source)
            }
            _ => {
                let (integer, rest) = plain_integer(&field.integers, source)?;
                self.tape.push_entry(field.id, integer);
                Some(rest)
            }
        }
    }

    /// `null`, `true` or `false`.
    pub(super) fn literal(&mut self, peek: Peek) -> ReadResult {
        if peek == Peek::Null {
            self.source.null()?;
            self.tape.push(Token::Null);
        } else {
            let boolean = self.source.read(|json| json.known_bool(peek))?;
            self.tape.push(Token::Bool(boolean));
        }
        Ok(())
    }

    /// `is_free` means that the number is bound for a `serde_json::Value`, where a huge integer would be rounded.
    #[inline(always)]
    pub(super) fn number(&mut self, rule: &NumberRule, peek: Peek, is_free: bool) -> ReadResult {
        if let Some((token, rest)) = plain_integer(&rule.exact_integers, self.source) {
            self.source = rest;
            self.tape.push(token);
            return Ok(());
        }
        self.decoded_number(rule, peek, is_free)
    }

    fn decoded_number(&mut self, rule: &NumberRule, peek: Peek, is_free: bool) -> ReadResult {
        let start = self.source;
        let parsed = self.source.read(|json| json.known_number(peek)).ok();
        let (token, number) = match parsed {
            Some(NumberAny::Int(NumberInt::Int(integer))) if rule.allows_integer(integer) => {
                (Token::Integer(integer), integer.into())
            }
            Some(NumberAny::Float(float)) if rule.allows_float(float) => {
                (Token::Float(float), Number::Float(float))
            }
            _ => return self.unusual_number(rule, start, parsed.as_ref(), is_free),
        };
        self.tape.push(token);
        self.check_rounding(rule, number, start)
    }

    /// One that is refused, is past `i64`, or is a whole number written as `2.0` or `1e2`.
    #[cold]
    fn unusual_number(
        &mut self,
        rule: &NumberRule,
        start: SourceText,
        parsed: Option<&NumberAny>,
        is_free: bool,
    ) -> ReadResult {
        // jiter refuses an integer past `i64` without moving on.
        if parsed.is_none() {
            self.skip()?;
        }
        let text = self.source.since(start);
        let is_written_as_float = matches!(parsed, Some(NumberAny::Float(_)));
        let number = match Number::whole(text) {
            Some(whole) if rule.integer => whole,
            Some(whole) if !is_written_as_float && whole.fits_64_bits() => whole,
            _ => Number::Float(text.parse().unwrap_or(f64::INFINITY)),
        };
        if is_free && !is_written_as_float && matches!(number, Number::Float(_)) {
            let message = "this integer does not fit in 64 bits; send it as a string";
            return self.problem(&|_| message.into());
        }
        if !rule.allows(number) {
            return self.problem(&|_| {
                let expected = wording::number(rule, Some(number));
                format!("expected {expected}, got {}", shorten(text, ECHO_BYTES))
            });
        }
        self.tape.push_number(number);
        self.check_rounding(rule, number, start)
    }

    /// Refuses an allowed number that a Rust float would turn into zero, or round to one that is not allowed.
    #[inline]
    fn check_rounding(
        &mut self,
        rule: &NumberRule,
        number: Number,
        start: SourceText,
    ) -> ReadResult {
        if rule.integer || self.model.origin != Origin::Rust {
            return Ok(());
        }
        let is_zero = matches!(number, Number::Float(0.0));
        let rounded = if is_zero && Number::whole(self.source.since(start)).is_none() {
            0.0
        } else if let Some(rounded) = rule.spoiled_by_f32(number) {
            rounded
        } else {
            return Ok(());
        };
        let text = shorten(self.source.since(start), ECHO_BYTES).into_owned();
        self.problem(&|_| {
            let expected = wording::number(rule, None);
            format!("expected {expected}, got {text}, which would be rounded to {rounded}")
        })
    }

    #[inline(always)]
    pub(super) fn string(&mut self, rule: &StringRule) -> ReadResult {
        self.push_string()?;
        if rule.choices.is_none() && rule.is_bare() {
            Ok(())
        } else {
            self.check_string(rule)
        }
    }

    #[inline(always)]
    pub(super) fn push_string(&mut self) -> ReadResult {
        if let Some((text, rest)) = self.source.plain_string()
            && let Some(token) = Token::within(text, self.input)
        {
            self.source = rest;
            self.tape.push(token);
            return Ok(());
        }
        self.push_decoded_string()
    }

    #[inline(never)]
    fn push_decoded_string(&mut self) -> ReadResult {
        let json = self.source.in_text(self.text);
        let decoded = &mut self.tape.text;
        let start = decoded.len();
        let (text, rest) = json::string_into(json, decoded).ok_or(Fail::Halt)?;
        let token = match text {
            StringText::Plain(text) => Token::text(text, self.input, decoded),
            StringText::Decoded => Token::decoded(start, decoded),
        };
        self.source = SourceText::new(rest);
        self.tape.push(token);
        Ok(())
    }

    #[inline]
    pub(super) fn last_text(&self) -> &str {
        let last = self.tape.tokens.len() - 1;
        self.view().at(last).text().unwrap_or_default()
    }

    #[cold]
    fn other_choice(&mut self, choices: &Names) -> ReadResult {
        if self.mode.lenient {
            self.report.spend(choices.len())?;
            if let Some(position) = choices.find_ignoring_case(self.last_text()) {
                let choice = Token::text(choices.get(position), self.input, &mut self.tape.text);
                self.tape.tokens.pop();
                self.tape.push(choice);
                self.repaired(RepairKind::EnumCase);
                return Ok(());
            }
        }
        self.problem(&|this| not_a_choice(choices, this.last_text()))
    }

    /// One problem at most, since a pattern says little about a string that is already too long.
    fn check_string(&mut self, rule: &StringRule) -> ReadResult {
        if let Some(choices) = &rule.choices
            && choices.find(self.last_text()).is_none()
        {
            self.other_choice(choices)?;
        }
        if rule.length != Count::default() {
            self.check_count(rule.length, self.last_text().chars().count(), "character")?;
        }
        for format in &rule.formats {
            if !(format.check)(self.last_text()) {
                return self.wrong_string(&|| format.wording.into());
            }
        }
        for pattern in &rule.patterns {
            let search = pattern.search(self.last_text());
            self.report.spend(search.extra_work)?;
            if !search.is_match {
                let source = shorten(&pattern.source, 256);
                return self.wrong_string(&|| format!("a string matching {source}"));
            }
        }
        Ok(())
    }
}

/// The token for a few digits in this range, and the text after them.
#[inline(always)]
fn plain_integer<'j>(
    allowed: &Range<i64>,
    source: SourceText<'j>,
) -> Option<(Token, SourceText<'j>)> {
    let (integer, rest) = source.plain_integer()?;
    allowed
        .contains(&integer)
        .then_some((Token::Integer(integer), rest))
}

pub(super) fn not_a_choice(choices: &Names, got: &str) -> String {
    let hint = choices
        .suggest(got)
        .filter(|_| choices.len() > 1)
        .map(|nearest| format!("; did you mean {}?", Echo(nearest)));
    format!(
        "expected {}, got {}{}",
        wording::one_of_names(choices),
        Echo(got),
        hint.unwrap_or_default()
    )
}
