//! Exact numbers.

mod rule;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;

use serde_json::Value;

pub(crate) use self::rule::{NumberBound, NumberRule};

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
        let decimal = Decimal::parse(text)?;
        let scale = 10_u128.checked_pow(decimal.exponent.try_into().ok()?)?;
        let magnitude = decimal.digits.checked_mul(scale)?;
        Some(Self::signed(text.starts_with('-'), magnitude))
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

    #[expect(clippy::cast_precision_loss, reason = "the nearest float is wanted")]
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
    pub(crate) fn as_written(self) -> Self {
        match self {
            Self::Float(float) if f64::from(float as f32).to_bits() == float.to_bits() => {
                Self::Float((float as f32).to_string().parse().unwrap_or(float))
            }
            other => other,
        }
    }

    /// Compares decimal digits, so that 0.3 is a multiple of 0.1 as it is on paper.
    fn is_multiple_of(self, step: Self) -> bool {
        let Some(value) = Decimal::parse(&self.to_string()) else {
            return false;
        };
        let Some(step) = Decimal::parse(&step.to_string()) else {
            return false;
        };
        if value.digits == 0 {
            return true;
        }
        // The value's digits do not end in zero, so it cannot be a multiple of a step with a higher exponent.
        if value.exponent < step.exponent || step.digits == 0 {
            return false;
        }
        let mut remainder = value.digits % step.digits;
        for _ in step.exponent..value.exponent {
            let Some(shifted) = remainder.checked_mul(10) else {
                return false;
            };
            remainder = shifted % step.digits;
        }
        remainder == 0
    }
}

/// A number's magnitude as `digits × 10^exponent`, where `digits` has no trailing zeros.
#[derive(Default)]
struct Decimal {
    digits: u128,
    exponent: i64,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('-');
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let written = whole.chars().chain(fraction.chars());
        let zeros = written.clone().rev().take_while(|&c| c == '0').count();

        let mut digits: u128 = 0;
        for digit in written.take(whole.len() + fraction.len() - zeros) {
            let digit = u128::from(digit.to_digit(10)?);
            digits = digits.checked_mul(10)?.checked_add(digit)?;
        }
        if digits == 0 {
            return Some(Self::default());
        }
        let shift = i64::try_from(zeros).ok()? - i64::try_from(fraction.len()).ok()?;
        let exponent = exponent.parse::<i64>().ok()?.checked_add(shift)?;
        Some(Self { digits, exponent })
    }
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
