//! Tools whose arguments are a run's answer.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::inbox::Inbox;
use crate::arguments::{Arguments, OwnedChecked};
use crate::dispatch::{Handler, Launch, Method, Options, Purpose, Running, check_model};
use crate::schema::{Model, Parameter};
use crate::{Call, Content, Registry, Tool, ToolError};

/// The arguments of the output tool that ended a run. The `T` is not kept, since it need not be `Send` or `Clone`.
pub(super) struct Output {
    type_name: &'static str,
    is_wrapped: bool,
    model: Arc<Model>,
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
            let handler = Handler::plain(Method(Arc::new(is_wrapped), submit::<T>));
            let model = Model::from_parameters(vec![parameter]);
            let model = model.and_then(|model| check_model(model, strict, &handler));
            (model, handler, strict, is_wrapped)
        };
        // Strict mode is worth more than a plain shape.
        let forms = [(true, false), (true, true), (false, false)];
        let mut defined = forms
            .into_iter()
            .map(|(strict, is_wrapped)| define(strict, is_wrapped));
        let fitting = defined.find(|(model, ..)| model.is_ok());
        let (model, handler, strict, is_wrapped) = fitting.unwrap_or_else(|| define(false, true));

        let options = Options {
            strict,
            read_only: true,
            ends_run: true,
            ..Options::DEFAULT
        };
        let mut tool =
            Self::from_model(name, description.as_ref(), model, handler).with_options(options);
        tool.definition.purpose = Purpose::Output {
            type_name: type_name::<T>(),
            is_wrapped,
        };
        tool
    }

    pub(super) fn is_output(&self) -> bool {
        matches!(self.purpose, Purpose::Output { .. })
    }
}

/// The handler of an output tool. It tells the run of its call, which middleware or an approver may have changed.
fn submit<'a, T: DeserializeOwned>(
    is_wrapped: &'a bool,
    arguments: &mut Arguments<'a>,
    launch: Launch<'_, '_, 'a, ()>,
) -> Option<Running<'a>> {
    take::<T>(arguments, *is_wrapped)?;
    launch.with(|invocation, ()| {
        if let Some(inbox) = Inbox::of(&invocation.info()) {
            inbox.submit(invocation.call().clone());
        }
        invocation.finish(Ok(Content::text("Received.")))
    })
}

fn take<T: DeserializeOwned>(arguments: &mut Arguments<'_>, is_wrapped: bool) -> Option<T> {
    if is_wrapped {
        arguments.take(None)
    } else {
        arguments.take_flattened(None)
    }
}

impl Output {
    /// The answer that a call gives, if it is to an output tool.
    pub(super) fn of<C>(call: &Call, registry: &Registry<C>) -> Result<Option<Self>, ToolError> {
        let Some(&Purpose::Output {
            type_name,
            is_wrapped,
        }) = registry.find(call.name()).map(|tool| &tool.purpose)
        else {
            return Ok(None);
        };
        let validated = registry.validate(call)?;
        Ok(Some(Self {
            type_name,
            is_wrapped,
            model: validated.tool().definition.model.clone(),
            arguments: validated.shown().copy(),
        }))
    }

    /// The value, if `T` is the tool's type. Another tool's type may well fit the same arguments.
    pub(super) fn build<T: DeserializeOwned>(&self) -> Option<T> {
        let is_its_type = [self.type_name, type_name::<Value>()].contains(&type_name::<T>());
        let mut arguments = Arguments::new(self.arguments.checked(&self.model));
        is_its_type.then(|| take(&mut arguments, self.is_wrapped))?
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.type_name)
    }
}
