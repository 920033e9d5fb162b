//! Building a tool's parameter from a sample, for the errors that it makes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::samples::{Sample, Samples};
use crate::arguments::typed::Until;
use crate::arguments::typed::failures::{self, ErrorCause, SerdeFailure};
use crate::arguments::{Arguments, Checked};
use crate::schema::{Model, RouteStep};

/// The code that takes a tool's parameters from its arguments.
pub(crate) trait Builder {
    fn build<'a>(&'a self, arguments: &mut Arguments<'a>);
}

pub(super) struct Prober<'m> {
    pub(super) model: &'m Model,
    builder: &'m dyn Builder,
    pub(super) samples: Samples<'m>,
}

/// What one build did.
pub(super) struct ProbeRun {
    pub(super) is_built: bool,
    /// Every error that was made, whether serde dropped it or not.
    pub(super) failures: Vec<SerdeFailure>,
}

impl ProbeRun {
    pub(super) fn causes(&self) -> impl Iterator<Item = ErrorCause> {
        self.failures.iter().map(|failure| failure.cause)
    }

    pub(super) fn has(&self, cause: ErrorCause) -> bool {
        self.causes().any(|one| one == cause)
    }
}

impl<'m> Prober<'m> {
    pub(super) fn new(model: &'m Model, builder: &'m dyn Builder) -> Self {
        Self {
            model,
            builder,
            samples: Samples::new(model),
        }
    }

    /// Builds the parameter that has `value` at the end of `route`.
    pub(super) fn run(&mut self, route: &[RouteStep], value: Sample, until: Until) -> ProbeRun {
        self.samples.tape.tokens = self.samples.around(route, value);
        self.samples.tape.forget_findings();
        let mut arguments = Arguments::new(Checked {
            model: self.model,
            input: "",
            tape: &self.samples.tape,
        });
        arguments.probe(until);
        failures::start(until == Until::Poison);
        let ended = catch_unwind(AssertUnwindSafe(|| self.builder.build(&mut arguments)));
        ProbeRun {
            is_built: ended.is_ok() && arguments.problems.is_empty(),
            failures: failures::stop(),
        }
    }
}
