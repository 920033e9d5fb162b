//! From a call to a validated call, which is the only thing that can run.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::{fmt, mem};

use serde::Deserialize;
use serde_json::Value;

use super::handler::CallSource;
use super::path::Dispatch;
use super::supervise::catch;
use super::{
    Call, CallInfo, ErrorKind, Integrity, Invocation, Limits, Outcome, Registry, Running, Tool,
    ToolError,
};
use crate::arguments::{
    self, Arguments, Document, Filled, PooledTape, Problem, Refusal, Repair, RepairKind,
};
use crate::schema::wording;

/// A call whose tool is registered and whose arguments fit its schema. Nothing has run yet.
pub struct Validated<'r, C = ()> {
    pub(super) registry: &'r Registry<C>,
    pub(super) tool: &'r Tool<C>,
    pub(super) call: Cow<'r, Call>,
    tape: PooledTape,
    /// The arguments with their defaults, once somebody has asked to see them. The handler then gets these.
    filled: OnceLock<Option<Box<Filled>>>,
}

impl Validated<'_> {
    /// Runs the call, under the same middleware and guards as [`Registry::dispatch`].
    pub async fn run(self) -> Outcome {
        self.run_with(&()).await
    }
}

impl<'r, C> Validated<'r, C> {
    /// The first half of validation, in which no user code runs. Building the typed arguments is the second.
    #[inline]
    pub(super) fn read(registry: &'r Registry<C>, call: Cow<'r, Call>) -> Result<Self, ToolError> {
        let limits = &registry.settings.limits;
        let lenient = registry.settings.lenient;
        check_integrity(&call)?;
        let Some(tool) = registry.find(call.name()) else {
            return Err(registry.catalog.unknown_tool(call.name()));
        };
        let text = call.arguments();
        if text.len() > limits.max_argument_bytes {
            return Err(too_long(text.len(), limits));
        }
        let mut tape = PooledTape::take();
        arguments::read(tool.model(), text, limits.settings(lenient), &mut tape)
            .map_err(|refusal| refused(refusal, tool.name(), limits))?;
        if lenient && call.name() != tool.name() {
            let repair = Repair {
                path: String::new(),
                kind: RepairKind::ToolName,
            };
            tape.repairs.insert(0, repair);
        }
        Ok(Self {
            registry,
            tool,
            call,
            tape,
            filled: OnceLock::new(),
        })
    }

    /// Like [`run`](Validated::run), with a context.
    pub async fn run_with(self, context: &C) -> Outcome {
        let dispatch = Dispatch {
            validated: Some(&self),
            ..Dispatch::new(self.registry, context, &self.call)
        };
        dispatch.answer().await
    }

    /// The call as the model wrote it, unless middleware or a decision has changed it.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The tool that will run. Decide by its name: a lenient registry may have repaired the call's.
    pub fn tool(&self) -> &Tool<C> {
        self.tool
    }

    /// The arguments that the handler will get: after any repairs, with maps as objects and tuples as arrays,
    /// and with every default that the schema of a `#[tool]` shows.
    /// A `Value` rounds an integer past 64 bits; [`parse`](Self::parse) does not.
    pub fn arguments(&self) -> Value {
        self.with_defaults().to_value()
    }

