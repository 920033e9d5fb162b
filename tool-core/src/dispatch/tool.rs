//! One tool: its name, its schema, how it may be run, and its handler.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use schemars::{Schema, SchemaGenerator};
use serde_json::Value;

use super::definition::Definition;
use super::{Call, DefinitionError, Finder, Handler, Registry};
use crate::json::RESERVED_PREFIX;
use crate::schema::{Model, SchemaError};

/// A tool's dispatch entry. `C` is the context that the application passes to it. Cloning is cheap.
///
/// `#[tool]` makes one as `my_function::tool()`, and [`Tool::dynamic`] makes one at run time.
pub struct Tool<C = ()> {
    pub(crate) definition: Definition,
    pub(super) handler: Handler<C>,
}

/// What a tool is to its registry.
#[derive(Clone)]
pub(crate) enum Purpose {
    Plain,
    /// It is offered once it is found. This finds it in a registry that has no finder of its own.
    Hidden(Arc<dyn Finder>),
    /// It finds the others. A catalog has one exactly when it has hidden tools, and as its last.
    Search,
    /// It reads the rest of a long result.
    Paging,
    /// Its arguments are a run's answer. They are an object, so a type that is not a struct is wrapped in one.
    Output {
        type_name: &'static str,
        is_wrapped: bool,
    },
}

/// The function that gives a type's schema.
pub type SchemaFn = fn(&mut SchemaGenerator) -> Schema;

/// The options of `#[tool(..)]`, and what it reads from the function's signature.
#[derive(Clone, Copy, Debug)]
#[expect(
    missing_docs,
    clippy::struct_excessive_bools,
    reason = "each field is the option of the same name"
)]
pub struct Options {
    pub read_only: bool,
    pub idempotent: bool,
    pub destructive: Option<bool>,
    pub confirm: bool,
    pub once: bool,
    pub ends_run: bool,
    pub strict: bool,
    pub show_errors: bool,
    pub timeout: Option<Duration>,
    /// Whether it is a plain `fn`, which holds its thread until it returns.
    pub blocking: bool,
    /// The schema of the return type, if it has one and is sent as JSON.
    pub output_schema: Option<SchemaFn>,
}

impl Options {
    /// No options.
    pub const DEFAULT: Self = Self {
        read_only: false,
        idempotent: false,
        destructive: None,
        confirm: false,
        once: false,
        ends_run: false,
        strict: true,
        show_errors: false,
        timeout: None,
        blocking: false,
        output_schema: None,
    };
}

impl Tool {
    /// Its parameters in plain JSON Schema, with no provider's restrictions. A tool with a context has this method too.
    pub fn schema(&self) -> Value {
        self.definition.schema()
    }

    /// The same tool, for a registry with any context. A `#[tool]` function needs no such step.
    pub fn for_context<C>(self) -> Tool<C> {
        Tool {
            definition: self.definition,
            handler: self.handler.for_context(),
        }
    }
}

impl<C> Tool<C> {
    pub(crate) fn with_options(mut self, options: Options) -> Self {
        self.definition.options = options;
        self
    }

    pub(crate) fn from_model(
        name: &str,
        description: &str,
        model: Result<Model, SchemaError>,
        handler: Handler<C>,
    ) -> Self {
        Self {
            definition: Definition::new(name, description, model),
            handler,
        }
    }

    pub(crate) fn check(&self) -> Result<(), DefinitionError> {
        self.definition.check()?;
        self.check_examples()?;
        if self.options.once && self.is_external() {
            let message = "an external tool does not run here, so `once` cannot hold for it";
            return Err(DefinitionError::new(&self.name, message));
        }
        if (self.options.once || self.options.confirm)
            && let Some((path, advice)) =
                crate::arguments::hidden_default(self.model(), &self.handler)
        {
            return Err(DefinitionError::new(&self.name, advice).at(&path));
        }
        Ok(())
    }

    /// Each example must pass as a call would, so that it never teaches the model a call that is refused.
    fn check_examples(&self) -> Result<(), DefinitionError> {
        if self.examples.is_empty() {
            return Ok(());
        }
        let mut without_examples = self.clone();
        without_examples.definition.examples = Arc::default();
        let registry = Registry::with_context([without_examples])?;
        for (number, example) in (1..).zip(self.examples()) {
            let call = Call::new("example", &*self.name, example.to_string());
            if call.arguments().contains(RESERVED_PREFIX) {
                let message =
                    format!("example {number} has a name that serde_json keeps for itself");
                return Err(DefinitionError::new(&self.name, &message));
            }
            if let Err(error) = registry.validate(&call) {
                let message =
                    format!("example {number} would be refused as a call; change it. {error}");
                return Err(DefinitionError::new(&self.name, &message));
            }
        }
        Ok(())
    }

