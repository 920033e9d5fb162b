//! Reading strings, numbers and booleans.

use jiter::{NumberAny, NumberInt, Peek};

use super::source::Source;
use super::{Reader, Step};
use crate::arguments::RepairKind;
use crate::arguments::tape::{Tape, Token};
use crate::schema::{Count, Names, Number, NumberRule, Pattern, StringRule, wording};
use crate::text::{ECHO_BYTES, Echo, shorten};

impl Reader<'_, '_> {
    /// `null`, `true` or `false`.
    pub(super) fn literal(&mut self, peek: Peek) -> Step {
        self.tape.push(if peek == Peek::Null {
            Token::Null
        } else {
            Token::Bool(peek == Peek::True)
        });
        Ok(self.source.read(|json| {
            if peek == Peek::Null {
                json.known_null()
            } else {
                json.known_bool(peek).map(drop)
            }
        })?)
    }

    /// `free` means that the number is bound for a `serde_json::Value`, where a huge integer would be rounded.
    #[inline(always)]
    pub(super) fn number(&mut self, rule: &NumberRule, peek: Peek, free: bool) -> Step {
        let Some((integer, rest)) = self
            .source
            .plain_integer()
            .filter(|(integer, _)| rule.allows_integer(*integer))
        else {
            return self.decoded_number(rule, peek, free);
        };
        self.source = rest;
        self.tape.push(Token::Integer(integer));
        Ok(())
    }

    fn decoded_number(&mut self, rule: &NumberRule, peek: Peek, free: bool) -> Step {
        let start = self.source;
        match self.source.read(|json| json.known_number(peek)) {
            Ok(NumberAny::Int(NumberInt::Int(integer))) if rule.allows_integer(integer) => {
                self.tape.push(Token::Integer(integer));
            }
            Ok(NumberAny::Float(float)) if rule.allows_float(float) => {
                self.tape.push(Token::Float(float))
            }
            other => return self.unusual_number(rule, start, other.as_ref().ok(), free),
        }
        Ok(())
    }

    /// One that is refused, is past `i64`, or is a whole number written as `2.0` or `1e2`.
    #[cold]
    fn unusual_number(
        &mut self,
        rule: &NumberRule,
        start: Source,
        parsed: Option<&NumberAny>,
        free: bool,
    ) -> Step {
        // jiter refuses an integer past `i64` without moving on.
        if parsed.is_none() {
            self.skip()?;
        }
        let float = if let Some(&NumberAny::Float(float)) = parsed {
            Some(float)
        } else {
            None
        };
        let text = self.source.since(start);
        let exact = if rule.integer || float.is_none() {
            Number::whole(text)
        } else {
            None
        };
        let is_held = |exact: &Number| rule.integer || exact.fits_64_bits();
        let rounded =
            || Number::Float(float.unwrap_or_else(|| text.parse().unwrap_or(f64::INFINITY)));
        let number = exact.filter(is_held).unwrap_or_else(rounded);
        if free && float.is_none() && matches!(number, Number::Float(_)) {
            return self
                .problem(&|_| "this integer does not fit in 64 bits; send it as a string".into());
        }
        if !rule.allows(number) {
            return self.problem(&|_| {
                format!(
                    "expected {}, got {}",
                    wording::number(rule, Some(number)),
                    shorten(text, ECHO_BYTES)
                )
            });
        }
        self.tape.push_number(number);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn string(&mut self, rule: &StringRule) -> Step {
        self.push_string()?;
        if rule.choices.is_none() && rule.is_bare() {
            Ok(())
        } else {
            self.check_string(rule)
        }
    }

    #[inline(always)]
    pub(super) fn push_string(&mut self) -> Step {
        let mut after = self.source;
        let Some(token) = after
            .plain_string()
            .and_then(|text| Token::within(text, self.input))
        else {
            return self.push_decoded_string();
        };
        self.source = after;
        self.tape.push(token);
        Ok(())
    }

    #[inline(never)]
    fn push_decoded_string(&mut self) -> Step {
        let Tape {
            tokens,
            text,
            scratch,
            ..
        } = &mut *self.tape;
        self.source.string(scratch, |string| {
            tokens.push(Token::text(string, self.input, text))
        })
    }

    #[inline]
    pub(super) fn last_text(&self) -> &str {
        self.document()
            .at(self.tape.tokens.len() - 1)
            .text()
            .unwrap_or_default()
    }

    #[cold]
    fn other_choice(&mut self, rule: &StringRule) -> Step {
        let Some(choices) = &rule.choices else {
            return Ok(());
        };
        if self.mode.lenient {
            self.report.spend(choices.len())?;
            if let Some(position) = choices.find_ignoring_case(self.last_text()) {
                self.tape.tokens.pop();
                self.tape.tokens.push(Token::text(
                    choices.get(position),
                    self.input,
                    &mut self.tape.text,
                ));
                self.repaired(RepairKind::EnumCase);
                return Ok(());
            }
        }
        self.problem(&|this| not_a_choice(choices, this.last_text()))
    }

    /// One problem at most, since a pattern says little about a string that is already too long.
    fn check_string(&mut self, rule: &StringRule) -> Step {
        if rule
            .choices
            .as_ref()
            .is_some_and(|choices| choices.find(self.last_text()).is_none())
        {
            self.other_choice(rule)?;
        }
        if rule.length != Count::default() {
            self.check_count(rule.length, self.last_text().chars().count(), "character")?;
        }
        if let Some(format) = rule
            .formats
            .iter()
            .find(|format| !(format.check)(self.last_text()))
        {
            return self.problem(&|this| {
                format!(
                    "expected {}, got {}",
                    format.wording,
                    Echo(this.last_text())
                )
            });
        }
        rule.patterns
            .iter()
            .try_for_each(|pattern| self.check_pattern(pattern))
    }

    fn check_pattern(&mut self, pattern: &Pattern) -> Step {
        let search = pattern.search(self.last_text());
        self.report.spend(search.extra_work)?;
        if search.is_match {
            return Ok(());
        }
        self.problem(&|this| {
            format!(
                "expected a string matching {}, got {}",
                shorten(&pattern.source, 256),
                Echo(this.last_text())
            )
        })
    }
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
