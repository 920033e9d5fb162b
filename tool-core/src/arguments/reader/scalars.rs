//! Reading strings, numbers and booleans.

use jiter::{NumberAny, NumberInt, Peek};

use super::{Reader, Step};
use crate::arguments::RepairKind;
use crate::arguments::tape::Token;
use crate::schema::{Count, Names, Number, NumberRule, Pattern, StringRule, wording};
use crate::text::{ECHO_BYTES, Echo, shorten};

impl Reader<'_, '_> {
    pub(super) fn boolean(&mut self, peek: Peek) -> Step {
        let boolean = self.report.parsed(self.json.known_bool(peek))?;
        self.tape.push(Token::Bool(boolean));
        Ok(())
    }

    /// `free` means that the number is bound for a `serde_json::Value`, where a huge integer would be rounded.
    #[inline]
    pub(super) fn number(&mut self, rule: &NumberRule, peek: Peek, free: bool) -> Step {
        let start = self.json.current_index();
        let float = match self.json.known_number(peek) {
            Ok(NumberAny::Int(NumberInt::Int(integer))) if rule.allows_integer(integer) => {
                self.tape.push(Token::Integer(integer));
                return Ok(());
            }
            Ok(NumberAny::Float(float)) => Some(float),
            Ok(_) => None,
            // jiter refuses an integer past `i64` without moving on.
            Err(_) => self.skip(peek).map(|()| None)?,
        };
        self.unusual_number(rule, start, float, free)
    }

    fn unusual_number(&mut self, rule: &NumberRule, start: usize, float: Option<f64>, free: bool) -> Step {
        let bytes = self.json.slice_to_current(start);
        let text = || str::from_utf8(bytes).unwrap_or_default();
        let exact = if rule.integer || float.is_none() { Number::whole(text()) } else { None };
        let is_held = |exact: &Number| rule.integer || exact.fits_64_bits();
        let rounded = || Number::Float(float.unwrap_or_else(|| text().parse().unwrap_or(f64::INFINITY)));
        let number = exact.filter(is_held).unwrap_or_else(rounded);
        if free && float.is_none() && matches!(number, Number::Float(_)) {
            return self.problem(&|_| "this integer does not fit in 64 bits; send it as a string".into());
        }
        if !rule.allows(number) {
            return self.problem(&|_| {
                format!("expected {}, got {}", wording::number(rule, Some(number)), shorten(text(), ECHO_BYTES))
            });
        }
        self.tape.push_number(number);
        Ok(())
    }

    #[inline]
    pub(super) fn string(&mut self, rule: &StringRule) -> Step {
        let text = self.report.parsed(self.json.known_str())?;
        self.tape.push_text(text, self.input);
        if rule.choices.as_ref().is_some_and(|choices| choices.find(text).is_none()) {
            self.other_choice(rule)?;
        }
        if rule.is_bare() { Ok(()) } else { self.check_string(rule) }
    }

    pub(super) fn last_text(&self) -> &str {
        self.document().at(self.tape.tokens.len() - 1).text().unwrap_or_default()
    }

    #[cold]
    fn other_choice(&mut self, rule: &StringRule) -> Step {
        let Some(choices) = &rule.choices else { return Ok(()) };
        if self.mode.lenient {
            self.report.spend(choices.len())?;
            if let Some(position) = choices.find_ignoring_case(self.last_text()) {
                self.tape.tokens.pop();
                self.tape.push_text(choices.get(position), self.input);
                self.repaired(RepairKind::EnumCase);
                return Ok(());
            }
        }
        self.problem(&|this| not_a_choice(choices, this.last_text()))
    }

    /// One problem at most, since a pattern says little about a string that is already too long.
    fn check_string(&mut self, rule: &StringRule) -> Step {
        if rule.length != Count::default() {
            self.check_count(rule.length, self.last_text().chars().count(), "character")?;
        }
        if let Some(format) = rule.formats.iter().find(|format| !(format.check)(self.last_text())) {
            return self.problem(&|this| format!("expected {}, got {}", format.wording, Echo(this.last_text())));
        }
        rule.patterns.iter().try_for_each(|pattern| self.check_pattern(pattern))
    }

    fn check_pattern(&mut self, pattern: &Pattern) -> Step {
        self.report.spend(pattern.cost_per_byte.saturating_mul(self.last_text().len()))?;
        if pattern.matches(self.last_text()) {
            return Ok(());
        }
        self.problem(&|this| {
            format!("expected a string matching {}, got {}", shorten(&pattern.source, 256), Echo(this.last_text()))
        })
    }
}

pub(super) fn not_a_choice(choices: &Names, got: &str) -> String {
    let hint =
        choices.suggest(got).filter(|_| choices.len() > 1).map(|nearest| format!("; did you mean {}?", Echo(nearest)));
    format!("expected {}, got {}{}", wording::one_of_names(choices), Echo(got), hint.unwrap_or_default())
}
