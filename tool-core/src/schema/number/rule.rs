//! The rules that a number must meet.

#[cfg(test)]
mod tests;

use std::ops::{Range, RangeInclusive};

use super::Number;

/// Every integer below this is exact in an `f32`.
const EXACT_IN_F32: i64 = 1 << f32::MANTISSA_DIGITS;

/// `f32::MAX` as it is printed, which is a little more than its value and still rounds to it.
const F32_MAX: f64 = 3.402_823_5e38;
/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const MAX_SAFE_INTEGER: u128 = (1 << 53) - 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct NumberBound {
    pub(crate) value: Number,
    pub(crate) exclusive: bool,
}

impl NumberBound {
    pub(crate) fn inclusive(value: Number) -> Self {
        Self {
            value,
            exclusive: false,
        }
    }

    pub(crate) fn allows_above(self, number: Number) -> bool {
        number > self.value || (number == self.value && !self.exclusive)
    }

    pub(crate) fn allows_below(self, number: Number) -> bool {
        number < self.value || (number == self.value && !self.exclusive)
    }
}

#[derive(Debug)]
pub(crate) struct NumberRule {
    pub(crate) integer: bool,
    /// What the type that receives the number can hold. It is enforced, but not advertised.
    pub(crate) width: RangeInclusive<Number>,
    pub(crate) min: Option<NumberBound>,
    pub(crate) max: Option<NumberBound>,
    pub(crate) steps: Vec<Number>,
    pub(crate) nonzero: bool,
    /// In ascending order.
    pub(crate) choices: Option<Vec<Number>>,
    /// A run of integers that all pass and are never rounded, so that most need only two comparisons.
    pub(crate) exact_integers: Range<i64>,
    /// Every float strictly between these two passes.
    inner_floats: (f64, f64),
}

impl NumberRule {
    pub(crate) fn new(integer: bool) -> Self {
        // Without a stated width, an integer must fit in a `serde_json::Value`.
        let width = if integer {
            Number::from(i64::MIN)..=Number::Natural(u64::MAX.into())
        } else {
            floats(f64::MAX)
        };
        Self {
            integer,
            width,
            min: None,
            max: None,
            steps: Vec::new(),
            nonzero: false,
            choices: None,
            exact_integers: 0..0,
            inner_floats: (0.0, 0.0),
        }
    }

    /// The range of a numeric `format`, as schemars and OpenAPI spell them.
    pub(crate) fn width_of(format: &str) -> Option<RangeInclusive<Number>> {
        let bits = |suffix: &str| match suffix {
            "" => Some(usize::BITS),
            "8" | "16" | "32" | "64" | "128" => suffix.parse().ok(),
            _ => None,
        };
        if let Some(suffix) = format.strip_prefix("uint") {
            let largest = u128::MAX >> (128 - bits(suffix)?);
            return Some(Number::Natural(0)..=Number::Natural(largest));
        }
        if let Some(suffix) = format.strip_prefix("int") {
            let half = 1 << (bits(suffix)? - 1);
            return Some(Number::Negative(half)..=Number::Natural(half - 1));
        }
        match format {
            "float" => Some(floats(F32_MAX)),
            "double" => Some(floats(f64::MAX)),
            _ => None,
        }
    }

    pub(crate) fn narrow_width(&mut self, width: &RangeInclusive<Number>) {
        let start = *self.width.start().max(width.start());
        let end = *self.width.end().min(width.end());
        self.width = start..=end;
    }

    pub(crate) fn raise_min(&mut self, bound: NumberBound) {
        if self.min.is_none_or(|min| min.allows_above(bound.value)) {
            self.min = Some(bound);
        }
    }

    pub(crate) fn lower_max(&mut self, bound: NumberBound) {
        if self.max.is_none_or(|max| max.allows_below(bound.value)) {
            self.max = Some(bound);
        }
    }

    /// zod bounds every integer by what JavaScript can hold. That is a type's width, and tells a model nothing.
    pub(crate) fn hide_safe_integer_bounds(&mut self) {
        let is_at = |bound: &mut NumberBound, limit| !bound.exclusive && bound.value == limit;
        if let Some(min) = self
            .min
            .take_if(|min| is_at(min, Number::Negative(MAX_SAFE_INTEGER)))
        {
            self.narrow_width(&(min.value..=*self.width.end()));
        }
        if let Some(max) = self
            .max
            .take_if(|max| is_at(max, Number::Natural(MAX_SAFE_INTEGER)))
        {
            self.narrow_width(&(*self.width.start()..=max.value));
        }
    }

