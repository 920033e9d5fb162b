//! Whether serde has used the value of each field.

use std::sync::atomic::{AtomicU8, Ordering};

use super::Audit;
use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::problem::pointer_step;
use crate::arguments::typed::deserialize::UNREAD;
use crate::arguments::typed::failures::{Cause, Failure};
use crate::arguments::typed::probe::{Comparison, Extent};
use crate::schema::FieldId;
use crate::text::Echo;

/// What probes have shown of how serde uses each of a model's fields. Most fields are probed once in a process.
#[derive(Debug, Default)]
pub(crate) struct FieldUses(Box<[AtomicU8]>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum FieldUse {
    Unknown,
    /// If its value is bad, the whole build fails.
    Essential,
    /// If its value is bad, serde goes on with `None` or with another variant.
    Dispensable,
}

impl FieldUses {
    pub(crate) fn new(fields: usize) -> Self {
        Self((0..fields).map(|_| AtomicU8::new(0)).collect())
    }

    fn get(&self, field: FieldId) -> FieldUse {
        let all = [
            FieldUse::Unknown,
            FieldUse::Essential,
            FieldUse::Dispensable,
        ];
        all[usize::from(self.0[field].load(Ordering::Relaxed))]
    }

    #[inline]
    pub(super) fn is_known(&self, field: FieldId) -> bool {
        self.0[field].load(Ordering::Relaxed) != FieldUse::Unknown as u8
    }

    fn set(&self, field: FieldId, usage: FieldUse) {
        self.0[field].store(usage as u8, Ordering::Relaxed);
    }
}

impl Audit<'_, '_> {
    /// Makes sure that serde has used each field of an object.
    pub(super) fn check_fields(&mut self, object: Cursor) -> Result<(), Problem> {
        let region = self.region_of(object.at);
        let has_surplus = region.is_some_and(|index| self.regions[index].surplus > 0);
        let failures = region.map_or(&[][..], |index| self.regions[index].failures);
        // Which fields serde can use depends on the keys alone, unless it has refused a value.
        let is_new_shape = !failures.is_empty() && {
            let keys = object.heads().filter_map(Cursor::field).collect();
            let shape = (keys, failures.len());
            self.probed_shapes.get_or_insert_default().insert(shape)
        };
        let uses = &object.model().declared.field_uses;
        let mut unexplained = None;
        for (key, value) in object.entries() {
            // A null says nothing that could be lost, and poison is a decoy.
            let Some(field) = key
                .field()
                .filter(|_| !value.is_null() && !value.is_poison())
            else {
                continue;
            };
            let needs_probe = match uses.get(field) {
                FieldUse::Unknown => true,
                FieldUse::Essential => has_surplus,
                FieldUse::Dispensable => has_surplus || is_new_shape,
            };
            if !needs_probe {
                continue;
            }
            if let Some(usage) = self.use_of(key)? {
                // A field that serde can do without in one object is not made essential by another.
                if uses.get(field) != FieldUse::Dispensable {
                    uses.set(field, usage);
                }
            } else if let Some(problem) = self.explain_loss(object, key)? {
                return Err(problem);
            } else {
                unexplained.get_or_insert(value.at);
            }
        }
        let Some(at) = unexplained else {
            return Ok(());
        };
        let refusal = failures.iter().rev().find_map(Failure::value_message);
        let message = refusal.filter(|_| has_surplus).unwrap_or(UNREAD);
        Err(Problem::new(self.root.path_to(at), &message))
    }

    /// How serde uses this key's value, if it does.
    fn use_of(&mut self, key: Cursor) -> Result<Option<FieldUse>, Problem> {
        // Pruning can itself make a type fail, or change its variant.
        for extent in [Extent::Pruned, Extent::Whole] {
            let replaced = self.prober.compare(key.next().at, extent)?;
            if extent == Extent::Pruned && replaced.plain.result.is_err() {
                continue;
            }
            let mut usage = use_shown_by(&replaced);
            // Replacing a value also takes away the errors that serde discards inside it.
            if usage.is_none() {
                let repeated = self.prober.compare_repeated(key, extent)?;
                let mut failures = repeated.poisoned.failures().iter();
                if failures.any(|failure| failure.cause == Cause::RepeatedField) {
                    usage = use_shown_by(&repeated);
                }
            }
            if usage.is_some() {
                return Ok(usage);
            }
        }
        Ok(None)
    }

    /// Poison takes the place of the error that made serde drop the value, which shows what that error was.
    fn explain_loss(&mut self, object: Cursor, key: Cursor) -> Result<Option<Problem>, Problem> {
        let loss = self.prober.compare(key.next().at, Extent::Whole)?;
        let is_missing = |cause: &Cause| matches!(cause, Cause::MissingField(_));
        if let Some(Cause::MissingField(name)) = loss.vanished(is_missing)
            && object
                .object_rule()
                .is_some_and(|rule| rule.names.find(name).is_some())
        {
            let path = self.root.path_to(object.at) + &pointer_step(name);
            let message = format!(
                "missing field; it is needed together with {}",
                Echo(&key.key())
            );
            return Ok(Some(Problem::new(path, &message)));
        }
        Ok(match loss.vanished(Cause::is_value) {
            Some(Cause::Value(message)) => Some(Problem::new(self.root.path_to(key.at), message)),
            _ => None,
        })
    }
}

/// A value that is used turns a success into a failure when it is poisoned: of the build, or of a part of it.
fn use_shown_by(comparison: &Comparison) -> Option<FieldUse> {
    let Comparison { plain, poisoned } = comparison;
    if poisoned.result.is_err() {
        Some(FieldUse::Essential)
    } else if poisoned.failures().len() > plain.failures().len() {
        Some(FieldUse::Dispensable)
    } else {
        None
    }
}
