//! Exact numbers, and the rules that they must meet.

use std::cmp::Ordering;
use std::fmt;
use std::ops::RangeInclusive;

use serde_json::Value;

/// `f32::MAX` as it is printed, which is a little more than its value and still rounds to it.
const F32_MAX: f64 = 3.402_823_5e38;

/// A JSON number. Integers are exact at every Rust width; a float is always finite or an overflow, never NaN.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Natural(u128),
    /// The magnitude of an integer below zero.
    Negative(u128),
    Float(f64),
}

impl Number {
    /// The exact value of a JSON number's text, if it is whole and fits in 128 bits. `2.0` and `1e2` are whole.
    pub(crate) fn whole(text: &str) -> Option<Self> {
        let (digits, exponent) = decimal(text)?;
        let scale = 10u128.checked_pow(exponent.try_into().ok()?)?;
        Some(Self::signed(
            text.starts_with('-'),
            digits.checked_mul(scale)?,
        ))
    }

    pub(crate) fn from_json(value: &Value) -> Option<Self> {
        let text = value.as_number()?.to_string();
        Self::whole(&text).or_else(|| value.as_f64().map(Self::Float))
    }

    pub(crate) fn to_json(self) -> Value {
        match self.to_i128().and_then(serde_json::Number::from_i128) {
            Some(number) => Value::Number(number),
            None => self.to_f64().into(),
        }
    }

    fn signed(negative: bool, magnitude: u128) -> Self {
        if negative && magnitude > 0 {
            Self::Negative(magnitude)
        } else {
            Self::Natural(magnitude)
        }
    }

    pub(crate) fn to_i128(self) -> Option<i128> {
        match self {
            Self::Natural(magnitude) => magnitude.try_into().ok(),
            Self::Negative(magnitude) => 0i128.checked_sub_unsigned(magnitude),
            Self::Float(_) => None,
        }
    }

    pub(crate) fn fits_64_bits(self) -> bool {
        self.to_i128()
            .is_some_and(|integer| (i64::MIN.into()..=u64::MAX.into()).contains(&integer))
    }

    #[expect(clippy::cast_precision_loss, reason = "rounding is the point")]
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Natural(magnitude) => magnitude as f64,
            Self::Negative(magnitude) => -(magnitude as f64),
            Self::Float(float) => float,
        }
    }

    /// The same value, as an integer if it is one.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "checked just before"
    )]
    pub(crate) fn normalized(self) -> Self {
        match self {
            Self::Float(float) if float.fract() == 0.0 && float.abs() < 2f64.powi(128) => {
                Self::signed(float < 0.0, float.abs() as u128)
            }
            other => other,
        }
    }

    /// A float that came from an `f32`, with the digits that its author wrote: 0.1, and not 0.10000000149.
    #[expect(clippy::cast_possible_truncation, reason = "checked to be exact")]
    pub(super) fn as_written(self) -> Self {
        match self {
            Self::Float(float) if f64::from(float as f32).to_bits() == float.to_bits() => {
                Self::Float((float as f32).to_string().parse().unwrap_or(float))
            }
            other => other,
        }
    }

    /// Compares decimal digits, so that 0.3 is a multiple of 0.1 as it is on paper.
    fn is_multiple_of(self, step: Self) -> bool {
        let (Some((digits, exponent)), Some((step, step_exponent))) =
            (decimal(&self.to_string()), decimal(&step.to_string()))
        else {
            return false;
        };
        // `digits` does not end in zero, so it cannot be a multiple of a step with a higher exponent.
        let remainder = (step_exponent..exponent)
            .try_fold(digits % step, |rest, _| Some(rest.checked_mul(10)? % step));
        digits == 0 || (exponent >= step_exponent && remainder == Some(0))
    }
}

