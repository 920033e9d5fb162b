//! The tool whose parameters are the type to extract. Its calls are validated, and never run.

use std::marker::PhantomData;
use std::sync::Arc;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use crate::arguments::Arguments;
use crate::dispatch::{Handler, Method, Options, Start};
use crate::schema::Parameter;
use crate::{Call, DefinitionError, Registry, Tool, ToolError};

pub(super) const NAME: &str = "submit";
const DESCRIPTION: &str = "Submit the data that was asked for. Call this once, with all of it.";

pub(super) struct Submit<T, C> {
    /// The runner's limits and leniency around this one tool.
    pub(super) registry: Registry<C>,
    /// Arguments are an object, so a type that is not a struct travels in one.
    is_wrapped: bool,
    value: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned + JsonSchema, C> Submit<T, C> {
    /// The first form that `T` fits, with strict mode preferred to a plain shape.
    pub(super) fn new(runners: &Registry<C>) -> Result<Self, DefinitionError> {
        let form = |strict, is_wrapped| {
            let tool = Self::define(strict, is_wrapped);
            runners.with_tools(vec![tool]).map(|registry| Self {
                registry,
                is_wrapped,
                value: PhantomData,
            })
        };
        form(true, false)
            .or_else(|_| form(true, true))
            .or_else(|_| form(false, false))
            .or_else(|_| form(false, true))
    }

    fn define(strict: bool, is_wrapped: bool) -> Tool<C> {
        let mut parameter = Parameter::new("value", SchemaGenerator::subschema_for::<T>);
        if !is_wrapped {
            parameter.flatten();
        }
        let options = Options {
            strict,
            ..Options::DEFAULT
        };
        // The definition asks the type how it reads its schema, and needs a handler that builds it.
        let start: Start<bool, ()> = |&is_wrapped, arguments, _| {
            drop(Self::take(is_wrapped)(arguments));
            None
        };
        let handler = Handler::plain(Method(Arc::new(is_wrapped), start));
        Tool::from_parameters(NAME, DESCRIPTION, options, vec![parameter], handler)
            .without_handler()
    }

    fn take<'a>(is_wrapped: bool) -> fn(&mut Arguments<'a>) -> Option<T> {
        if is_wrapped {
            |arguments| arguments.take(None)
        } else {
            |arguments| arguments.take_flattened(None)
        }
    }

    pub(super) fn parse(&self, call: &Call) -> Result<T, ToolError> {
        let validated = self.registry.validate(call)?;
        validated.build(Self::take(self.is_wrapped))
    }
}
