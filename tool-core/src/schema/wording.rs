//! Rules in words. Problems use them, and so do descriptions where a provider refuses a keyword.

use std::fmt::{Display, Write as _};

use super::model::Count;
use super::number::Bound;
use super::{JsonType, Kind, Model, Names, NodeId, Number, NumberRule, Route};
use crate::text::{Echo, shorten};

/// How many bytes of allowed values a message lists.
const LIST_BYTES: usize = 400;

pub(crate) fn noun(json_type: JsonType) -> &'static str {
    [
        "a string",
        "a number",
        "true or false",
        "an array",
        "an object",
        "null",
    ][json_type as usize]
}

/// Completes "expected ..".
pub(crate) fn expected(model: &Model, node: NodeId) -> String {
    match model.kind(node) {
        Kind::Any(_) => "any value".into(),
        Kind::Never => "no value here".into(),
        Kind::Null => "null".into(),
        Kind::Bool(only) => only.map_or(noun(JsonType::Bool).into(), |only| only.to_string()),
        Kind::Number(rule) => number(rule, None),
        Kind::String(rule) => match (&rule.choices, rule.formats.first()) {
            (Some(choices), _) => one_of_names(choices),
            (None, Some(format)) => format.wording.into(),
            (None, None) => noun(JsonType::String).into(),
        },
        Kind::Array(rule) if rule.positional.is_some() => {
            format!("an array of {}", count(rule.count, "item"))
        }
        Kind::Array(_) => noun(JsonType::Array).into(),
        Kind::Object(rule) if rule.pair.is_some() => {
            r#"an object, or an array of {"key", "value"} objects"#.into()
        }
        Kind::Object(_) => noun(JsonType::Object).into(),
        Kind::Union(union) => {
            let mut seen = Vec::new();
            let options =
                JsonType::ALL
                    .into_iter()
                    .filter_map(|json_type| match union.route(json_type) {
                        Route::Refuse => None,
                        Route::One(branch) if seen.contains(branch) => None,
                        Route::One(branch) => {
                            seen.push(*branch);
                            Some(expected(model, *branch))
                        }
                        Route::Tagged(key, _) => {
                            Some(format!("an object with the field {}", Echo(key)))
                        }
                        _ => Some(noun(json_type).into()),
                    });
            options.collect::<Vec<_>>().join(" or ")
        }
    }
}

/// The rule for a number. The type's own limits are named only if `got` is past them.
pub(crate) fn number(rule: &NumberRule, got: Option<Number>) -> String {
    if let Some(choices) = &rule.choices {
        return one_of(&mut choices.iter().map(ToString::to_string));
    }
    let past_width = got.is_some_and(|got| !rule.width.contains(&got));
    let or_width = |bound: Option<Bound>, &value| {
        bound.or(past_width.then_some(Bound {
            value,
            exclusive: false,
        }))
    };
    let mut words = String::from(if rule.integer {
        "an integer"
    } else {
        "a number"
    });
    if let Some(range) = range(
        or_width(rule.min, rule.width.start()),
        or_width(rule.max, rule.width.end()),
    ) {
        let _ = write!(
            words,
            "{} {range}",
            if range.starts_with("at ") { " of" } else { "" }
        );
    }
    for &step in &rule.steps {
        let _ = write!(words, ", {}", multiple_of(step));
    }
    words + if rule.nonzero { ", not 0" } else { "" }
}

pub(super) fn range(min: Option<Bound>, max: Option<Bound>) -> Option<String> {
    let low = min.map(|min| {
        format!(
            "{} {}",
            if min.exclusive { "above" } else { "at least" },
            min.value
        )
    });
    let high = max.map(|max| {
        format!(
            "{} {}",
            if max.exclusive { "below" } else { "at most" },
            max.value
        )
    });
    match (min.zip(max), low, high) {
        (Some((min, max)), ..) if !min.exclusive && !max.exclusive => {
            Some(format!("from {} to {}", min.value, max.value))
        }
        (_, Some(low), Some(high)) => Some(format!("{low} and {high}")),
        (_, low, high) => low.or(high),
    }
}

/// A sentence for a description. It has no full stop, which would read as a part of the pattern.
pub(super) fn pattern_note(source: &str) -> String {
    format!("Pattern: {source}")
}

pub(super) fn multiple_of(step: Number) -> String {
    format!("a multiple of {step}")
}

/// Such as "1 to 8 characters".
pub(crate) fn count(count: Count, unit: &str) -> String {
    match count {
        Count { min, max } if min == max => format!("exactly {}", amount(max, unit)),
        Count {
            min,
            max: usize::MAX,
        } => format!("at least {}", amount(min, unit)),
        Count { min: 0, max } => format!("at most {}", amount(max, unit)),
        Count { min, max } => format!("{min} to {}", amount(max, unit)),
    }
}

pub(crate) fn amount(count: usize, unit: &str) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn one_of_names(names: &Names) -> String {
    one_of(&mut names.iter().map(|name| Echo(name).to_string()))
}

pub(crate) fn one_of(options: &mut dyn ExactSizeIterator<Item = String>) -> String {
    let lead = if options.len() == 1 { "" } else { "one of " };
    format!("{lead}{}", list(options))
}

pub(crate) fn list(options: &mut dyn ExactSizeIterator<Item = impl Display>) -> String {
    let mut words = String::new();
    while words.len() < LIST_BYTES
        && let Some(option) = options.next()
    {
        let _ = write!(
            words,
            "{}{}",
            if words.is_empty() { "" } else { ", " },
            shorten(&option.to_string(), LIST_BYTES)
        );
    }
    if options.len() > 0 {
        let _ = write!(words, " and {} more", options.len());
    }
    words
}