/// A number's text as `digits × 10^exponent`, without sign or trailing zeros.
fn decimal(text: &str) -> Option<(u128, i64)> {
    let (mantissa, exponent) = text
        .trim_start_matches('-')
        .split_once(['e', 'E'])
        .unwrap_or((text.trim_start_matches('-'), "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = || whole.bytes().chain(fraction.bytes());
    let zeros = all().rev().take_while(|&digit| digit == b'0').count();
    let digits =
        all()
            .take(whole.len() + fraction.len() - zeros)
            .try_fold(0u128, |sum, digit| {
                sum.checked_mul(10)?
                    .checked_add(char::from(digit).to_digit(10)?.into())
            })?;
    if digits == 0 {
        return Some((0, 0));
    }
    let shift = i64::try_from(zeros).ok()? - i64::try_from(fraction.len()).ok()?;
    Some((digits, exponent.parse::<i64>().ok()?.checked_add(shift)?))
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self::signed(integer < 0, integer.unsigned_abs().into())
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        // Rounding keeps order, so only values that round to the same float need an exact look.
        let rounded = self
            .to_f64()
            .partial_cmp(&other.to_f64())
            .unwrap_or(Ordering::Equal);
        rounded.then_with(|| match (self.normalized(), other.normalized()) {
            (Self::Natural(a), Self::Natural(b)) => a.cmp(&b),
            (Self::Negative(a), Self::Negative(b)) => b.cmp(&a),
            _ => Ordering::Equal,
        })
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Natural(magnitude) => write!(f, "{magnitude}"),
            Self::Negative(magnitude) => write!(f, "-{magnitude}"),
            Self::Float(float) => write!(f, "{float:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub(crate) value: Number,
    pub(crate) exclusive: bool,
}

#[derive(Debug)]
pub(crate) struct NumberRule {
    pub(crate) integer: bool,
    /// What the type that receives the number can hold. Enforced, but not advertised.
    pub(super) width: RangeInclusive<Number>,
    pub(super) min: Option<Bound>,
    pub(super) max: Option<Bound>,
    pub(super) steps: Vec<Number>,
    pub(super) nonzero: bool,
    /// Sorted.
    pub(super) choices: Option<Vec<Number>>,
    /// Integers that are known to pass, worked out once by [`finish`](Self::finish).
    passing: Option<(i64, i64)>,
}

impl NumberRule {
    pub(super) fn new(integer: bool) -> Self {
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
            passing: None,
        }
    }

    /// The range of a numeric `format`, as schemars and OpenAPI spell them.
    pub(super) fn width_of(format: &str) -> Option<RangeInclusive<Number>> {
        let bits = |suffix: &str| match suffix {
            "" => Some(usize::BITS),
            "8" | "16" | "32" | "64" | "128" => suffix.parse().ok(),
            _ => None,
        };
        if let Some(suffix) = format.strip_prefix("uint") {
            return Some(Number::Natural(0)..=Number::Natural(u128::MAX >> (128 - bits(suffix)?)));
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

    pub(super) fn raise_min(&mut self, bound: Bound) {
        if self
            .min
            .is_none_or(|min| (bound.value, bound.exclusive) > (min.value, min.exclusive))
        {
            self.min = Some(bound);
        }
    }

    pub(super) fn lower_max(&mut self, bound: Bound) {
        if self
            .max
            .is_none_or(|max| (bound.value, !bound.exclusive) < (max.value, !max.exclusive))
        {
            self.max = Some(bound);
        }
    }

    /// Pulls bounds into the width, and notes the run of small integers that pass.
    #[expect(
        clippy::cast_possible_truncation,
        reason = "the cast saturates, and `allows` checks both ends"
    )]
    pub(super) fn finish(&mut self) {
        let (low, high) = (*self.width.start(), *self.width.end());
        self.min = self.min.map(|min| {
            if min.value < low {
                Bound {
                    value: low,
                    exclusive: false,
                }
            } else {
                min
            }
        });
        self.max = self.max.map(|max| {
            if max.value > high {
                Bound {
                    value: high,
                    exclusive: false,
                }
            } else {
                max
            }
        });
        let first = self.min.map_or(low, |min| min.value).to_f64().ceil() as i64;
        let last = self.max.map_or(high, |max| max.value).to_f64().floor() as i64;
        let has_gaps = self.nonzero || self.choices.is_some() || !self.steps.is_empty();
        let first = [first, first.saturating_add(1)]
            .into_iter()
            .find(|&end| self.allows(end.into()));
        let last = [last, last.saturating_sub(1)]
            .into_iter()
            .find(|&end| self.allows(end.into()));
        self.passing = first.zip(last).filter(|_| !has_gaps);
    }

    #[inline]
    pub(crate) fn allows_integer(&self, integer: i64) -> bool {
        self.passing
            .is_some_and(|(first, last)| first <= integer && integer <= last)
            || self.allows(integer.into())
    }

    #[inline]
    pub(crate) fn allows_float(&self, float: f64) -> bool {
        !self.integer && self.allows(Number::Float(float))
    }

    /// What an allowed number becomes in an `f32`, if this is the rule of one and rounding breaks it or gives zero.
    #[expect(clippy::cast_possible_truncation, reason = "rounding is the point")]
    pub(crate) fn spoiled_by_f32(&self, number: Number) -> Option<f32> {
        if self.integer || *self.width.end() != Number::Float(F32_MAX) {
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
        self.width.contains(&number)
            && !(self.integer && matches!(number, Number::Float(_)))
            && self
                .min
                .is_none_or(|min| number > min.value || (number == min.value && !min.exclusive))
            && self
                .max
                .is_none_or(|max| number < max.value || (number == max.value && !max.exclusive))
            && !(self.nonzero && number == Number::Natural(0))
            && self.steps.iter().all(|&step| number.is_multiple_of(step))
            && self
                .choices
                .as_ref()
                .is_none_or(|choices| choices.binary_search(&number).is_ok())
    }
}

fn floats(max: f64) -> RangeInclusive<Number> {
    Number::Float(-max)..=Number::Float(max)
}
