//! Serializing a parameter if its type allows that, which shows what a null in a `once` call means.

use serde::Serialize;

use super::TypeOf;
use crate::arguments::Outline;
pub use crate::arguments::Writer;

pub trait Writable<T> {
    fn __tool_writer(&self) -> Option<Writer<T>>;
}

impl<T: Serialize> Writable<T> for &TypeOf<T> {
    fn __tool_writer(&self) -> Option<Writer<T>> {
        Some(Outline::of)
    }
}

impl<T> Writable<T> for TypeOf<T> {
    fn __tool_writer(&self) -> Option<Writer<T>> {
        None
    }
}
