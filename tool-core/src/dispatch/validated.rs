//! From a call to a validated call, which is the only thing that can run.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

use super::handler::Ready;
use super::path::Dispatch;
use super::supervise::catch;
use super::{Call, ErrorKind, Integrity, Limits, Outcome, Registry, Tool, ToolError};
use crate::arguments::{
    self, Arguments, Checked, OwnedChecked, PooledTape, Problem, Refusal, Repair, RepairKind,
};
use crate::schema::wording;

/// A call whose tool is registered and whose arguments fit its schema. Nothing has run yet.
pub struct Validated<'r, C = ()> {
    pub(super) registry: &'r Registry<C>,
    pub(super) tool: &'r Tool<C>,
    pub(super) call: Cow<'r, Call>,
    tape: PooledTape,
    /// The arguments with all their defaults written in.
    filled: OnceLock<Option<Box<OwnedChecked>>>,
    /// The arguments with the defaults that apply, if the handler's types refuse some of the others.
    refilled: OnceLock<Option<Box<OwnedChecked>>>,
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
        arguments::read(tool.model(), text, limits.read_options(lenient), &mut tape)
            .map_err(|refusal| refused(refusal, tool.name(), limits))?;
        if lenient && call.name() != tool.name() {
            tape.repairs.insert(0, Repair::new(RepairKind::ToolName));
        }
        Ok(Self {
            registry,
            tool,
            call,
            tape,
            filled: OnceLock::new(),
            refilled: OnceLock::new(),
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
        self.shown().to_value()
    }

    /// The same arguments as a type of your own, such as a struct with the one field that a policy cares about.
    ///
    /// # Errors
    ///
    /// `invalid_arguments`, with the path at which `T` could not be built.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ToolError> {
        let mut arguments = Arguments::new(self.shown());
        let built = catch(|| arguments.whole())?;
        built.ok_or_else(|| self.invalid(arguments.problems))
    }

    /// What a lenient registry repaired.
    pub fn repairs(&self) -> &[Repair] {
        &self.tape.repairs
    }

    /// The arguments as they were sent. Keys are made from these, since a default may differ from call to call.
    #[inline]
    fn checked(&self) -> Checked<'_> {
        Checked {
            model: self.tool.model(),
            input: self.call.arguments(),
            tape: &self.tape,
        }
    }

    /// The arguments as they are shown to policies and approvers, and as the handler's are built from.
    #[inline]
    pub(crate) fn shown(&self) -> Checked<'_> {
        match self.refilled.get().or(self.filled.get()) {
            Some(Some(filled)) => filled.checked(self.tool.model()),
            _ => self.checked(),
        }
    }

    /// Builds the typed arguments, which ends validation.
    pub(super) fn prepare(&self) -> Result<Ready<'_, C>, ToolError> {
        self.prepare_from(self.shown())
    }

    /// Like [`prepare`](Self::prepare), for a call that somebody will see. Its defaults are written in first, since
    /// one can differ each time that it is worked out.
    pub(super) fn prepare_to_show(&self) -> Result<Ready<'_, C>, ToolError> {
        let has_defaults = self.fill_defaults();
        let ready = self.prepare();
        if ready.is_ok() || !has_defaults {
            return ready;
        }
        // A default may not apply, as one inside a flattened `Option` that is `None`.
        self.prepare_from(self.checked()).map(drop)?;
        let applies = |filled: Checked| self.prepare_from(filled).is_ok();
        self.refilled.get_or_init(|| self.fill(&applies));
        self.prepare()
    }

    /// Writes the defaults into the arguments that are shown, and says whether there are any.
    pub(super) fn fill_defaults(&self) -> bool {
        self.filled.get_or_init(|| self.fill(&|_| true)).is_some()
    }

    fn fill(&self, applies: &dyn Fn(Checked) -> bool) -> Option<Box<OwnedChecked>> {
        let limits = &self.registry.settings.limits;
        // A deferred call is read again from this text, under the same limits.
        let can_run =
            |filled: Checked| filled.input.len() <= limits.max_argument_bytes && applies(filled);
        let filled = self
            .checked()
            .with_defaults(limits.read_options(false), &can_run);
        filled.map(Box::new)
    }

    fn prepare_from<'a>(&'a self, checked: Checked<'a>) -> Result<Ready<'a, C>, ToolError> {
        let mut arguments = Arguments::new(checked);
        if self.tool.options.once {
            arguments.settle_blanks();
        }
        let ready = catch(|| self.tool.handler.prepare(&mut arguments))?;
        if self.tool.options.once && ready.is_some() {
            self.checked().keep_blanks_of(checked);
        }
        ready.ok_or_else(|| self.invalid(arguments.problems))
    }

    /// The error for arguments that the handler's types refuse.
    pub(super) fn invalid(&self, problems: Vec<Problem>) -> ToolError {
        invalid(problems, self.tool.name(), &self.registry.settings.limits)
    }

    /// What the keys of equal calls are made from. A `once` call must have been prepared.
    pub(super) fn canonical(&self) -> String {
        self.checked().canonical()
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
        Refusal::InvalidJson { why, .. } => (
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
