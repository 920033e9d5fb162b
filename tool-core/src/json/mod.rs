//! Reading JSON text without building a `Value`, so that numbers keep their digits and objects their order.

mod error;
pub(crate) mod escapes;
pub(crate) mod raw;
mod scalars;
mod scanner;

pub(crate) use error::SyntaxError;
pub(crate) use scalars::{Text, plain_integer, plain_string, string, string_into};
pub(crate) use scanner::Scanner;
