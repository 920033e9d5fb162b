//! The validator: one pass over the argument text, which checks it against the model and writes the tape.

#![expect(
    clippy::inline_always,
    reason = "the loops over fields and items are measurably faster for it"
)]

mod arrays;
mod closest;
mod objects;
mod repairs;
mod report;
mod retry;
mod scalars;
mod source;
mod unions;

use jiter::Peek;

#[cfg(feature = "runner")]
pub(super) use self::repairs::can_be_string;
use self::report::ReadReport;
use self::source::SourceText;
use self::unions::Memo;
use super::cursor::{Checked, OwnedChecked, View};
use super::tape::{GroupForm, Tape};
use super::{Refusal, syntax};
use crate::schema::{Kind, Model, NodeId};

/// How much may be read more than once, in bytes, besides [`FUEL_PER_BYTE`] for each byte of input.
const FUEL: usize = 32 << 20;
const FUEL_PER_BYTE: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct ReadOptions {
    pub(crate) max_depth: usize,
    pub(crate) max_problems: usize,
    pub(crate) lenient: bool,
}

/// Whether a value fits a node, without repairs.
pub(crate) fn fits(model: &Model, node: NodeId, value: &serde_json::Value) -> bool {
    read_value(model, node, value.to_string()).is_ok()
}

/// Reads one value without repairs, as far as its first problem.
pub(super) fn read_value(
    model: &Model,
    node: NodeId,
    text: String,
) -> Result<OwnedChecked, Refusal> {
    let options = ReadOptions {
        max_depth: 128,
        max_problems: 0,
        lenient: false,
    };
    let mut tape = Tape::default();
    read_text(model, node, &text, &text, options, &mut tape)?;
    Ok(OwnedChecked { text, tape })
}

/// Fills the tape from `input`, which must be shorter than 1 GiB.
pub(crate) fn read(
    model: &Model,
    input: &str,
    options: ReadOptions,
    tape: &mut Tape,
) -> Result<(), Refusal> {
    let text = syntax::or_empty_object(input);
    match read_text(model, model.root, input, text, options, tape) {
        Err(refusal) if options.lenient => {
            retry::repair_whole(model, input, refusal, options, tape)
        }
        result => result,
    }
}

#[inline(always)]
fn read_text(
    model: &Model,
    node: NodeId,
    input: &str,
    text: &str,
    options: ReadOptions,
    tape: &mut Tape,
) -> Result<(), Refusal> {
    tape.clear();
    let fuel = FUEL.saturating_add(text.len().saturating_mul(FUEL_PER_BYTE));
    let mut report = ReadReport::new(options.max_problems, fuel);
    let mut reader = Reader {
        model,
        input,
        text,
        source: SourceText::new(text),
        tape,
        report: &mut report,
        mode: Mode {
            lenient: options.lenient,
            literal: false,
            trial: false,
        },
        levels: options.max_depth,
        memo: None,
    };
    let result = reader.whole(node);
    if result == Err(Fail::Halt) {
        // Broken JSON is reported as that, even if reading stopped before it.
        syntax::check(text, options.max_depth).map_err(|error| syntax::quote_error(error, text))?;
    }
    report.finish(result, &mut tape.repairs)
}

/// How reading a value failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fail {
    /// The value has problems, and was stepped over. Its part of the tape is meaningless.
    Invalid,
    /// There is no point in going on: the text is broken, or there are enough problems, or the fuel is spent.
    Halt,
}

type ReadResult<T = ()> = Result<T, Fail>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mode {
    lenient: bool,
    /// Judge as JSON Schema does: an object is open unless it says otherwise, and null is never absence.
    /// This decides whether a value also fits another branch of a `oneOf`.
    literal: bool,
    /// Only the result matters: halt at the first problem, and word nothing.
    trial: bool,
}

impl Mode {
    fn strict(mut self) -> Self {
        self.lenient = false;
        self
    }

    fn on_trial(mut self) -> Self {
        self.trial = true;
        self
    }
}

