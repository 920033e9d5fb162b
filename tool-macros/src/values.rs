//! The mistakes in the values of `#[arg(..)]`. Only literals and standard types can be judged here, and the rest is
//! judged when the tool is registered.

use std::ops::RangeInclusive;

use darling::util::Override;
use syn::Type;

use crate::attributes::{ArgOptions, Value};
use crate::errors::{Errors, choices};
use crate::model::Parameter;
use crate::syntax::{number_literal, string_literal, type_name, wrapped_in};

/// The formats that `tool-core` enforces.
const FORMATS: &[&str] = &[
    "base64",
    "byte",
    "date",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ip",
    "ipv4",
    "ipv6",
    "ipvanyaddress",
    "partial-date-time",
    "partial-time",
    "time",
    "uri",
    "uri-reference",
    "url",
    "uuid",
    "uuid4",
];

pub fn check(parameter: &Parameter, errors: &mut Errors) {
    let options = &parameter.options;
    errors.handle(check_range(options, &parameter.input.ty));
    errors.handle(check_length(options));
    check_pattern(options, errors);
    check_format(options, errors);
}

fn check_range(options: &ArgOptions, ty: &Type) -> syn::Result<()> {
    let Some(range) = &options.range else {
        return Ok(());
    };
    let (min, max) = (range.parsed.min.as_ref(), range.parsed.max.as_ref());
    let name = type_name(wrapped_in("Option", ty).unwrap_or(ty)).unwrap_or_default();
    if let Some(width) = width_of(&name)
        && let Some(bound) = find_outside(&width, [min, max])
    {
        let message =
            format!("`{name}` cannot hold this bound; narrow the range, or widen the type");
        return Err(syn::Error::new_spanned(bound, message));
    }
    let range = between(min, max)?;
    if let Some(default) = find_outside(&range, [written_default(options)]) {
        let message = "the default is outside the `range`; change it, or take an `Option`";
        return Err(syn::Error::new_spanned(default, message));
    }
    Ok(())
}

fn check_length(options: &ArgOptions) -> syn::Result<()> {
    let Some(written) = &options.length else {
        return Ok(());
    };
    let length = &written.parsed;
    if length.equal.is_some() && (length.min.is_some() || length.max.is_some()) {
        let message = "`equal` sets both bounds; remove it, or `min` and `max`";
        return Err(syn::Error::new_spanned(&written.original, message));
    }
    let min = length.min.as_ref().or(length.equal.as_ref());
    let max = length.max.as_ref().or(length.equal.as_ref());
    if let Some(bound) = find_outside(&(0.0..=f64::INFINITY), [min, max]) {
        let message = "a length cannot be negative; write 0 or more";
        return Err(syn::Error::new_spanned(bound, message));
    }
    let lengths = between(min, max)?;
    if let Some(default) = written_default(options).and_then(|value| string_literal(&value.0))
        && let Ok(characters) = u32::try_from(default.value().chars().count())
        && !lengths.contains(&characters.into())
    {
        let message = "the default is outside the `length`; change it, or take an `Option`";
        return Err(syn::Error::new_spanned(default, message));
    }
    Ok(())
}

/// What two bounds allow. One that is not a literal allows everything.
fn between(min: Option<&Value>, max: Option<&Value>) -> syn::Result<RangeInclusive<f64>> {
    let lowest = min.and_then(|min| number_literal(&min.0));
    let highest = max.and_then(|max| number_literal(&max.0));
    let range = lowest.unwrap_or(f64::NEG_INFINITY)..=highest.unwrap_or(f64::INFINITY);
    if range.is_empty() {
        let message = "`min` is above `max`, so no value fits; swap them";
        return Err(syn::Error::new_spanned(min, message));
    }
    Ok(range)
}

fn find_outside<'a, const N: usize>(
    range: &RangeInclusive<f64>,
    values: [Option<&'a Value>; N],
) -> Option<&'a Value> {
    let mut values = values.into_iter().flatten();
    values.find(|value| number_literal(&value.0).is_some_and(|number| !range.contains(&number)))
}

fn written_default(options: &ArgOptions) -> Option<&Value> {
    match &**options.default.as_ref()? {
        Override::Explicit(value) => Some(value),
        Override::Inherit => None,
    }
}

/// The values of a primitive number. Rounding only widens this, so no bound that fits is refused.
pub fn width_of(name: &str) -> Option<RangeInclusive<f64>> {
    let unsigned = |bits| 0.0..=2_f64.powi(bits) - 1.0;
    let signed = |bits: i32| -2_f64.powi(bits - 1)..=2_f64.powi(bits - 1) - 1.0;
    Some(match name {
        "u8" => unsigned(8),
        "u16" => unsigned(16),
        "u32" => unsigned(32),
        "u64" | "usize" => unsigned(64),
        "u128" => unsigned(128),
        "i8" => signed(8),
        "i16" => signed(16),
        "i32" => signed(32),
        "i64" | "isize" => signed(64),
        "i128" => signed(128),
        "f32" => signed(f32::MAX_EXP + 1),
        "f64" => f64::MIN..=f64::MAX,
        _ => return None,
    })
}

fn check_format(options: &ArgOptions, errors: &mut Errors) {
    if let Some(format) = &options.format
        && let Some(literal) = string_literal(&format.parsed.0)
        && !FORMATS.contains(&&*literal.value())
    {
        let choices = choices(&literal.value(), FORMATS);
        errors.add(literal, format!("unknown format; {choices}"));
    }
}

fn check_pattern(options: &ArgOptions, errors: &mut Errors) {
    let Some(pattern) = &options.pattern else {
        return;
    };
    let Some(literal) = string_literal(&pattern.parsed.0) else {
        return;
    };
    if let Some(why) = pattern_mistake(&literal.value()) {
        let message =
            format!("this pattern cannot be enforced: {why}; rewrite it, or use `validate`");
        errors.add(literal, message);
    }
}

/// A mistake that is certain. The parser also refuses spellings of ECMA-262 that the library translates, so whatever
/// else it finds is left for when the tool is registered.
fn pattern_mistake(source: &str) -> Option<String> {
    use regex_syntax::ast::ErrorKind;

    let error = regex_syntax::ast::parse::Parser::new()
        .parse(source)
        .err()?;
    let starts_with_look_ahead = source.starts_with("^(?=") || source.starts_with("^(?!");
    match error.kind() {
        ErrorKind::UnsupportedLookAround if !starts_with_look_ahead => {
            Some("look-around is not supported".into())
        }
        ErrorKind::UnsupportedBackreference if !source.contains(r"\0") => {
            Some(error.kind().to_string())
        }
        ErrorKind::ClassUnclosed if !source.contains(']') => Some(error.kind().to_string()),
        ErrorKind::ClassRangeInvalid
        | ErrorKind::GroupUnclosed
        | ErrorKind::GroupUnopened
        | ErrorKind::RepetitionCountInvalid => Some(error.kind().to_string()),
        _ => None,
    }
}