    /// The name that the model calls it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the model is told about it.
    pub fn description(&self) -> &str {
        &self.definition.description
    }

    /// Its name for people, if it has one. An MCP client may show it, and the model never sees it.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// Whether it is offered only once the model has [found](crate::Registry::searchable) it.
    pub fn is_hidden(&self) -> bool {
        self.definition.is_hidden()
    }

    /// The arguments that the model is shown as [examples](Self::example).
    pub fn examples(&self) -> &[Value] {
        &self.examples
    }

    /// Whether it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.options.read_only
    }

    /// Whether running it again does no harm, as `read_only` and `idempotent` both say.
    pub fn is_idempotent(&self) -> bool {
        self.options.read_only || self.options.idempotent
    }

    /// Whether it runs only with an approval.
    pub fn needs_confirmation(&self) -> bool {
        self.options.confirm
    }

    /// Whether the application answers its calls, as it does for a [`Tool::external`].
    #[inline]
    pub fn is_external(&self) -> bool {
        self.handler.is_external()
    }

    /// Gives it another name. A registry checks the name.
    #[must_use]
    pub fn renamed(mut self, name: &str) -> Self {
        self.definition.name = name.into();
        self
    }

    /// Gives it another description. A registry refuses an empty one.
    #[must_use]
    pub fn described(mut self, description: impl AsRef<str>) -> Self {
        self.definition.description = description.as_ref().trim().into();
        self
    }

    /// As `title` on `#[tool]`: gives it a [name for people](Self::title).
    #[must_use]
    pub fn titled(mut self, title: impl AsRef<str>) -> Self {
        self.definition.title = Some(title.as_ref().into());
        self
    }

    /// As `example` on `#[tool]`: adds arguments that show the model a good call. A registry refuses a tool whose
    /// example is not a valid call.
    #[must_use]
    pub fn example(mut self, arguments: impl Into<Value>) -> Self {
        let mut examples = self.examples().to_vec();
        examples.push(arguments.into());
        self.definition.examples = examples.into();
        self
    }

    /// As `read_only` on `#[tool]`: its calls may overlap, have a deadline, and may be repeated.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.definition.options.read_only = true;
        self
    }

    /// As `idempotent` on `#[tool]`: its calls have a deadline, and may be repeated.
    #[must_use]
    pub fn idempotent(mut self) -> Self {
        self.definition.options.idempotent = true;
        self
    }

    /// As `destructive = false` on `#[tool]`: tells an MCP client whether it may delete or overwrite, or only adds.
    /// Clients assume the worst of a tool that is not `read_only`. No guard depends on it.
    #[must_use]
    pub fn destructive(mut self, is_destructive: bool) -> Self {
        self.definition.options.destructive = Some(is_destructive);
        self
    }

    /// As `confirm` on `#[tool]`: it runs only if the [approver](crate::Registry::approver) allows it.
    #[must_use]
    pub fn confirm(mut self) -> Self {
        self.definition.options.confirm = true;
        self
    }

    /// As `once` on `#[tool]`: it runs at most once for equal arguments in one [scope](crate::Registry::scoped).
    #[must_use]
    pub fn once(mut self) -> Self {
        self.definition.options.once = true;
        self
    }

    /// As `ends_run` on `#[tool]`: its success ends a run, and the later calls of that reply do not start.
    #[must_use]
    pub fn ends_run(mut self) -> Self {
        self.definition.options.ends_run = true;
        self
    }

    /// As `timeout` on `#[tool]`: its future is dropped after this long. A handler that blocks its thread cannot
    /// be stopped.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.definition.options.timeout = Some(timeout);
        self
    }

    pub(crate) fn is_ending(&self) -> bool {
        self.options.ends_run
    }

    /// Whether its calls neither overtake earlier ones of their reply, nor are overtaken.
    pub(super) fn keeps_order(&self) -> bool {
        !self.options.read_only || self.options.ends_run
    }

    pub(crate) fn is_search(&self) -> bool {
        matches!(self.purpose, Purpose::Search)
    }
}

/// Gives `schema` to a tool with a context. That method is not in `impl<C>`, where `f::tool().schema()` would leave `C`
/// unknown.
impl<C> Deref for Tool<C> {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}

impl<C> Clone for Tool<C> {
    fn clone(&self) -> Self {
        Self {
            definition: self.definition.clone(),
            handler: self.handler.clone(),
        }
    }
}

impl<C> fmt::Debug for Tool<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool")
            .field("name", &self.name)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
