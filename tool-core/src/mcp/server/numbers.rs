//! rmcp holds JSON in a `Value`, which rounds an integer beyond 64 bits. No rounded integer may pass for an exact one.

use std::io;

use rmcp::model::JsonObject;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};

/// The fewest digits of an integer that needs more than 64 bits.
const WIDE_DIGITS: usize = 19;

/// From 2^53 on, a float stands for more than one integer. Past 2^128 no Rust type takes it as one.
fn is_coarse(float: f64) -> bool {
    (9_007_199_254_740_992.0..=3.402_823_669_209_385e38).contains(&float.abs())
}

fn has_coarse_float(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64().is_some_and(is_coarse),
        Value::Array(items) => items.iter().any(has_coarse_float),
        Value::Object(fields) => fields.values().any(has_coarse_float),
        _ => false,
    }
}

/// Whether reading `text` as `value` may have rounded an integer. A large float is written with fewer digits.
pub(super) fn was_rounded(value: &Value, text: &str) -> bool {
    let mut digit_runs = text.split(|c: char| !c.is_ascii_digit());
    has_coarse_float(value) && digit_runs.any(|digits| digits.len() >= WIDE_DIGITS)
}

pub(super) struct ArgumentsText {
    /// In it, a number that may be rounded is a valid float but no integer.
    pub(super) text: String,
    pub(super) may_be_rounded: bool,
}

#[expect(
    clippy::needless_pass_by_value,
    reason = "the values are freed before the call runs"
)]
pub(super) fn to_text(arguments: JsonObject) -> serde_json::Result<ArgumentsText> {
    let mut bytes = Vec::with_capacity(128);
    let mut may_be_rounded = false;
    let formatter = Fractional(&mut may_be_rounded);
    arguments.serialize(&mut Serializer::with_formatter(&mut bytes, formatter))?;
    Ok(ArgumentsText {
        text: String::from_utf8(bytes).map_err(serde::ser::Error::custom)?,
        may_be_rounded,
    })
}

/// Writes a coarse float with a fraction, and sets its flag if it has done so.
struct Fractional<'a>(&'a mut bool);

impl Formatter for Fractional<'_> {
    fn write_f64<W: io::Write + ?Sized>(&mut self, writer: &mut W, float: f64) -> io::Result<()> {
        if !is_coarse(float) {
            return CompactFormatter.write_f64(writer, float);
        }
        *self.0 = true;
        // Such floats are at least 2 apart, so this reads back as the same one.
        write!(writer, "{float:.0}.5")
    }
}
