//! From a call to a validated call, which is the only thing that can run.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::catalog::unknown_tool;
use super::supervise::catch;
use super::{Call, ErrorKind, Invocation, Limits, Registry, Running, Standing, Tool, ToolError};
use crate::arguments::{
    self, Arguments, Document, PooledTape, Problem, Refusal, Repair, RepairKind,
};
use crate::schema::wording;

/// A call whose tool is registered and whose arguments fit its schema. Nothing has run yet.
pub struct Validated<'r, C = ()> {
    pub(super) registry: &'r Registry<C>,
    pub(super) tool: &'r Tool<C>,
    pub(super) call: Cow<'r, Call>,
    tape: PooledTape,
}

impl<C> Registry<C> {
    /// Checks a call without running it: the schema, each type's `Deserialize`, and the `validate` functions.
    ///
    /// # Errors
    ///
    /// The error that [`dispatch`](Registry::dispatch) would give the model.
    pub fn validate(&self, call: &Call) -> Result<Validated<'_, C>, ToolError> {
        let checked = self.read(Cow::Owned(call.clone()));
        let checked =
            checked.and_then(|validated| validated.start(None).map(drop).map(|()| validated));
        checked.map_err(|mut error| {
            error.render(self.guards.limits.max_error_bytes);
            error
        })
    }

    /// The first half of validation, in which no user code runs. [`Validated::start`] is the second.
    #[inline]
    pub(super) fn read<'r>(&'r self, call: Cow<'r, Call>) -> Result<Validated<'r, C>, ToolError> {
        let (limits, lenient, name) = (&self.guards.limits, self.guards.lenient, call.name());
        if call.standing() != Standing::Whole {
            return Err(not_whole(call.standing()));
        }
        let tool = self
            .catalog
            .find(name, lenient)
            .ok_or_else(|| unknown_tool(&self.catalog.names, name))?;
        if call.arguments().len() > limits.max_argument_bytes {
            return Err(too_long(call.arguments().len(), limits));
        }
        let mut tape = PooledTape::take();
        arguments::read(
            tool.model(),
            call.arguments(),
            limits.settings(lenient),
            &mut tape,
        )
        .map_err(|refusal| refused(refusal, tool.name(), limits))?;
        if lenient && name != tool.name() {
            tape.repairs.insert(
                0,
                Repair {
                    path: String::new(),
                    kind: RepairKind::ToolName,
                },
            );
        }
        Ok(Validated {
            registry: self,
            tool,
            call,
            tape,
        })
    }
}

impl<C> Validated<'_, C> {
    /// The call as the model wrote it.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The tool that will run. Decide by its name: a lenient registry may have repaired the call's.
    pub fn tool(&self) -> &Tool<C> {
        self.tool
    }

    /// The arguments after any repairs, with maps as objects and tuples as arrays. Defaults are not filled in.
    /// A `Value` rounds an integer past 64 bits; [`parse`](Self::parse) does not.
    pub fn arguments(&self) -> Value {
        self.document().to_value()
    }

    /// The arguments as a type of your own, such as a struct with the one field that a policy cares about.
    ///
    /// # Errors
    ///
    /// `invalid_arguments`, with the path at which `T` could not be built.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ToolError> {
        let mut arguments = Arguments::new(self.document());
        let parsed = catch(|| arguments.whole())?;
        parsed.ok_or_else(|| invalid(arguments.problems, self.tool.name(), self.limits()))
    }

    /// What a lenient registry repaired.
    pub fn repairs(&self) -> &[Repair] {
        &self.tape.repairs
    }

    #[inline]
    pub(super) fn limits(&self) -> &Limits {
        &self.registry.guards.limits
    }

    #[inline]
    pub(super) fn document(&self) -> Document<'_> {
        Document {
            model: self.tool.model(),
            input: self.call.arguments(),
            tape: &self.tape,
        }
    }

    /// Builds the typed arguments and, given a context, the handler's future.
    #[inline]
    pub(super) fn start<'a>(
        &'a self,
        context: Option<&'a C>,
    ) -> Result<Option<Running<'a>>, ToolError> {
        let mut invocation = Invocation {
            arguments: Arguments::new(self.document()),
            max_result_bytes: self.limits().max_result_bytes,
            call: &self.call,
            tool: self.tool.name(),
            scope: self.registry.scope.as_deref(),
        };
        let running = catch(|| self.tool.handler.start(&mut invocation, context))?;
        let problems = invocation.arguments.problems;
        if problems.is_empty() {
            Ok(running)
        } else {
            Err(invalid(problems, self.tool.name(), self.limits()))
        }
    }
}

impl<C> fmt::Debug for Validated<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Validated")
            .field("tool", &self.tool.name())
            .field("call", &self.call)
            .finish_non_exhaustive()
    }
}

#[cold]
fn not_whole(standing: Standing) -> ToolError {
    if standing == Standing::Blocked {
        return ToolError::denied(
            "The provider withheld the reply that held this call, so it did not run.",
        );
    }
    let message = "The reply hit its token limit in this call, so it did not run. Call again, with less in one call.";
    ToolError::new(ErrorKind::Truncated, message)
}

#[cold]
fn too_long(bytes: usize, limits: &Limits) -> ToolError {
    let message = format!(
        "The arguments are {bytes} bytes, and at most {} are allowed. Send less.",
        limits.max_argument_bytes
    );
    ToolError::new(ErrorKind::TooLarge, message)
}

#[cold]
fn refused(refusal: Refusal, tool: &str, limits: &Limits) -> ToolError {
    let (kind, what) = match refusal {
        Refusal::Problems(problems) => return invalid(problems, tool, limits),
        Refusal::InvalidJson(why) => (
            ErrorKind::InvalidJson,
            format!("are not valid JSON ({why}). Send one JSON object"),
        ),
        Refusal::Truncated => (ErrorKind::Truncated, "end early. Send them whole".into()),
        Refusal::TooDeep => (
            ErrorKind::TooLarge,
            format!("nest deeper than {} levels. Flatten them", limits.max_depth),
        ),
        Refusal::TooCostly => (
            ErrorKind::TooLarge,
            "take too long to check. Send less".into(),
        ),
    };
    ToolError::new(kind, format!("The arguments {what} and call {tool} again."))
}

#[cold]
fn invalid(mut problems: Vec<Problem>, tool: &str, limits: &Limits) -> ToolError {
    let at_least = if problems.len() > limits.max_problems {
        "at least "
    } else {
        ""
    };
    let message = format!(
        "Fix {at_least}{} and call {tool} again.",
        wording::amount(problems.len(), "problem")
    );
    problems.truncate(limits.max_problems);
    ToolError::new(ErrorKind::InvalidArguments, message).with_problems(problems)
}
