//! The validator: one pass over the argument text, which checks it against the model and writes the tape.

mod arrays;
mod objects;
mod repairs;
mod report;
mod scalars;
mod unions;

use jiter::{Jiter, Peek};

use self::report::Report;
use self::unions::Memo;
use super::tape::{Document, Tape, Token};
use super::{Refusal, Repair, RepairKind, syntax};
use crate::schema::{Kind, Model, NodeId};

/// How much may be read more than once, in bytes, besides [`FUEL_PER_BYTE`] for each byte of input.
const FUEL: usize = 64 << 20;
const FUEL_PER_BYTE: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) max_depth: usize,
    pub(crate) max_problems: usize,
    pub(crate) lenient: bool,
}

/// Whether a value fits a node, without repairs.
pub(crate) fn fits(model: &Model, node: NodeId, value: &serde_json::Value) -> bool {
    let settings = Settings { max_depth: 128, max_problems: 0, lenient: false };
    read_text(model, node, "", &value.to_string(), settings, &mut Tape::default()).is_ok()
}

/// Fills the tape from `input`, which must be shorter than 1 GiB, and lists what was repaired.
pub(crate) fn read(model: &Model, input: &str, settings: Settings, tape: &mut Tape) -> Result<Vec<Repair>, Refusal> {
    let text = syntax::or_empty_object(input);
    match read_text(model, model.root, input, text, settings, tape) {
        Err(Refusal::InvalidJson(why)) if settings.lenient => {
            let unfenced = syntax::unfence(text).map(syntax::or_empty_object);
            let escaped = syntax::escape_line_breaks(unfenced.unwrap_or(text));
            let repaired = escaped.as_deref().or(unfenced).ok_or(Refusal::InvalidJson(why))?;
            let kinds = [unfenced.map(|_| RepairKind::CodeFence), escaped.as_ref().map(|_| RepairKind::RawLineBreak)];
            let whole = kinds.into_iter().flatten().map(|kind| Repair { path: String::new(), kind });
            Ok(whole.chain(read_text(model, model.root, input, repaired, settings, tape)?).collect())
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
) -> Result<Vec<Repair>, Refusal> {
    tape.clear();
    let json = Jiter::with_tape(text.as_bytes(), std::mem::take(&mut tape.scratch));
    let mut report = Report::new(settings.max_problems, FUEL.saturating_add(text.len().saturating_mul(FUEL_PER_BYTE)));
    let mode = Mode { lenient: settings.lenient, literal: false, trial: false };
    let mut reader =
        Reader { model, input, json, tape, report: &mut report, mode, levels: settings.max_depth, memo: None };
    let step = reader.whole(node);
    tape.scratch = reader.json.into_tape();
    if step == Err(Fail::Halt) {
        // Broken JSON is reported as that, even if reading stopped before it.
        syntax::check(text, settings.max_depth)?;
    }
    report.finish(step)
}

/// How reading a value failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fail {
    /// The value has problems, and was stepped over. Its part of the tape is meaningless.
    Invalid,
    /// There is no point in going on, and the position in the text is unknown.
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
    /// The call's own text. `json` may be reading something else, such as a string that held JSON.
    input: &'r str,
    json: Jiter<'j>,
    tape: &'r mut Tape,
    report: &'r mut Report,
    mode: Mode,
    /// How many more arrays and objects may open.
    levels: usize,
    memo: Option<Box<Memo>>,
}

impl Reader<'_, '_> {
    fn whole(&mut self, node: NodeId) -> Step {
        let peek = self.peek()?;
        let step = self.value(node, peek);
        if step != Err(Fail::Halt) {
            self.report.parsed(self.json.finish())?;
        }
        step
    }

    /// Reads other text onto the same tape.
    fn nested(&mut self, text: &str, node: NodeId, mode: Mode) -> Step {
        self.report.spend(text.len())?;
        let (model, input, levels) = (self.model, self.input, self.levels);
        let json = Jiter::new(text.as_bytes());
        Reader { model, input, json, tape: self.tape, report: self.report, mode, levels, memo: None }.whole(node)
    }

    fn value(&mut self, node: NodeId, peek: Peek) -> Step {
        if self.mode.lenient
            && peek == Peek::String
            && let Some(step) = self.repair_string(node)
        {
            return step;
        }
        match (self.model.kind(node), peek) {
            (Kind::String(rule), Peek::String) => self.string(rule),
            (Kind::Object(rule), Peek::Object) => self.object(rule),
            (Kind::Number(rule), _) if peek.is_num() => self.number(rule, peek, false),
            (Kind::Array(rule), Peek::Array) => self.array(rule),
            (Kind::Union(union), _) => self.union(node, union, peek),
            (Kind::Bool(only), Peek::True | Peek::False) if *only != Some(peek == Peek::False) => self.boolean(peek),
            (Kind::Null | Kind::Any(_), Peek::Null) => {
                self.tape.push(Token::Null);
                self.report.parsed(self.json.known_null())
            }
            (Kind::Any(any), Peek::String) => self.string(&any.string),
            (Kind::Any(any), Peek::Object) => self.object(&any.object),
            (Kind::Any(any), Peek::Array) => self.array(&any.array),
            (Kind::Any(_), Peek::True | Peek::False) => self.boolean(peek),
            (Kind::Any(any), _) => self.number(&any.number, peek, true),
            (Kind::Object(rule), Peek::Array) if rule.pair.is_some() => self.pairs(rule),
            (Kind::Array(rule), Peek::Object) if rule.positional.is_some() => self.positional(rule),
            _ => self.mismatch(node, peek),
        }
    }

    #[inline]
    fn peek(&mut self) -> Step<Peek> {
        self.report.parsed(self.json.peek())
    }

    fn skip(&mut self, peek: Peek) -> Step {
        self.report.parsed(syntax::skip(&mut self.json, peek, self.levels))
    }

    /// Enters an array or an object, and gives its place on the tape.
    #[inline]
    fn open(&mut self) -> Step<usize> {
        self.levels = self.report.parsed(self.levels.checked_sub(1).ok_or(Refusal::TooDeep))?;
        Ok(self.tape.open())
    }

    fn document(&self) -> Document<'_> {
        Document { model: self.model, input: self.input, tape: self.tape }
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
