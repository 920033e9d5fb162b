//! rmcp holds JSON in a `Value`, which rounds an integer beyond 64 bits. No rounded integer may pass for an exact one.

use std::io;

use rmcp::model::JsonObject;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};

/// From 2^53 on, a float stands for more than one integer. Past 2^128 no Rust type takes it as one.
fn is_coarse(float: f64) -> bool {
    (9_007_199_254_740_992.0..=3.402_823_669_209_385e38).contains(&float.abs())
}

pub(super) fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64().is_some_and(is_coarse),
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(fields) => fields.values().any(may_be_rounded),
        _ => false,
    }
}

/// The arguments as text, in which a number that may be rounded is a valid float but no integer.
pub(super) fn to_text(arguments: &JsonObject) -> serde_json::Result<String> {
    let mut text = Vec::with_capacity(128);
    arguments.serialize(&mut Serializer::with_formatter(&mut text, Fractional))?;
    String::from_utf8(text).map_err(serde::ser::Error::custom)
}

struct Fractional;

impl Formatter for Fractional {
    fn write_f64<W: io::Write + ?Sized>(&mut self, writer: &mut W, float: f64) -> io::Result<()> {
        // Such floats are at least 2 apart, so this reads back as the same one.
        if is_coarse(float) {
            write!(writer, "{float:.0}.5")
        } else {
            CompactFormatter.write_f64(writer, float)
        }
    }
}
