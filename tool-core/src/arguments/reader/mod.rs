//! The validator: one pass over the argument text, which checks it against the model and writes the tape.

#![expect(
    clippy::inline_always,
    reason = "the loops over fields and items are measurably faster for it"
)]

mod arrays;
mod objects;
mod repairs;
mod report;
mod scalars;
mod source;
mod unions;

use jiter::Peek;

use self::report::Report;
use self::source::Source;
use self::unions::Memo;
use super::tape::{Document, Tape};
use super::{Refusal, Repair, RepairKind, syntax};
use crate::schema::{Kind, Model, NodeId};

/// How much may be read more than once, in bytes, besides [`FUEL_PER_BYTE`] for each byte of input.
const FUEL: usize = 32 << 20;
const FUEL_PER_BYTE: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) max_depth: usize,
    pub(crate) max_problems: usize,
    pub(crate) lenient: bool,
}

/// Whether a value fits a node, without repairs.
pub(crate) fn fits(model: &Model, node: NodeId, value: &serde_json::Value) -> bool {
    let settings = Settings {
        max_depth: 128,
        max_problems: 0,
        lenient: false,
    };
    read_text(
        model,
        node,
        "",
        &value.to_string(),
        settings,
        &mut Tape::default(),
    )
    .is_ok()
}

/// Fills the tape from `input`, which must be shorter than 1 GiB.
pub(crate) fn read(
    model: &Model,
    input: &str,
    settings: Settings,
    tape: &mut Tape,
) -> Result<(), Refusal> {
    let text = syntax::or_empty_object(input);
    match read_text(model, model.root, input, text, settings, tape) {
        Err(Refusal::InvalidJson(why)) if settings.lenient => {
            let unfenced = syntax::unfence(text).map(syntax::or_empty_object);
            let escaped = syntax::escape_line_breaks(unfenced.unwrap_or(text));
            let repaired = escaped
                .as_deref()
                .or(unfenced)
                .ok_or(Refusal::InvalidJson(why))?;
            let kinds = [
                unfenced.map(|_| RepairKind::CodeFence),
                escaped.as_ref().map(|_| RepairKind::RawLineBreak),
            ];
            let whole = kinds.into_iter().flatten().map(|kind| Repair {
                path: String::new(),
                kind,
            });
            read_text(model, model.root, input, repaired, settings, tape)?;
            tape.repairs.splice(..0, whole);
            Ok(())
        }
        verdict => verdict,
    }
}

#[inline]
fn read_text(
    model: &Model,
    node: NodeId,
    input: &str,
    text: &str,
    settings: Settings,
    tape: &mut Tape,
) -> Result<(), Refusal> {
    tape.clear();
    let mut report = Report::new(
        settings.max_problems,
        FUEL.saturating_add(text.len().saturating_mul(FUEL_PER_BYTE)),
    );
    let mode = Mode {
        lenient: settings.lenient,
        literal: false,
        trial: false,
    };
    let (source, levels) = (Source::new(text), settings.max_depth);
    let step = Reader {
        model,
        input,
        source,
        tape,
        report: &mut report,
        mode,
        levels,
        memo: None,
    }
    .whole(node);
    if step == Err(Fail::Halt) {
        // Broken JSON is reported as that, even if reading stopped before it.
        syntax::check(text, settings.max_depth)?;
    }
    report.finish(step, &mut tape.repairs)
}

/// How reading a value failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fail {
    /// The value has problems, and was stepped over. Its part of the tape is meaningless.
    Invalid,
    /// There is no point in going on: the text is broken, or there are enough problems, or the fuel is spent.
    Halt,
}

type Step<T = ()> = Result<T, Fail>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Mode {
    lenient: bool,
    /// Judge as JSON Schema does: an object is open unless it says otherwise, and null is never absence.
    /// This decides whether a value also fits another branch of a `oneOf`.
    literal: bool,
    /// Only the verdict matters: halt at the first problem, and word nothing.
    trial: bool,
}

struct Reader<'r, 'j> {
    model: &'r Model,
    /// The call's own text. `source` may be reading something else, such as a string that held JSON.
    input: &'r str,
    source: Source<'j>,
    tape: &'r mut Tape,
    report: &'r mut Report,
    mode: Mode,
    /// How many more arrays and objects may open.
    levels: usize,
    memo: Option<Box<Memo>>,
}

impl Reader<'_, '_> {
    fn whole(&mut self, node: NodeId) -> Step {
        let peek = self.source.peek()?;
        let step = self.value(node, peek);
        if step != Err(Fail::Halt) {
            self.source.finish()?;
        }
        step
    }

    /// Reads other text onto the same tape.
    fn nested(&mut self, text: &str, node: NodeId, mode: Mode) -> Step {
        self.report.spend(text.len())?;
        let (model, input, levels) = (self.model, self.input, self.levels);
        let source = Source::new(text);
        Reader {
            model,
            input,
            source,
            tape: self.tape,
            report: self.report,
            mode,
            levels,
            memo: None,
        }
        .whole(node)
    }

    /// The two commonest cases are inlined into the loops over fields and items.
    #[inline(always)]
    fn value(&mut self, node: NodeId, peek: Peek) -> Step {
        match self.model.kind(node) {
            Kind::String(rule) if peek == Peek::String => self.string(rule),
            Kind::Number(rule) if peek.is_num() => self.number(rule, peek, false),
            _ => self.other_value(node, peek),
        }
    }

    fn other_value(&mut self, node: NodeId, peek: Peek) -> Step {
        if self.mode.lenient
            && peek == Peek::String
            && let Some(step) = self.repair_string(node)
        {
            return step;
        }
        match (self.model.kind(node), peek) {
            (Kind::Object(rule), Peek::Object) => self.object(rule),
            (Kind::Array(rule), Peek::Array) => self.array(rule),
            (Kind::Union(union), _) => self.union(node, union, peek),
            (Kind::Bool(only), Peek::True | Peek::False) if *only != Some(peek == Peek::False) => {
                self.literal(peek)
            }
            (Kind::Null, Peek::Null) | (Kind::Any(_), Peek::Null | Peek::True | Peek::False) => {
                self.literal(peek)
            }
            (Kind::Any(any), Peek::String) => self.string(&any.string),
            (Kind::Any(any), Peek::Object) => self.object(&any.object),
            (Kind::Any(any), Peek::Array) => self.array(&any.array),
            (Kind::Any(any), _) if peek.is_num() => self.number(&any.number, peek, true),
            (Kind::Object(rule), Peek::Array) if rule.pair.is_some() => self.pairs(rule),
            (Kind::Array(rule), Peek::Object) if rule.positional.is_some() => self.positional(rule),
            _ => self.mismatch(node),
        }
    }

    fn skip(&mut self) -> Step {
        self.source.skip(self.levels)
    }

    /// Enters an array or an object. Gives its place on the tape, and whether it has a member.
    #[inline]
    fn open(&mut self, close: u8) -> Step<(usize, bool)> {
        self.levels = self.levels.checked_sub(1).ok_or(Fail::Halt)?;
        Ok((self.tape.open(), self.source.enter(close)?))
    }

    fn document(&self) -> Document<'_> {
        Document {
            model: self.model,
            input: self.input,
            tape: self.tape,
        }
    }
}

/// Whether every part of an array or an object was valid.
struct Verdict(Step);

impl Verdict {
    /// Remembers an invalid part, and passes a halt on.
    #[inline]
    fn add(&mut self, part: Step) -> Step {
        match part {
            Err(Fail::Halt) => return part,
            Err(Fail::Invalid) => self.0 = part,
            Ok(()) => {}
        }
        Ok(())
    }
}
