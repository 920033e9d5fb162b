//! Whether a later variant allows a scalar that breaks a constraint of an earlier one. serde checks no constraint.

use crate::schema::{Count, NumberRule, Pattern, StringRule};

/// Whether every count that `later` allows passes `earlier`.
pub(super) fn covers_count(earlier: Count, later: Count) -> bool {
    earlier.min <= later.min && later.max <= earlier.max
}

/// Whether this may be the rule of a `char`, which enforces its length itself.
pub(super) fn is_char(rule: &StringRule) -> bool {
    rule.length.min == 1 && rule.length.max == 1
}

/// Whether every string that `later` allows has the length and the patterns of `earlier`.
pub(super) fn covers_text(earlier: &StringRule, later: &StringRule) -> bool {
    if let Some(names) = &later.choices {
        return names.iter().all(|name| {
            let mut patterns = earlier.patterns.iter();
            earlier.length.allows(name.chars().count())
                && patterns.all(|one| one.search(name).is_match)
        });
    }
    let is_shared = |own: &Pattern| later.patterns.iter().any(|one| one.source == own.source);
    let covers_length = is_char(earlier) || covers_count(earlier.length, later.length);
    covers_length && earlier.patterns.iter().all(is_shared)
}

/// Whether every string that `later` allows has the names and the formats of `earlier`.
pub(super) fn covers_names(earlier: &StringRule, later: &StringRule) -> bool {
    let has_names = match (&earlier.choices, &later.choices) {
        (Some(own), Some(others)) => others.iter().all(|name| own.find(name).is_some()),
        (own, _) => own.is_none(),
    };
    let mut formats = earlier.formats.iter();
    has_names && formats.all(|own| later.formats.iter().any(|other| own.name == other.name))
}

/// Whether `earlier` allows each number of `later` that its type can be built from, its choices and zero aside.
pub(super) fn covers_number(earlier: &NumberRule, later: &NumberRule) -> bool {
    // An integer refuses what it cannot hold, but an `f32` becomes infinite.
    let overflows = earlier.is_f32() && !later.integer && !later.is_f32();
    let (low, later_low) = (earlier.lowest(), later.lowest());
    let (high, later_high) = (earlier.highest(), later.highest());
    let mut lowest = later_low.value.max(*earlier.width.start());
    if earlier.integer && lowest == 0.into() {
        lowest = 1.into();
    }
    let covers_low =
        low.allows_above(lowest) || (later_low.exclusive && low.value == later_low.value);
    let covers_high = high.allows_below(later_high.value.min(*earlier.width.end()))
        || (later_high.exclusive && high.value == later_high.value);
    let covers_steps = earlier.steps.iter().all(|step| later.steps.contains(step));
    !overflows && covers_low && covers_high && covers_steps
}
