//! Measuring a parameter's printed text, which shows whether a map or a set has lost a member.

use std::fmt::Debug;

use serde::Serialize;

use super::TypeOf;

pub type Measure<T> = fn(&T) -> usize;

pub trait Printed<T> {
    fn __tool_measure(&self) -> Option<Measure<T>>;
}

impl<T: Debug> Printed<T> for &&TypeOf<T> {
    fn __tool_measure(&self) -> Option<Measure<T>> {
        Some(|value| format!("{value:?}").len())
    }
}

impl<T: Serialize> Printed<T> for &TypeOf<T> {
    fn __tool_measure(&self) -> Option<Measure<T>> {
        Some(|value| serde_json::to_vec(value).map_or(0, |json| json.len()))
    }
}

impl<T> Printed<T> for TypeOf<T> {
    fn __tool_measure(&self) -> Option<Measure<T>> {
        None
    }
}
