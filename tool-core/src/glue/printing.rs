//! Measuring a parameter's printed text, which shows whether a map or a set has lost a member, and what a null means.

use std::fmt::Debug;

use serde::Serialize;

use super::TypeOf;
use crate::dispatch::output;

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
        Some(output::measure)
    }
}

impl<T> Printed<T> for TypeOf<T> {
    fn __tool_measure(&self) -> Option<Measure<T>> {
        None
    }
}
