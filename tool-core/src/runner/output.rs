//! Tools whose arguments are a run's answer.

use std::any::type_name;
use std::sync::Arc;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::inbox::Inbox;
use crate::arguments::{Arguments, OwnedChecked};
use crate::dispatch::{Handler, Launch, Method, Options, Purpose, Running, check_model};
use crate::schema::{Model, Parameter};
use crate::{Content, Tool};

/// How a type stands in an output tool's arguments.
#[derive(Clone, Copy, Debug)]
struct Shape {
    type_name: &'static str,
    /// Arguments are an object, so a type that is not a struct travels in one.
    is_wrapped: bool,
}

/// The arguments that an output tool ran with.
#[derive(Debug)]
pub(super) struct Submitted {
    shape: Shape,
    arguments: OwnedChecked,
}

impl<C> Tool<C> {
    /// A tool that [ends the run](Self::ends_run), and whose arguments are the answer: a `T`, which
    /// [`Report::output`](super::Report::output) gives.
    ///
    /// While one is offered, a reply in prose is corrected, and text that is one JSON object is taken for a call.
    /// Several are a choice. A registry refuses the tool if `T` cannot be described.
    ///
    /// ```
    /// use tool_core::{Registry, Tool};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Finding {
    ///     summary: String,
    /// }
    ///
    /// let registry = Registry::new([Tool::output::<Finding>("submit", "Gives the finding.")])?;
    /// # Ok::<(), tool_core::DefinitionError>(())
    /// ```
    pub fn output<T: DeserializeOwned + JsonSchema>(
        name: &str,
        description: impl AsRef<str>,
    ) -> Self {
        let define = |strict: bool, is_wrapped: bool| {
            let mut parameter = Parameter::new("value", SchemaGenerator::subschema_for::<T>);
            if !is_wrapped {
                parameter.flatten();
            }
            let shape = Shape {
                type_name: type_name::<T>(),
                is_wrapped,
            };
            let handler = Handler::plain(Method(Arc::new(shape), submit::<T>));
            let model = Model::from_parameters(vec![parameter]);
            let model = model.and_then(|model| check_model(model, strict, &handler));
            (model, handler, strict)
        };
        // Strict mode is worth more than a plain shape.
        let forms = [(true, false), (true, true), (false, false)];
        let mut defined = forms
            .into_iter()
            .map(|(strict, is_wrapped)| define(strict, is_wrapped));
        let fitting = defined.find(|(model, ..)| model.is_ok());
        let (model, handler, strict) = fitting.unwrap_or_else(|| define(false, true));

        let options = Options {
            strict,
            read_only: true,
            ends_run: true,
            ..Options::DEFAULT
        };
        let mut tool =
            Self::from_model(name, description.as_ref(), model, handler).with_options(options);
        tool.purpose = Purpose::Output;
        tool
    }

    pub(super) fn is_output(&self) -> bool {
        matches!(self.purpose, Purpose::Output)
    }
}

/// The handler of an output tool. It hands the arguments to the run, since the `T` need not be `Send` or `Clone`.
fn submit<'a, T: DeserializeOwned>(
    shape: &'a Shape,
    arguments: &mut Arguments<'a>,
    launch: Launch<'_, '_, 'a, ()>,
) -> Option<Running<'a>> {
    shape.take::<T>(arguments)?;
    let submitted = Submitted {
        shape: *shape,
        arguments: arguments.copy(),
    };
    launch.with(|invocation, ()| {
        if let Some(inbox) = Inbox::of(&invocation.info()) {
            inbox.submit(submitted);
        }
        invocation.finish(Ok(Content::text("Received.")))
    })
}

impl Shape {
    fn take<T: DeserializeOwned>(self, arguments: &mut Arguments<'_>) -> Option<T> {
        if self.is_wrapped {
            arguments.take(None)
        } else {
            arguments.take_flattened(None)
        }
    }
}

impl Submitted {
    /// The value, if `T` is the tool's type. Another tool's type may well fit the same arguments.
    pub(super) fn build<T: DeserializeOwned>(&self, model: &Model) -> Option<T> {
        let is_its_type =
            [self.shape.type_name, type_name::<serde_json::Value>()].contains(&type_name::<T>());
        let mut arguments = Arguments::new(self.arguments.checked(model));
        is_its_type.then(|| self.shape.take(&mut arguments))?
    }
}