struct Reader<'r, 'j> {
    model: &'r Model,
    /// The call's own text. `text` may be something else, such as a string that held JSON.
    input: &'r str,
    /// The text that is being read, and what is left of it.
    text: &'j str,
    source: SourceText<'j>,
    tape: &'r mut Tape,
    report: &'r mut ReadReport,
    mode: Mode,
    /// How many more arrays and objects may open.
    levels: usize,
    memo: Option<Box<Memo>>,
}

impl Reader<'_, '_> {
    #[inline(always)]
    fn whole(&mut self, node: NodeId) -> ReadResult {
        let peek = self.source.peek()?;
        let result = self.value(node, peek);
        if result != Err(Fail::Halt) {
            self.source.finish()?;
        }
        result
    }

    /// Reads other text onto the same tape.
    fn nested(&mut self, text: &str, node: NodeId, mode: Mode) -> ReadResult {
        self.report.spend(text.len())?;
        let mut reader = Reader {
            model: self.model,
            input: self.input,
            text,
            source: SourceText::new(text),
            tape: self.tape,
            report: self.report,
            mode,
            levels: self.levels,
            memo: None,
        };
        reader.whole(node)
    }

    /// The commonest cases are inlined into the loops over fields and items.
    #[inline(always)]
    fn value(&mut self, node: NodeId, peek: Peek) -> ReadResult {
        match self.model.kind(node) {
            Kind::String(rule) if peek == Peek::String => self.string(rule),
            Kind::Number(rule) if peek.is_num() => self.number(rule, peek, false),
            Kind::Object(rule) if peek == Peek::Object && !self.mode.lenient => {
                self.object(node, rule)
            }
            _ => self.other_value(node, peek),
        }
    }

    fn other_value(&mut self, node: NodeId, peek: Peek) -> ReadResult {
        if self.mode.lenient
            && let Some(result) = self.repair(node, peek)
        {
            return result;
        }
        match (self.model.kind(node), peek) {
            (Kind::Object(rule), Peek::Object) => self.object(node, rule),
            (Kind::Array(rule), Peek::Array) => self.array(node, rule),
            (Kind::Union(union), _) => self.union(node, union, peek),
            (Kind::Bool(only), Peek::True | Peek::False)
                if only.is_none_or(|only| only == (peek == Peek::True)) =>
            {
                self.literal(peek)
            }
            (Kind::Null, Peek::Null) | (Kind::Any(_), Peek::Null | Peek::True | Peek::False) => {
                self.literal(peek)
            }
            (Kind::Any(any), Peek::String) => self.string(&any.string),
            (Kind::Any(any), Peek::Object) => self.object(node, &any.object),
            (Kind::Any(any), Peek::Array) => self.array(node, &any.array),
            (Kind::Any(any), _) if peek.is_num() => self.number(&any.number, peek, true),
            (Kind::Object(rule), Peek::Array) if rule.pair.is_some() => self.pairs(node, rule),
            (Kind::Array(rule), Peek::Object) if rule.positional.is_some() => {
                self.positional(node, rule)
            }
            _ => self.mismatch(node),
        }
    }

    fn skip(&mut self) -> ReadResult {
        self.source.skip(self.levels)
    }

    /// Goes one level down, into an array or an object, and gives its place on the tape.
    #[inline]
    fn open(&mut self) -> ReadResult<usize> {
        self.levels = self.levels.checked_sub(1).ok_or(Fail::Halt)?;
        Ok(self.tape.open())
    }

    /// Leaves the array or object that was opened at `start`.
    #[inline]
    fn close(&mut self, start: usize, form: GroupForm, node: NodeId, len: usize) {
        self.levels += 1;
        self.tape.close(start, form, node, len);
    }

    #[inline]
    fn view(&self) -> View<'_, '_> {
        let checked = Checked {
            model: self.model,
            input: self.input,
            tape: self.tape,
        };
        checked.view()
    }
}

/// Whether every part of an array or an object was valid.
#[derive(Clone, Copy)]
struct Validity(ReadResult);

impl Validity {
    const VALID: Self = Self(Ok(()));

    /// Remembers an invalid part, and passes a halt on.
    #[inline]
    fn add(&mut self, part: ReadResult) -> ReadResult {
        match part {
            Err(Fail::Halt) => return part,
            Err(Fail::Invalid) => self.0 = part,
            Ok(()) => {}
        }
        Ok(())
    }
}