    /// The same arguments as a type of your own, such as a struct with the one field that a policy cares about.
    ///
    /// # Errors
    ///
    /// `invalid_arguments`, with the path at which `T` could not be built.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ToolError> {
        self.build(Arguments::whole)
    }

    /// Builds a value with one of the methods of [`Arguments`].
    pub(crate) fn build<'a, T>(
        &'a self,
        take: fn(&mut Arguments<'a>) -> Option<T>,
    ) -> Result<T, ToolError> {
        let mut arguments = Arguments::new(self.with_defaults());
        let built = catch(|| take(&mut arguments))?;
        built.ok_or_else(|| invalid(arguments.problems, self.tool.name(), self.limits()))
    }

    /// What a lenient registry repaired.
    pub fn repairs(&self) -> &[Repair] {
        &self.tape.repairs
    }

    #[inline]
    pub(super) fn limits(&self) -> &Limits {
        &self.registry.settings.limits
    }

    /// The arguments as they were sent. Keys are made from these, since a default may differ from call to call.
    #[inline]
    pub(super) fn document(&self) -> Document<'_> {
        Document {
            model: self.tool.model(),
            input: self.call.arguments(),
            tape: &self.tape,
        }
    }

    /// The arguments as they are shown to policies and approvers.
    fn with_defaults(&self) -> Document<'_> {
        self.filled.get_or_init(|| {
            let limits = self.limits();
            // A deferred call is read again from this text, under the same limits.
            let can_run = |filled: Document| {
                filled.input.len() <= limits.max_argument_bytes
                    && self.check_types_of(filled).is_ok()
            };
            let filled = self
                .document()
                .with_defaults(limits.settings(false), &can_run);
            filled.map(Box::new)
        });
        self.for_handler()
    }

    #[inline]
    fn for_handler(&self) -> Document<'_> {
        match self.filled.get() {
            Some(Some(filled)) => filled.document(self.tool.model()),
            _ => self.document(),
        }
    }

    /// The arguments with their defaults, as JSON text that validates to the same values.
    pub(super) fn normalized_arguments(&self) -> String {
        self.with_defaults().normalized()
    }

    /// Builds the typed arguments, only to see whether they can be built.
    pub(super) fn check_types(&self) -> Result<(), ToolError> {
        self.check_types_of(self.document())
    }

    fn check_types_of(&self, document: Document) -> Result<(), ToolError> {
        let mut invocation = self.invocation(document, self);
        if self.tool.options.once {
            invocation.arguments.check_defaults();
        }
        catch(|| self.tool.handler.start(&mut invocation, None))?;
        let problems = invocation.arguments.problems;
        if problems.is_empty() {
            Ok(())
        } else {
            Err(invalid(problems, self.tool.name(), self.limits()))
        }
    }

    /// Builds the typed arguments and calls the handler. This gives its future, or else fills in the outcome.
    #[inline]
    pub(super) fn start<'a>(
        &'a self,
        source: &'a dyn CallSource,
        context: &'a C,
        outcome: &mut Outcome,
    ) -> Option<Running<'a>> {
        let limits = self.limits();
        let mut invocation = self.invocation(self.for_handler(), source);
        let started = catch(|| self.tool.handler.start(&mut invocation, Some(context)));
        let problems = &mut invocation.arguments.problems;
        match started {
            Err(panic) => limits.fail(outcome, panic),
            Ok(Some(running)) if problems.is_empty() => return Some(running),
            Ok(_) => match invocation.result {
                Some(result) => limits.fill(outcome, result),
                None => limits.fail(
                    outcome,
                    invalid(mem::take(problems), self.tool.name(), limits),
                ),
            },
        }
        None
    }

    #[inline]
    fn invocation<'a>(&self, document: Document<'a>, source: &'a dyn CallSource) -> Invocation<'a> {
        Invocation {
            arguments: Arguments::new(document),
            max_result_bytes: self.limits().max_result_bytes,
            source,
            result: None,
        }
    }
}

/// For [`check_types`](Validated::check_types), where no handler sees the result.
impl<C> CallSource for Validated<'_, C> {
    fn info(&self) -> CallInfo {
        CallInfo::of(self.call().clone())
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

/// Refuses a call from a reply that was cut off or withheld.
#[inline]
pub(super) fn check_integrity(call: &Call) -> Result<(), ToolError> {
    match call.integrity() {
        Integrity::Whole => Ok(()),
        Integrity::Blocked => Err(ToolError::denied(
            "The provider withheld the reply that held this call, so it did not run.",
        )),
        Integrity::Truncated => Err(ToolError::new(
            ErrorKind::Truncated,
            "The reply hit its token limit in this call, so it did not run. Call again, with less in one call.",
        )),
    }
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
