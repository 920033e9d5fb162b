//! The tool whose parameters are the type to extract. Its calls are validated, and never run.

use std::marker::PhantomData;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use crate::arguments::{Arguments, Builder};
use crate::dispatch::{Handler, Options, check_model};
use crate::schema::{Model, Parameter};
use crate::{Call, DefinitionError, Registry, Tool, ToolError};

pub(super) const NAME: &str = "submit";
const DESCRIPTION: &str = "Submit the data that was asked for. Call this once, with all of it.";

pub(super) struct Submit<T, C> {
    /// The runner's limits and leniency around this one tool.
    pub(super) registry: Registry<C>,
    form: Form<T>,
}

impl<T: DeserializeOwned + JsonSchema, C> Submit<T, C> {
    /// The first form that `T` fits, with strict mode preferred to a plain shape.
    pub(super) fn new(runners: &Registry<C>) -> Result<Self, DefinitionError> {
        let form = |strict, is_wrapped| {
            let tool = Self::define(strict, is_wrapped);
            let form = Form::new(is_wrapped);
            let registry = runners.with_tools(vec![tool]);
            registry.map(|registry| Self { registry, form })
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
        let form = Form::<T>::new(is_wrapped);
        let model = Model::from_parameters(vec![parameter]);
        let model = model.and_then(|model| check_model(model, strict, &form));
        Tool::from_model(NAME, DESCRIPTION, model, Handler::external()).with_options(options)
    }

    pub(super) fn parse(&self, call: &Call) -> Result<T, ToolError> {
        let validated = self.registry.validate(call)?;
        validated.build(|arguments| self.form.take(arguments))
    }
}

/// How a `T` stands in the arguments.
struct Form<T> {
    /// Arguments are an object, so a type that is not a struct travels in one.
    is_wrapped: bool,
    value: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Form<T> {
    fn new(is_wrapped: bool) -> Self {
        Self {
            is_wrapped,
            value: PhantomData,
        }
    }

    fn take(&self, arguments: &mut Arguments) -> Option<T> {
        if self.is_wrapped {
            arguments.take(None)
        } else {
            arguments.take_flattened(None)
        }
    }
}

impl<T: DeserializeOwned> Builder for Form<T> {
    fn build<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.take(arguments);
    }
}
