//! Rules in words. Problems use them, and so do descriptions where a dialect refuses a keyword.

use std::fmt::{Display, Write as _};

use super::number::NumberBound;
use super::{Count, JsonType, Kind, Model, Names, NodeId, Number, NumberRule, Routing, Union};
use crate::text::{Echo, shorten};

/// How many bytes of allowed values a message lists.
const LIST_BYTES: usize = 400;

pub(crate) fn noun(json_type: JsonType) -> &'static str {
    match json_type {
        JsonType::String => "a string",
        JsonType::Number => "a number",
        JsonType::Bool => "true or false",
        JsonType::Array => "an array",
        JsonType::Object => "an object",
        JsonType::Null => "null",
    }
}

/// Completes "expected ..".
pub(crate) fn expected(model: &Model, node: NodeId) -> String {
    match model.kind(node) {
        Kind::Any(_) => "any value".into(),
        Kind::Never => "no value here".into(),
        Kind::Null => "null".into(),
        Kind::Bool(Some(only)) => only.to_string(),
        Kind::Bool(None) => noun(JsonType::Bool).into(),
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
        Kind::Object(rule) if !rule.fields.is_empty() => {
            let noun = if rule.fields.len() == 1 {
                "field"
            } else {
                "fields"
            };
            format!("an object with the {noun} {}", list(&mut rule.names.iter()))
        }
        Kind::Object(_) => noun(JsonType::Object).into(),
        Kind::Union(union) => alternatives(model, union),
    }
}

fn alternatives(model: &Model, union: &Union) -> String {
    let mut named = Vec::new();
    let mut options = Vec::new();
    for json_type in JsonType::ALL {
        match union.route(json_type) {
            Routing::Refuse => {}
            Routing::One(branch) if named.contains(branch) => {}
            Routing::One(branch) => {
                named.push(*branch);
                options.push(expected(model, *branch));
            }
            Routing::Tagged(tag, _) => {
                options.push(format!("an object with the field {}", Echo(tag)));
            }
            Routing::Keyed(_) | Routing::Try(_) => options.push(noun(json_type).into()),
        }
    }
    options.join(" or ")
}

/// The rule for a number. The type's own limits are named only if `got` is past them.
pub(crate) fn number(rule: &NumberRule, got: Option<Number>) -> String {
    if let Some(choices) = &rule.choices {
        return one_of(&mut choices.iter().map(ToString::to_string));
    }
    let is_past_width = got.is_some_and(|got| !rule.width.contains(&got));
    let bounds = if is_past_width {
        range(Some(rule.lowest()), Some(rule.highest()))
    } else {
        range(rule.min, rule.max)
    };

    let mut words = String::from(if rule.integer {
        "an integer"
    } else {
        "a number"
    });
    if let Some(bounds) = bounds {
        words += if bounds.starts_with("at ") {
            " of "
        } else {
            " "
        };
        words += &bounds;
    }
    for &step in &rule.steps {
        words += ", ";
        words += &multiple_of(step);
    }
    if rule.nonzero {
        words += ", not 0";
    }
    words
}

/// Such as "from 1 to 14" or "above 0".
pub(super) fn range(min: Option<NumberBound>, max: Option<NumberBound>) -> Option<String> {
    let side = |bound: NumberBound, inclusive: &str, exclusive: &str| {
        let lead = if bound.exclusive {
            exclusive
        } else {
            inclusive
        };
        format!("{lead} {}", bound.value)
    };
    let low = |min| side(min, "at least", "above");
    let high = |max| side(max, "at most", "below");
    Some(match (min, max) {
        (Some(min), Some(max)) if !min.exclusive && !max.exclusive => {
            format!("from {} to {}", min.value, max.value)
        }
        (Some(min), Some(max)) => format!("{} and {}", low(min), high(max)),
        (Some(min), None) => low(min),
        (None, Some(max)) => high(max),
        (None, None) => return None,
    })
}

/// A sentence for a description. It has no full stop, which would read as a part of the pattern.
pub(super) fn pattern_note(source: &str) -> String {
    format!("Pattern: {source}")
}

/// A sentence for a description, about a format that is not checked.
pub(super) fn format_note(name: &str) -> String {
    format!("Format: {name}.")
}

/// Words for a description, in place of an `enum`. Unlike a problem, they list every value.
pub(super) fn all_choices(choices: &str) -> String {
    format!("one of {choices}")
}

pub(super) fn multiple_of(step: Number) -> String {
    format!("a multiple of {step}")
}

/// Such as "1 to 8 characters".
pub(crate) fn count(count: Count, unit: &str) -> String {
    let Count { min, max } = count;
    if min == max {
        format!("exactly {}", amount(max, unit))
    } else if max == usize::MAX {
        format!("at least {}", amount(min, unit))
    } else if min == 0 {
        format!("at most {}", amount(max, unit))
    } else {
        format!("{min} to {}", amount(max, unit))
    }
}

pub(crate) fn amount(count: usize, unit: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {unit}{plural}")
}

pub(crate) fn one_of_names(names: &Names) -> String {
    one_of(&mut names.iter().map(|name| Echo(name).to_string()))
}

pub(crate) fn one_of(options: &mut dyn ExactSizeIterator<Item = String>) -> String {
    let lead = if options.len() == 1 { "" } else { "one of " };
    format!("{lead}{}", list(options))
}

/// The first options, and how many more there are.
pub(crate) fn list(options: &mut dyn ExactSizeIterator<Item = impl Display>) -> String {
    let mut words = String::new();
    while words.len() < LIST_BYTES
        && let Some(option) = options.next()
    {
        if !words.is_empty() {
            words += ", ";
        }
        words += &shorten(&option.to_string(), LIST_BYTES);
    }
    if options.len() > 0 {
        let _ = write!(words, " and {} more", options.len());
    }
    words
}