    /// The lower bound, stated or not.
    pub(crate) fn lowest(&self) -> NumberBound {
        self.min
            .unwrap_or(NumberBound::inclusive(*self.width.start()))
    }

    /// The upper bound, stated or not.
    pub(crate) fn highest(&self) -> NumberBound {
        self.max
            .unwrap_or(NumberBound::inclusive(*self.width.end()))
    }

    /// Pulls the bounds into the width, and finds the runs of integers and of floats that pass.
    #[expect(
        clippy::cast_possible_truncation,
        reason = "the cast saturates, and `allows` checks both ends"
    )]
    pub(crate) fn finish(&mut self) {
        if self.lowest().value < *self.width.start() {
            self.min = Some(NumberBound::inclusive(*self.width.start()));
        }
        if self.highest().value > *self.width.end() {
            self.max = Some(NumberBound::inclusive(*self.width.end()));
        }
        if self.nonzero || self.choices.is_some() || !self.steps.is_empty() {
            return;
        }
        self.inner_floats = (self.lowest().value.to_f64(), self.highest().value.to_f64());
        let low = self.inner_floats.0.ceil() as i64;
        let high = self.inner_floats.1.floor() as i64;
        let passes = |&integer: &i64| self.allows(integer.into());
        let first = [low, low.saturating_add(1)].into_iter().find(passes);
        let last = [high, high.saturating_sub(1)].into_iter().find(passes);
        let Some((first, last)) = first.zip(last) else {
            return;
        };
        let limit = if self.integer { i64::MAX } else { EXACT_IN_F32 };
        self.exact_integers = first.max(-limit)..last.saturating_add(1).min(limit);
    }

    /// Whether the bounds and the choices leave any number. Steps are not considered.
    pub(crate) fn is_satisfiable(&self) -> bool {
        if let Some(choices) = &self.choices {
            return choices.iter().any(|&choice| self.allows(choice));
        }
        let low = self.lowest();
        let high = self.highest();
        if !low.allows_above(high.value) || !high.allows_below(low.value) {
            return false;
        }
        let start = low.value.to_f64();
        // From here on, a float cannot tell one integer from the next.
        if !self.integer || start.abs() >= Number::Natural(MAX_SAFE_INTEGER).to_f64() {
            return true;
        }
        let first = if low.exclusive {
            start.floor() + 1.0
        } else {
            start.ceil()
        };
        high.allows_below(Number::Float(first))
    }

    #[inline]
    pub(crate) fn allows_integer(&self, integer: i64) -> bool {
        self.exact_integers.contains(&integer) || self.allows(integer.into())
    }

    #[inline]
    pub(crate) fn allows_float(&self, float: f64) -> bool {
        let (low, high) = self.inner_floats;
        !self.integer && ((low < float && float < high) || self.allows(Number::Float(float)))
    }

    #[inline]
    pub(crate) fn is_f32(&self) -> bool {
        !self.integer && *self.width.end() == Number::Float(F32_MAX)
    }

    /// What an allowed number becomes in an `f32`, if this is the rule of one and rounding breaks it or gives zero.
    #[expect(
        clippy::cast_possible_truncation,
        reason = "the nearest `f32` is wanted"
    )]
    pub(crate) fn spoiled_by_f32(&self, number: Number) -> Option<f32> {
        if !self.is_f32() {
            return None;
        }
        let exact = number.to_f64();
        let rounded = exact as f32;
        let has_vanished = rounded == 0.0 && exact != 0.0;
        let has_limits = self.min.is_some() || self.max.is_some() || !self.steps.is_empty();
        let is_refused = has_limits && !self.allows(Number::Float(rounded.into()).as_written());
        (has_vanished || is_refused).then_some(rounded)
    }

    pub(crate) fn allows(&self, number: Number) -> bool {
        let is_choice = |choices: &Vec<Number>| choices.binary_search(&number).is_ok();
        self.width.contains(&number)
            && !(self.integer && matches!(number, Number::Float(_)))
            && self.min.is_none_or(|min| min.allows_above(number))
            && self.max.is_none_or(|max| max.allows_below(number))
            && !(self.nonzero && number == Number::Natural(0))
            && self.steps.iter().all(|&step| number.is_multiple_of(step))
            && self.choices.as_ref().is_none_or(is_choice)
    }
}

fn floats(max: f64) -> RangeInclusive<Number> {
    Number::Float(-max)..=Number::Float(max)
}
